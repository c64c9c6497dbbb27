from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pandas as pd
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel
from pydantic_core import to_json

from cams.model.documents import Prognosis
from cams.model.portable import SubtypeModel
from cams.prognosis.plan import PROGNOSIS
from cams.reading.dataset import Dataset
from cams.reading.frames import dataset_from_frames
from cams.search.documents import COHORT
from cams.search.family_documents import (
    ClinicalAssociation,
    Enrichment,
    Family,
    FamilyRow,
    FollowUp,
)
from cams.search.follow_up import leave_one_out_seconds
from cams.search.parameters import SEARCH
from cams.search.ranked_sets import SubtypeSetTest
from cams.tables import as_frame, as_table, records
from cams.validation.documents import Prediction
from cams.validation.plan import VALIDATION
from cams.validation.prediction import predicted
from cams_api.access import CHANGES_NOTHING, CallerDep, StoreDep
from cams_api.aside.routes import AsideRoute
from cams_api.paging import CountedPage, Paging, PagingDep
from cams_api.prognosis.schemas import NewPatients
from cams_api.results import ResultDep
from cams_api.subtypes.access import Subtype, SubtypeDep, search_of
from cams_api.tables import DOWNLOADS, TableFormat, listed
from cams_core.errors import InputError
from cams_store.errors import Conflict
from cams_store.keys import Caller
from cams_store.records import find
from cams_store.store import Store
from cams_store.tables import datasets, files, jobs
from cams_store.uploads import file_key

router = APIRouter(tags=["prognosis"], route_class=AsideRoute)

Built = TypeVar("Built")
GeneSetsFile = Annotated[
    str | None, Query(description="An uploaded GMT file; by default the dataset's own.")
]

MAX_PREDICT_BYTES = 2**25
MAX_CELLS = 10_000_000
MAX_SECONDS = 2
"""A prognosis that takes longer than this belongs on a worker."""


@router.get("/jobs/{job_id}/follow-up")
def get_follow_up(result: ResultDep) -> FollowUp:
    """A search's nested cross-validation and its leading families. 409 if it ran without them."""
    if (follow_up := search_of(result).follow_up) is None:
        raise Conflict("The search ran with follow_up off. Submit a job of the kind prognosis.")
    return follow_up


@router.get("/jobs/{job_id}/families", response_model=CountedPage[FamilyRow], responses=DOWNLOADS)
def list_families(result: ResultDep, paging: PagingDep, format: TableFormat = "json") -> Any:
    """A search's families of like subtypes, best first."""
    return listed(search_of(result).families, paging, format, f"{result.job_id}-families")


@router.get("/subtypes/{subtype_id}/family")
def get_family(subtype: SubtypeDep) -> Family:
    """The consensus membership, stability and marker genes of the subtype's family."""
    return _kept(subtype, "family", subtype.search.family)


@router.get("/subtypes/{subtype_id}/prognosis")
def get_prognosis(subtype: SubtypeDep) -> Prognosis:
    """The signature, leave-one-out risks and curves. Their accuracy is optimistic.

    In a large cohort only the leading families' are served; the others give 409, and need a job.
    """
    search = subtype.search
    if not search.followed(subtype.id) and leave_one_out_seconds(search.cohort) > MAX_SECONDS:
        raise Conflict("In a cohort this large, submit a job of the kind prognosis for it.")
    return _kept(subtype, "prognosis", search.prognosis)


@router.get(
    "/subtypes/{subtype_id}/clinical",
    response_model=CountedPage[ClinicalAssociation],
    responses=DOWNLOADS,
)
def list_clinical_associations(
    subtype: SubtypeDep, paging: PagingDep, format: TableFormat = "json"
) -> Any:
    """The subtype against every clinical column, the closest first."""
    rows = _kept(subtype, "clinical", subtype.search.clinical_rows)
    return _listed(subtype, "clinical", rows, ClinicalAssociation, paging, format)


@router.get(
    "/subtypes/{subtype_id}/enrichment", response_model=CountedPage[Enrichment], responses=DOWNLOADS
)
def list_enrichment(
    store: StoreDep,
    caller: CallerDep,
    subtype: SubtypeDep,
    paging: PagingDep,
    gene_sets_file: GeneSetsFile = None,
    format: TableFormat = "json",
) -> Any:
    """Gene sets among the subtype's identifier genes, and then among its outcome genes."""
    rows = enrichment_rows(store, caller, subtype, gene_sets_file)
    return _listed(subtype, "enrichment", rows, Enrichment, paging, format)


@router.get(
    "/subtypes/{subtype_id}/gene-sets",
    response_model=CountedPage[SubtypeSetTest],
    responses=DOWNLOADS,
)
def list_gene_set_tests(
    store: StoreDep,
    caller: CallerDep,
    subtype: SubtypeDep,
    paging: PagingDep,
    gene_sets_file: GeneSetsFile = None,
    format: TableFormat = "json",
) -> Any:
    """Ranked tests of gene sets, with direction, that allow for correlation between genes."""
    rows = gene_set_tests(store, caller, subtype, gene_sets_file)
    return _listed(subtype, "gene-sets", rows, SubtypeSetTest, paging, format)


def enrichment_rows(
    store: Store, caller: Caller, subtype: Subtype, file_id: str | None
) -> list[Enrichment]:
    return _with_sets(store, caller, subtype, file_id, "enrichment", subtype.search.enrichment_rows)


def gene_set_tests(
    store: Store, caller: Caller, subtype: Subtype, file_id: str | None
) -> list[SubtypeSetTest]:
    def rows(subtype_id: str, path: Path | None = None) -> list[SubtypeSetTest]:
        return [
            SubtypeSetTest(**row)
            for row in records(subtype.search.gene_set_tests(subtype_id, path))
        ]

    return _with_sets(store, caller, subtype, file_id, "gene sets", rows)


def _with_sets(
    store: Store,
    caller: Caller,
    subtype: Subtype,
    file_id: str | None,
    name: str,
    test: Callable[..., Built],
) -> Built:
    """`test` is given the subtype's id, and the path of the uploaded GMT file if there is one."""
    if file_id is None:
        return _kept(subtype, name, test)
    file = store.database.run(find, files, caller.project_id, file_id)

    def tested(subtype_id: str) -> Built:
        with store.cache.scratch(subtype.result.job_id) as scratch:
            store.blobs.fetch(file_key(file.id), scratch / file.name, file.sha256)
            return test(subtype_id, scratch / file.name)

    return _kept(subtype, f"{name} {file_id}", tested)


@router.get("/subtypes/{subtype_id}/model")
def get_model(
    subtype: SubtypeDep,
    program: Annotated[
        str | None,
        Query(max_length=500, description="Carry its interaction; by default the best program's."),
    ] = None,
) -> SubtypeModel:
    """The versioned JSON model that places new patients, here or with `cams validate`."""
    model = _kept(subtype, "model", subtype.search.model)
    if program is None:
        return model
    own = partial(subtype.search.interaction, program=program)
    return model.model_copy(update={"interaction": _kept(subtype, f"program {program}", own)})


@router.post(
    "/subtypes/{subtype_id}/predict",
    max_body_size=MAX_PREDICT_BYTES,
    openapi_extra=CHANGES_NOTHING,
)
def predict(
    store: StoreDep, caller: CallerDep, subtype: SubtypeDep, body: NewPatients
) -> Prediction:
    """Each new patient's place and risk, the same alone and in any batch. Nothing is stored."""
    return predicted(get_model(subtype), _patients(store, caller.project_id, body), body.scaling)


@router.get("/jobs/{job_id}/model")
def get_job_model(result: ResultDep) -> SubtypeModel:
    """A search's model of the whole cohort, a prognosis's, or the one that a validation applied.

    The last is calibrated for its platform if that was needed.
    """
    if result.job.kind == PROGNOSIS.name:
        return result.of(PROGNOSIS).model
    if result.job.kind == SEARCH:
        return result.remember(("model", COHORT), lambda: search_of(result).model(COHORT), _weight)
    return result.of(VALIDATION).exported()


@router.post(
    "/jobs/{job_id}/predict", max_body_size=MAX_PREDICT_BYTES, openapi_extra=CHANGES_NOTHING
)
def predict_by_job_model(
    store: StoreDep, caller: CallerDep, result: ResultDep, body: NewPatients
) -> Prediction:
    """Give new patients their risk by the job's model. Nothing is stored."""
    model = get_job_model(result)
    return predicted(model, _patients(store, caller.project_id, body), body.scaling)


def _patients(store: Store, project_id: str, body: NewPatients) -> Dataset:
    if body.patients is None:
        return _ready_dataset(store, project_id, str(body.dataset_id))
    if len(body.patients) * len(set().union(*body.patients.values())) > MAX_CELLS:
        raise InputError(f"These patients fill over {MAX_CELLS:,} cells. Upload them as a dataset.")
    options = body.options.model_copy(update={"normalise": "each"})
    return dataset_from_frames(pd.DataFrame(body.patients, dtype=float), None, options)


def _ready_dataset(store: Store, project_id: str, dataset_id: str) -> Dataset:
    store.database.run(find, datasets, project_id, dataset_id)
    (reading,) = store.database.rows(jobs.select().where(jobs.c.id == dataset_id))
    if reading.state != "succeeded":
        raise Conflict("The dataset is not ready: it is being read, or could not be read.")
    return store.cache.dataset(dataset_id)


def _weight(built: Any) -> int:
    return 8 * len(to_json(built))


def _kept(subtype: Subtype, name: str, build: Callable[[str], Built]) -> Built:
    return subtype.result.remember((name, subtype.id), lambda: build(subtype.id), _weight)


def _listed(
    subtype: Subtype,
    name: str,
    rows: Sequence[BaseModel],
    model: type[BaseModel],
    paging: Paging,
    format: str,
) -> Response | dict[str, Any]:
    table = (as_frame if format == "json" else as_table)(rows, model)
    return listed(table, paging, format, f"{subtype.id}-{name}")
