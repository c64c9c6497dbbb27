"""Running a job of any kind in this process."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from cams.jobs.kind import Answer, EarlyPlan, Inputs, Kind, Parameters
from cams.jobs.result import Result
from cams.reading.dataset import Dataset
from cams_core.stages import Progress, State, one_blas_thread, run_stages


def local_prefix(dataset: Dataset, parameters: BaseModel) -> str:
    """The start of SubtypeIDs: the same for the same analysis, and never read as a number."""
    digest = hashlib.sha256(parameters.model_dump_json().encode())
    digest.update(dataset.clinical.to_csv().encode())
    digest.update(np.ascontiguousarray(dataset.values).data)
    return "s" + digest.hexdigest()[:6]


def run(
    kind: Kind[Parameters, Answer],
    dataset: Dataset,
    parameters: Parameters,
    source: Result[Any] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    on_early: Callable[[Answer], object] | None = None,
) -> Answer:
    """The job's result. A worker takes the same plan through the same stages, shard by shard.

    `on_early` is given the early result, if the job has one.
    """
    plan = kind.plan(Inputs(dataset, source, local_prefix(dataset, parameters)), parameters)
    stages = [*plan.stages]
    if on_early and isinstance(plan, EarlyPlan) and plan.early_stages:
        following = stages[plan.early_stages]

        def count(state: State) -> int:
            if early := plan.early(state):
                on_early(early)
            return following.count(state)

        stages[plan.early_stages] = replace(following, count=count)
    with one_blas_thread():
        return plan.result(run_stages(stages, threads, progress))
