from functools import partial
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from cams.search.documents import (
    COHORT,
    FdrMethod,
    GeneRatios,
    SearchSummary,
    SubtypeDetail,
    SubtypeName,
    SubtypeRow,
)
from cams.search.result import SearchResult
from cams_api.access import CallerDep, StoreDep
from cams_api.fields import Id
from cams_api.paging import CountedPage, Paging, PagingDep
from cams_api.results import JobResult, ResultDep, job_result, recall
from cams_api.subtypes.access import SubtypeDep, SubtypeId, find_subtype, search_of
from cams_api.subtypes.listing import Selection, selected
from cams_api.tables import DOWNLOADS, TableFormat, listed

router = APIRouter(tags=["subtypes"])

Method = Annotated[FdrMethod, Query(description="How the FDR is estimated.")]


class StoredSubtype(SubtypeDetail):
    """A subtype with its patients and genes, and the search that found it."""

    job_id: Id


class _TestedGene(BaseModel):
    gene: str = Field(description="The gene's id.", examples=["1005_at"])
    symbol: str | None = Field(description="Its symbol, if the dataset has symbols.")
    effect: float | None = Field(description="Its slope on the outcome inside the group.")
    effect_outside: float | None = Field(description="The same among the other patients.")
    t: float | None = Field(description="The t-statistic.", examples=[4.2])
    z: float | None = Field(description="The normal quantile of the same p-value.")
    p: float | None = Field(description="Two-sided, corrected for nothing.")
    fdr: float | None = Field(description="By `method`. It does not allow for the search.")
    fdr_standard: float | None = Field(description="By the standard estimate.")


class GeneRow(GeneRatios, _TestedGene):
    """One gene's test within a group of patients."""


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
        (group, method),
        lambda: search.gene_table(group, method, ratios=False),
        lambda genes: 100 * len(genes),
    )
    name = f"{result.job_id}-{COHORT}" if group == COHORT else group
    return listed(
        table, paging, format, f"{name}-genes", complete=partial(search.with_ratios, group)
    )
