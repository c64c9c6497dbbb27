from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from cams.search.documents import COHORT, FdrMethod, SearchSummary, SubtypeDetail, SubtypeRow
from cams.search.result import SearchResult
from cams_api.access import CallerDep, StoreDep
from cams_api.paging import CountedPage, Paging, PagingDep
from cams_api.results import JobResult, ResultDep, job_result, recall
from cams_api.subtypes.access import SubtypeDep, SubtypeId, find_subtype, search_of
from cams_api.subtypes.listing import (
    EVERYTHING,
    Selection,
    encoded_rows,
    page_of_subtypes,
    selected_rows,
)
from cams_api.tables import DOWNLOADS, TableFormat, download, table_page
from cams_store.cache import MAP_BYTES

router = APIRouter(tags=["subtypes"])

Method = Annotated[FdrMethod, Query(description="How the FDR is estimated.")]


class GeneRow(BaseModel):
    """One gene's test within a group of patients."""

    gene: str = Field(description="The gene's id.", examples=["1005_at"])
    symbol: str | None = Field(description="Its symbol, if the dataset has symbols.")
    effect: float | None = Field(description="Its slope on the outcome inside the group.")
    effect_outside: float | None = Field(description="The same among the other patients.")
    t: float | None = Field(description="The t-statistic.", examples=[4.2])
    z: float | None = Field(description="The normal quantile of the same p-value.")
    p: float | None = Field(description="Two-sided, corrected for nothing.")
    fdr: float | None = Field(description="By `method`. It does not allow for the search.")
    fdr_standard: float | None = Field(description="By the standard estimate.")


@router.get("/jobs/{job_id}/summary")
def get_search_summary(result: ResultDep) -> SearchSummary:
    """A search's verdict, counts and parameters: its result.json without the subtypes."""
    return search_of(result).summary


@router.get("/jobs/{job_id}/subtypes", response_model=CountedPage[SubtypeRow], responses=DOWNLOADS)
async def list_subtypes(
    store: StoreDep,
    caller: CallerDep,
    job_id: str,
    selection: Annotated[Selection, Query()],
    paging: PagingDep,
    format: TableFormat = "json",
) -> Response:
    """The rows of subtypes.tsv, best first. 409 until the job has succeeded."""
    result = partial(job_result, store, caller, job_id)

    def table() -> Response:
        found = result()
        rows = search_of(found).subtypes.iloc[selected_rows(found, selection)]
        return download(rows, format, f"{found.job_id}-subtypes")

    if format != "json":
        return await run_in_threadpool(table)
    encoded = await recall(
        store, caller, job_id, "rows", lambda: encoded_rows(result()), lambda _: MAP_BYTES
    )
    selected = None
    if selection != EVERYTHING:
        selected = await run_in_threadpool(lambda: selected_rows(result(), selection))
    return Response(page_of_subtypes(encoded, selected, paging), media_type="application/json")


@router.get("/subtypes/{subtype_id}", response_model=SubtypeDetail)
async def get_subtype(store: StoreDep, caller: CallerDep, subtype_id: SubtypeId) -> Response:
    """A subtype's row, with its patients, identifier genes and outcome genes."""

    def describe() -> bytes:
        search = find_subtype(store, caller, subtype_id).search
        return search.subtype(subtype_id).model_dump_json().encode()

    job_id, _, rank = subtype_id.partition("-")
    document = await recall(store, caller, job_id, ("subtype", rank), describe, len)
    return Response(document, media_type="application/json")


@router.get(
    "/subtypes/{subtype_id}/genes", response_model=CountedPage[GeneRow], responses=DOWNLOADS
)
def list_subtype_genes(
    subtype: SubtypeDep,
    paging: PagingDep,
    method: Method = "corrected",
    format: TableFormat = "json",
) -> Any:
    """Every gene's effect, t, p and FDR within the subtype, by falling |t|."""
    return _genes(subtype.result, subtype.search, subtype.id, method, format, paging)


@router.get("/jobs/{job_id}/cohort/genes", response_model=CountedPage[GeneRow], responses=DOWNLOADS)
def list_cohort_genes(
    result: ResultDep, paging: PagingDep, method: Method = "corrected", format: TableFormat = "json"
) -> Any:
    """The same table for a search's whole cohort."""
    return _genes(result, search_of(result), COHORT, method, format, paging)


def _genes(
    result: JobResult,
    search: SearchResult,
    group: str,
    method: FdrMethod,
    format: str,
    paging: Paging,
) -> Any:
    table = result.remember(
        (group, method), lambda: search.gene_table(group, method), lambda genes: 100 * len(genes)
    )
    if format == "json":
        return table_page(table, paging)
    index = search.index(group)
    return download(table, format, f"{result.job_id}-{COHORT if index < 0 else index + 1}-genes")
