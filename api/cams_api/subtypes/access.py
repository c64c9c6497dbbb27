"""Finding a search's result, by its job or by a SubtypeID."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path

from cams.search.documents import SubtypeName
from cams.search.plan import SUBTYPE_SEARCH
from cams.search.result import SearchResult
from cams_api.access import CallerDep, StoreDep
from cams_api.results import JobResult, job_result
from cams_core.errors import InputError
from cams_store.errors import NotFound

SubtypeId = Annotated[
    str, Path(description="The job's id, a dash and the rank.", examples=["k7m2xq9bfd-1"])
]


def search_of(result: JobResult) -> SearchResult:
    return result.of(SUBTYPE_SEARCH)


@dataclass(frozen=True)
class Subtype:
    """A subtype of one of the project's succeeded searches. `id` is as the search spells it."""

    id: str
    result: JobResult
    search: SearchResult


def find_subtype(store: StoreDep, caller: CallerDep, subtype_id: SubtypeId) -> Subtype:
    name = SubtypeName.of(subtype_id)
    try:
        result = job_result(store, caller, name.prefix)
    except NotFound:
        raise NotFound("subtype") from None
    if result.job.kind == SUBTYPE_SEARCH.name and name.rank.isdecimal():
        search = search_of(result)
        with suppress(InputError):
            return Subtype(search.subtype_id(search.row(name.rank)), result, search)
    raise NotFound("subtype")


SubtypeDep = Annotated[Subtype, Depends(find_subtype)]
"""For routes whose path has `{subtype_id}`."""
