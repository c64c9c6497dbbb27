"""Finding a search's result, by its job or by a SubtypeID."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, Path

from cams.search.result import SearchResult
from cams_api.access import CallerDep, StoreDep
from cams_api.results import JobResult, job_result
from cams_core.errors import InputError
from cams_store.cache import MAP_BYTES
from cams_store.errors import NotFound

SEARCH = "subtype_search"

SubtypeId = Annotated[
    str, Path(description="The job's id, a dash and the rank.", examples=["k7m2xq9bfd-1"])
]


def search_of(result: JobResult) -> SearchResult:
    """The search, in memory but for its large arrays, which are mapped from this machine's disk."""
    result.require(SEARCH)

    def load() -> SearchResult:
        search = SearchResult.load(result.folder, result.dataset)
        mapped: dict[str, Any] = {}
        for name, array in vars(search.findings).items():
            if isinstance(array, np.ndarray) and array.nbytes > MAP_BYTES:
                write = partial(np.save, arr=array)
                path = result.store.cache.derived(result.job_id, f"{name}.npy", write)
                mapped[name] = np.asarray(np.load(path, mmap_mode="c"))
        search.findings = replace(search.findings, **mapped)
        return search

    return result.remember(SEARCH, load, _weigh)


def _weigh(search: SearchResult) -> int:
    """Its table, its subtypes' members, and the prepared copy of the matrix."""
    rows = (400 + len(search.dataset.sample_ids)) * len(search.findings.subtypes)
    return rows + search.dataset.values.nbytes + MAP_BYTES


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
