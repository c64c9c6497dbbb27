from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from cams.search.documents import (
    SearchSummary,
    SubtypeDetail,
    SubtypeName,
)
from cams_api.access import CallerDep, StoreDep
from cams_api.aside.routes import DownloadsAsideRoute
from cams_api.fields import Id
from cams_api.paging import CountedPage, PagingDep
from cams_api.results import ResultDep, job_result, recall
from cams_api.subtypes.access import SubtypeId, find_subtype, search_of
from cams_api.subtypes.listing import ListedSubtype, Selection, selected
from cams_api.tables import DOWNLOADS, TableFormat, listed

router = APIRouter(tags=["subtypes"], route_class=DownloadsAsideRoute)


class StoredSubtype(SubtypeDetail):
    """A subtype with its patients and genes, and the search that found it."""

    job_id: Id


@router.get("/jobs/{job_id}/summary")
def get_search_summary(result: ResultDep) -> SearchSummary:
    """A search's verdict, counts and parameters: its result.json without the subtypes."""
    return search_of(result).summary


@router.get(
    "/jobs/{job_id}/subtypes",
    response_model=CountedPage[ListedSubtype],
    response_model_exclude_unset=True,
    responses=DOWNLOADS,
)
async def list_subtypes(
    store: StoreDep,
    caller: CallerDep,
    job_id: str,
    selection: Annotated[Selection, Query()],
    paging: PagingDep,
    format: TableFormat = "json",
) -> Any:
    """The rows of subtypes.tsv, best first. 409 until the job has succeeded."""

    def select() -> pa.Table:
        return selected(search_of(job_result(store, caller, job_id)), selection)

    table = await recall(store, caller, job_id, selection, select, lambda rows: rows.nbytes + 10**4)
    if format != "json":
        name = f"{job_id}-subtypes"
        return await run_in_threadpool(lambda: listed(table.to_pandas(), paging, format, name))
    window, token = paging.window(len(table))
    return {"items": table[window].to_pylist(), "next_page_token": token, "total": len(table)}


@router.get("/subtypes/{subtype_id}", response_model=StoredSubtype)
async def get_subtype(store: StoreDep, caller: CallerDep, subtype_id: SubtypeId) -> Response:
    """A subtype's row, with its patients, identifier genes and outcome genes."""
    name = SubtypeName.of(subtype_id)

    def describe() -> str:
        detail = find_subtype(store, caller, subtype_id).search.subtype(subtype_id)
        return StoredSubtype(**dict(detail), job_id=name.prefix).model_dump_json()

    document = await recall(store, caller, name.prefix, name, describe, len)
    return Response(document, media_type="application/json")
