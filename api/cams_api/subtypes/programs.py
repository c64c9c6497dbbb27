"""A search's gene programs, and their tests in each split."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from cams.search.programs.documents import Interaction, ProgramGene
from cams.search.studies.documents import StudyRow
from cams_api.aside.routes import AsideRoute
from cams_api.paging import CountedPage, PagingDep
from cams_api.results import ResultDep
from cams_api.subtypes.access import search_of
from cams_api.tables import DOWNLOADS, TableFormat, listed

router = APIRouter(prefix="/jobs/{job_id}", tags=["subtypes"], route_class=AsideRoute)

ProgramName = Annotated[str | None, Field(max_length=500, description="Only this program.")]


class InteractionSelection(BaseModel):
    """Which interactions to list."""

    verdict: Literal["specific", "differs", "none"] | None = Field(
        None, description="Only those with this verdict."
    )
    subtype_id: str | None = Field(None, max_length=100, description="Only this subtype's.")
    program: ProgramName = None
    prior: bool | None = Field(None, description="Only the prior hypotheses, or only the others.")
    finding: int | None = Field(None, ge=1, le=10**9, description="Only this finding's.")


@router.get("/interactions", response_model=CountedPage[Interaction], responses=DOWNLOADS)
def list_interactions(
    result: ResultDep,
    selection: Annotated[InteractionSelection, Query()],
    paging: PagingDep,
    format: TableFormat = "json",
) -> Any:
    """The rows of interactions.tsv: prior hypotheses first, and then the best."""
    table = search_of(result).interactions
    for column, value in selection.model_dump(exclude_none=True).items():
        table = table[table[column].isin([value])]
    return listed(table, paging, format, f"{result.job_id}-interactions")


@router.get("/programs", response_model=CountedPage[ProgramGene], responses=DOWNLOADS)
def list_program_genes(
    result: ResultDep,
    paging: PagingDep,
    program: Annotated[ProgramName, Query()] = None,
    format: TableFormat = "json",
) -> Any:
    """The rows of programs.tsv: each program's genes and their weights."""
    table = search_of(result).programs
    if program is not None:
        table = table[table["program"] == program]
    return listed(table, paging, format, f"{result.job_id}-programs")


@router.get("/studies", response_model=CountedPage[StudyRow], responses=DOWNLOADS)
def list_effects_by_study(
    result: ResultDep, paging: PagingDep, format: TableFormat = "json"
) -> Any:
    """The rows of studies.tsv: each hypothesis and finding in each of several studies."""
    return listed(search_of(result).by_study, paging, format, f"{result.job_id}-studies")
