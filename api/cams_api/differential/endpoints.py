import shutil
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Query, Response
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
from cams.search.ranked_sets import GeneSetTest
from cams_api.access import CallerDep, StoreDep
from cams_api.aside.routes import AsideRoute
from cams_api.paging import CountedPage, PagingDep
from cams_api.results import JobResult, ResultDep
from cams_api.tables import DOWNLOADS, GeneSearch, TableFormat, found_genes, in_order, listed
from cams_store.early import early_result
from cams_store.errors import NotFound
from cams_store.records import find
from cams_store.tables import READ, jobs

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
    search: GeneSearch = None
    sort: Literal[
        "rank", "-squared_effect", "-standardised_size", "effect", "-effect", "p", "cluster"
    ] = Field("rank", description="A column; with a leading minus, falling.")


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
    genes = in_order(found_genes(genes, selection.search), selection.sort)
    return listed(genes, paging, format, f"{job_id}-genes")


@router.get("/genes/{gene:path}")
def get_differential_gene(
    found: Found, gene: Annotated[str, Path(description=GENE, examples=["1005_at"])]
) -> DifferentialGeneDetail:
    """A gene's row, with its effects and their 95% intervals."""
    return found.gene(gene)


@router.get("/gene-sets", response_model=CountedPage[GeneSetTest], responses=DOWNLOADS)
def list_differential_gene_sets(
    job_id: str, found: Found, paging: PagingDep, format: TableFormat = "json"
) -> Any:
    """The ranked tests of the dataset's gene sets, the smallest p first; none if it has no sets."""
    return listed(found.gene_sets, paging, format, f"{job_id}-gene-sets")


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


def known_so_far(store: StoreDep, caller: CallerDep, job_id: str) -> DifferentialResult:
    """The final gene list of a job whose chains still run; once it has succeeded, its result."""
    job = store.database.run(find, jobs, caller.project_id, job_id)
    if job.kind == READ:
        raise NotFound("job")
    if job.state == "succeeded":
        return JobResult(store, job).of(DIFFERENTIAL_EXPRESSION)

    def weigh(result: Any) -> int:
        return 3 * sum(array.nbytes for array in result.arrays.values())  # With its tables.

    return store.cache.memory.get(
        job.id, ("early", job.state), lambda: early_result(store, job), weigh
    )


Known = Annotated[DifferentialResult, Depends(known_so_far)]


@router.get("/early/genes", response_model=CountedPage[DifferentialGene], responses=DOWNLOADS)
def list_early_genes(
    job_id: str,
    found: Known,
    selection: Annotated[GeneSelection, Query()],
    paging: PagingDep,
    format: TableFormat = "json",
) -> Any:
    """The final gene list, without clusters. 409 while it may yet rest on the mixture."""
    return list_differential_genes(job_id, found, selection, paging, format)


@router.get(
    "/early/archive", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
def download_early_folder(store: StoreDep, job_id: str, found: Known) -> Response:
    """The same as a zipped result folder, without the dataset."""
    with store.cache.scratch(job_id) as scratch:
        (folder := scratch / "result").mkdir()
        found.write(folder)
        shutil.make_archive(str(folder), "zip", folder)
        return Response(folder.with_suffix(".zip").read_bytes(), media_type="application/zip")
