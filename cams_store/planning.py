"""From a job's description to its plan and its cost, for the API and the workers alike."""

from typing import Any

from cams.jobs.kind import Inputs, Plan, Source
from cams.kinds import KINDS
from cams_core.errors import InputError, validated
from cams_store.projects import Quotas
from cams_store.store import Store
from cams_store.tables import Record


def make_plan(
    store: Store, kind: str, parameters: dict[str, Any], dataset_id: str, source: Record | None
) -> Plan:
    """The dataset must be ready. `source` is the row of the search that the job builds on."""
    found = None
    if source is not None:
        folder = store.cache.folder(source.id, source.folder)
        found = Source(folder, store.cache.dataset(source.dataset_id))
    inputs = Inputs(store.cache.dataset(dataset_id), found)
    return KINDS[kind].plan(inputs, validated(KINDS[kind].parameters, parameters))


def estimated_seconds(plan: Plan) -> float:
    return float(sum(stage.seconds for stage in plan.stages))


def check_cost(seconds: float, quotas: Quotas) -> None:
    if seconds > quotas.job_seconds:
        raise InputError(
            f"The job would take about {seconds:,.0f} CPU seconds ({seconds / 3600:,.1f} hours), "
            f"and this project's limit is {quotas.job_seconds:,}. Ask for less work, such as fewer "
            "permutations, or ask the administrator to raise the quota job_seconds."
        )
