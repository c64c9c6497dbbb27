"""Every gene's test, computed on request."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from cams.search.documents import (
    COHORT,
    FdrMethod,
    GeneRatios,
)
from cams.search.result import SearchResult
from cams_api.aside.routes import AsideRoute
from cams_api.paging import CountedPage, Paging, PagingDep
from cams_api.results import JobResult, ResultDep
from cams_api.subtypes.access import SubtypeDep, search_of
from cams_api.tables import DOWNLOADS, GeneSearch, TableFormat, found_genes, in_order, listed

router = APIRouter(tags=["subtypes"], route_class=AsideRoute)


class GeneTestQuery(BaseModel):
    """Which genes to list."""

    method: FdrMethod = Field("corrected", description="How the FDR is estimated.")
    max_fdr: float | None = Field(None, ge=0, le=1, description="The largest `fdr`.")
    search: GeneSearch = None
    sort: Literal["p", "-p", "effect", "-effect", "effect_outside", "-effect_outside"] | None = (
        Field(None, description="A column; with a leading minus, falling.")
    )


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


@router.get(
    "/subtypes/{subtype_id}/genes", response_model=CountedPage[GeneRow], responses=DOWNLOADS
)
def list_subtype_genes(
    subtype: SubtypeDep,
    tests: Annotated[GeneTestQuery, Query()],
    paging: PagingDep,
    format: TableFormat = "json",
) -> Any:
    """Every gene's effect, t, p and FDR within the subtype, by falling |t|."""
    return _genes(subtype.result, subtype.search, subtype.id, tests, format, paging)


@router.get("/jobs/{job_id}/cohort/genes", response_model=CountedPage[GeneRow], responses=DOWNLOADS)
def list_cohort_genes(
    result: ResultDep,
    tests: Annotated[GeneTestQuery, Query()],
    paging: PagingDep,
    format: TableFormat = "json",
) -> Any:
    """The same table for a search's whole cohort."""
    return _genes(result, search_of(result), COHORT, tests, format, paging)


def _genes(
    result: JobResult,
    search: SearchResult,
    group: str,
    tests: GeneTestQuery,
    format: str,
    paging: Paging,
) -> Any:
    table = result.remember(
        (group, tests.method),
        lambda: search.gene_table(group, tests.method, ratios=False),
        lambda genes: 100 * len(genes),
    )
    if tests.max_fdr is not None:
        table = table[table["fdr"] <= tests.max_fdr]
    table = in_order(found_genes(table, tests.search), tests.sort)
    name = f"{result.job_id}-{COHORT}" if group == COHORT else group
    return listed(
        table, paging, format, f"{name}-genes", complete=partial(search.with_ratios, group)
    )
