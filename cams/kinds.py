"""Every kind of job, by name, and the result folders of any of them."""

from os import PathLike
from pathlib import Path
from typing import Any

from cams.differential.plan import DIFFERENTIAL_EXPRESSION
from cams.jobs.kind import Kind
from cams.jobs.manifest import read_manifest
from cams.jobs.result import Result
from cams.prognosis.plan import PROGNOSIS
from cams.search.plan import SUBTYPE_SEARCH
from cams.validation.plan import VALIDATION
from cams.wording import unknown

_ALL: list[Kind[Any, Any]] = [SUBTYPE_SEARCH, PROGNOSIS, VALIDATION, DIFFERENTIAL_EXPRESSION]

KINDS: dict[str, Kind[Any, Any]] = {kind.name: kind for kind in _ALL}


def load_result(folder: str | PathLike[str]) -> Any:
    """Open a result folder of any kind, such as the `SearchResult` that `cams run` wrote."""
    name = read_manifest(Path(folder)).kind
    if name not in KINDS:
        raise unknown("kind", name, "this release of CAMS", KINDS)
    return KINDS[name].result.load(folder)


def save_result(result: Result[Any], folder: str | PathLike[str]) -> None:
    """Write the folder that the command writes for a result of any kind."""
    result.save(folder)
