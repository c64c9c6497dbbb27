"""What a running job already knows for good, read from the outputs of its finished stages."""

from typing import Any

from cams.jobs.kind import EarlyPlan
from cams.jobs.result import Result
from cams.kinds import KINDS
from cams_core.stages import Stopped
from cams_store.errors import Conflict
from cams_store.outputs import StoredState
from cams_store.planning import make_plan
from cams_store.recent import Recent
from cams_store.store import Store
from cams_store.tables import Record


def early_result(store: Store, job: Record) -> Result[Any]:
    """Raises `Conflict` if the job, which has not succeeded, has none."""
    if job.state != "running" or not KINDS[job.kind].early or job.source_job_id:
        raise Conflict(f"The job has no early result, and is {job.state}.")
    waiting = Conflict("The job has no early result yet.")
    if job.stage < 1:
        raise waiting
    plan = make_plan(store, job.kind, job.parameters, job.dataset_id, None, job.id)
    if not isinstance(plan, EarlyPlan) or not 0 < plan.early_stages <= job.stage:
        raise waiting
    stages = plan.stages[: plan.early_stages]
    try:
        result = plan.early(StoredState(store, job.id, stages, Recent(len(stages))))
    except (Stopped, FileNotFoundError):  # It has just ended, and its steps' outputs are gone.
        raise Conflict("The job has just ended. Ask again.") from None
    if result is None:
        raise Conflict("The job has no early result: its later stages may change the answer.")
    return result
