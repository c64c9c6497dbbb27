"""Every kind of job, by name."""

from typing import Any

from cams_analyses.differential import DIFFERENTIAL_EXPRESSION
from cams_analyses.kind import Kind
from cams_analyses.prognosis import PROGNOSIS
from cams_analyses.search import SUBTYPE_SEARCH
from cams_analyses.validation import VALIDATION

_ALL: list[Kind[Any]] = [
    SUBTYPE_SEARCH,
    PROGNOSIS,
    VALIDATION,
    DIFFERENTIAL_EXPRESSION,
]

KINDS: dict[str, Kind[Any]] = {kind.name: kind for kind in _ALL}
