from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query

from cams.search.demo import Signal, demo_files
from cams.search.plan import SUBTYPE_SEARCH
from cams_api.access import CallerDep, StoreDep
from cams_api.jobs.endpoints import get_job
from cams_api.jobs.schemas import Job
from cams_store.store import Store
from cams_store.submissions import JobRequest, submit_dataset, submit_job
from cams_store.tables import jobs, labels
from cams_store.uploads import store_file

router = APIRouter(prefix="/demo", tags=["jobs"])

_LABELS = {"genes": "cams/demo", "program": "cams/program-demo"}


def start_demo(store: Store, project_id: str, signal: Signal = "genes") -> str:
    """The id of the project's demo search, which is submitted unless there is one."""
    label = _LABELS[signal]
    earlier = (
        sa.select(jobs.c.id)
        .join_from(jobs, labels)
        .where(jobs.c.project_id == project_id, labels.c.name == label)
        .where(jobs.c.state.not_in(["failed", "cancelled"]))
    )
    for job in store.database.rows(earlier):
        return job.id
    file_ids = {}
    with TemporaryDirectory() as folder:
        demo = demo_files(Path(folder), signal)
        for role, path in {
            "expression_file": demo.expression,
            "clinical_file": demo.clinical,
        }.items():
            with path.open("rb") as content:
                file_ids[role] = [store_file(store, project_id, path.name, content).id]
    dataset_id = submit_dataset(store, project_id, demo.name, file_ids, {"simulated": True})
    request = JobRequest(SUBTYPE_SEARCH.name, dataset_id, demo.parameters, {label: "true"})
    return submit_job(store, project_id, request)


@router.post("", status_code=202)
def run_demo(
    store: StoreDep,
    caller: CallerDep,
    signal: Annotated[
        Signal, Query(description="What predicts the outcome in the subtype.")
    ] = "genes",
) -> Job:
    """Search a simulated cohort with a planted subtype. Asking again returns the same job."""
    return get_job(store, caller, start_demo(store, caller.project_id, signal))
