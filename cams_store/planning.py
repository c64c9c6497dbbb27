"""From a job's description to its plan and its cost, for the API and the workers alike."""

import math
from typing import Any

from cams.jobs.kind import Inputs, Plan
from cams.jobs.result import Result
from cams.kinds import KINDS
from cams_core.errors import InputError, validated
from cams_core.machine import check_memory, memory_limit
from cams_core.stages import peak_bytes
from cams_store.projects import Quotas
from cams_store.store import Store
from cams_store.tables import Record


def open_result(store: Store, job: Record) -> Result[Any]:
    """The result of a succeeded job, of whatever kind."""
    with store.cache.loading(job.id, "job"):
        folder = store.cache.folder(job.id, job.folder)
        return KINDS[job.kind].result.load(folder, store.cache.dataset_folder(job.dataset_id))


def make_plan(
    store: Store,
    name: str,
    parameters: dict[str, Any],
    dataset_id: str,
    source: Record | None,
    job_id: str = "",
) -> Plan[Any]:
    """The dataset must be ready. `source` is the row of the job that this one builds on.

    Only a worker gives `job_id`. A job that would not fit in its memory is refused.
    """
    earlier = open_result(store, source) if source else None
    inputs = Inputs(store.cache.dataset(dataset_id), earlier, job_id)
    plan = KINDS[name].plan(inputs, validated(KINDS[name].parameters, parameters))
    # A worker knows its own limit. An API with a broker does not, unless it is told.
    own = memory_limit() if job_id or store.settings.embedded else math.inf
    limit = store.settings.worker_memory_bytes or own
    check_memory(peak_bytes(plan.stages), limit, "a worker has")
    return plan


def check_cost(seconds: float, quotas: Quotas) -> None:
    if seconds > quotas.job_seconds:
        raise InputError(
            f"The job would take about {seconds:,.0f} CPU seconds ({seconds / 3600:,.1f} hours), "
            f"and this project's limit is {quotas.job_seconds:,}. Ask for less work, such as fewer "
            "permutations, or ask the administrator to raise the quota job_seconds."
        )
