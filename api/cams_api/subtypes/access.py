"""Finding a search's result, by its job or by a SubtypeID."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path

from cams_api.access import CallerDep, StoreDep
from cams_api.results import JobResult, job_result
from cams_core.errors import InputError
from cams_io.search.result import SearchResult
from cams_store.errors import NotFound

SEARCH = "subtype_search"

SubtypeId = Annotated[
    str, Path(description="The job's id, a dash and the rank.", examples=["k7m2xq9bfd-1"])
]


def search_of(result: JobResult) -> SearchResult:
    return result.load(SEARCH, SearchResult.load)


@dataclass(frozen=True)
class Subtype:
    """A SubtypeID of one of the project's succeeded searches."""

    id: str
    result: JobResult

    @property
    def search(self) -> SearchResult:
        """The search, or 404 if it has no subtype of this rank."""
        search = search_of(self.result)
        try:
            search.index(self.id)
        except InputError:
            raise NotFound("subtype") from None
        return search


def find_subtype(store: StoreDep, caller: CallerDep, subtype_id: SubtypeId) -> Subtype:
    job_id, _, rank = subtype_id.partition("-")
    try:
        result = job_result(store, caller, job_id)
    except NotFound:
        raise NotFound("subtype") from None
    if result.kind != SEARCH or not rank.isdecimal():
        raise NotFound("subtype")
    return Subtype(subtype_id, result)


SubtypeDep = Annotated[Subtype, Depends(find_subtype)]
"""For routes whose path has `{subtype_id}`."""
