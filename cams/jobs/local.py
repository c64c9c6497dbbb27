"""Running a job of any kind in this process."""

import hashlib
from typing import Any

import numpy as np
from pydantic import BaseModel

from cams.jobs.kind import Answer, Inputs, Kind, Parameters
from cams.jobs.result import Result
from cams.reading.dataset import Dataset
from cams_core.stages import Progress, one_blas_thread, run_stages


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
) -> Answer:
    """The job's result. A worker takes the same plan through the same stages, shard by shard."""
    plan = kind.plan(Inputs(dataset, source, local_prefix(dataset, parameters)), parameters)
    with one_blas_thread():
        return plan.result(run_stages(plan.stages, threads, progress))
