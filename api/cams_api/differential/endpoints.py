from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, Path, Query
from pydantic import BaseModel, Field

from cams.differential.documents import (
    ClusterDetail,
    ClusterRow,
    CoClustered,
    DifferentialGene,
    DifferentialGeneDetail,
    DifferentialSummary,
)
from cams.differential.plan import DIFFERENTIAL_EXPRESSION
from cams.differential.result import DifferentialResult
from cams_api.aside.routes import AsideRoute
from cams_api.paging import CountedPage, PagingDep
from cams_api.results import ResultDep
from cams_api.tables import DOWNLOADS, TableFormat, listed

router = APIRouter(
    prefix="/jobs/{job_id}", tags=["differential expression"], route_class=AsideRoute
)


def differential_of(result: ResultDep) -> DifferentialResult:
    return result.of(DIFFERENTIAL_EXPRESSION)


Found = Annotated[DifferentialResult, Depends(differential_of)]
GENE = "An id, or a symbol, which means the best-ranked gene that has it."


class GeneSelection(BaseModel):
    """Which genes to list, and in what order."""

    called: bool | None = Field(None, description="Only the called genes, or only the others.")
    max_fdr: float | None = Field(None, ge=0, le=1, description="The largest `fdr`.")
    cluster: int | None = Field(None, ge=1, le=10**9, description="Only this cluster's genes.")
    search: str | None = Field(
        None, max_length=500, description="Only ids and symbols that hold this, in any case."
    )
    sort: Literal["rank", "-q", "-standardised_size", "effect", "-effect", "p", "cluster"] = Field(
        "rank", description="A column; with a leading minus, falling."
    )


@router.get("/differential")
def get_differential_summary(found: Found) -> DifferentialSummary:
    """The verdict, hypothesis, counts, noise check and convergence: the job's result.json."""
    return found.summary


@router.get("/genes", response_model=CountedPage[DifferentialGene], responses=DOWNLOADS)
def list_differential_genes(
    job_id: str,
    found: Found,
    selection: Annotated[GeneSelection, Query()],
    paging: PagingDep,
    format: TableFormat = "json",
) -> Any:
    """The rows of genes.tsv, best first. 409 until the job has succeeded."""
    genes = found.genes
    if selection.called is not None:
        genes = genes[genes["called"] == selection.called]
    if selection.max_fdr is not None:
        genes = genes[genes["fdr"] <= selection.max_fdr]
    if selection.cluster is not None:
        genes = genes[genes["cluster"] == selection.cluster]
    if text := selection.search:
        names = genes["gene"], genes["symbol"].fillna("")
        genes = genes[np.any([n.str.contains(text, case=False, regex=False) for n in names], 0)]
    if selection.sort != "rank":
        column = selection.sort.removeprefix("-")
        genes = genes.sort_values(column, ascending=column == selection.sort, kind="stable")
    return listed(genes, paging, format, f"{job_id}-genes")


@router.get("/genes/{gene:path}")
def get_differential_gene(
    found: Found, gene: Annotated[str, Path(description=GENE, examples=["1005_at"])]
) -> DifferentialGeneDetail:
    """A gene's row, with its effects and their 95% intervals."""
    return found.gene(gene)


@router.get("/co-clustering", response_model=CountedPage[CoClustered])
def list_co_clustered_genes(
    found: Found,
    gene: Annotated[str, Query(max_length=500, description=GENE, examples=["1005_at"])],
    paging: PagingDep,
) -> Any:
    """The genes that may share a cluster with this one, likeliest first."""
    return listed(found.co_clustering(gene), paging, "json", "")


@router.get("/clusters", response_model=CountedPage[ClusterRow], responses=DOWNLOADS)
def list_clusters(
    job_id: str, found: Found, paging: PagingDep, format: TableFormat = "json"
) -> Any:
    """The clusters of the point estimate, the largest first."""
    return listed(found.clusters, paging, format, f"{job_id}-clusters")


@router.get("/clusters/{cluster}")
def get_cluster(
    found: Found, cluster: Annotated[int, Path(description="1 for the largest.", examples=[1])]
) -> ClusterDetail:
    """A cluster's row, with its genes and its mean effects."""
    return found.cluster(cluster)
