"""A search's treatment, in each split and along each program."""

from typing import Any

from fastapi import APIRouter

from cams.search.treatment.documents import TreatmentAlongProgram, TreatmentInSubtype
from cams_api.aside.routes import AsideRoute
from cams_api.paging import CountedPage, PagingDep
from cams_api.results import ResultDep
from cams_api.subtypes.access import search_of
from cams_api.tables import DOWNLOADS, TableFormat, listed

router = APIRouter(prefix="/jobs/{job_id}/treatment", tags=["subtypes"], route_class=AsideRoute)


@router.get("", response_model=CountedPage[TreatmentInSubtype], responses=DOWNLOADS)
def list_treatment_effects(
    result: ResultDep, paging: PagingDep, format: TableFormat = "json"
) -> Any:
    """The rows of treatment.tsv; none without a treatment. The verdict is in the job's summary."""
    return listed(search_of(result).treatment_effects, paging, format, f"{result.job_id}-treatment")


@router.get("/programs", response_model=CountedPage[TreatmentAlongProgram], responses=DOWNLOADS)
def list_treatment_programs(
    result: ResultDep, paging: PagingDep, format: TableFormat = "json"
) -> Any:
    """The rows of treatment_programs.tsv."""
    name = f"{result.job_id}-treatment-programs"
    return listed(search_of(result).treatment_programs, paging, format, name)
