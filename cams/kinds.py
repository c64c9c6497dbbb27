"""Every kind of job, by name."""

from typing import Any

from cams.differential.plan import DIFFERENTIAL_EXPRESSION
from cams.jobs.kind import Kind
from cams.prognosis.plan import PROGNOSIS
from cams.search.plan import SUBTYPE_SEARCH
from cams.validation.plan import VALIDATION

_ALL: list[Kind[Any]] = [
    SUBTYPE_SEARCH,
    PROGNOSIS,
    VALIDATION,
    DIFFERENTIAL_EXPRESSION,
]

KINDS: dict[str, Kind[Any]] = {kind.name: kind for kind in _ALL}
