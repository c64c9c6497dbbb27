"""An analysis is a list of stages; a stage is a set of independent shards and a merge.

`run_stages` runs them on a thread pool and the service runs them on Celery workers. Every step is
a pure function of the inputs, the earlier stages' merged arrays and the shard's index, so the
number of workers, their order and any repeats never change a result.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cams_core.errors import InputError

Arrays = dict[str, NDArray[Any]]
"""What a step returns. Never object arrays, so that it can be stored without pickles."""

State = Mapping[str, Arrays]
"""The merged arrays of the finished stages, by stage name. Steps must not write to them."""

Progress = Callable[[float, str], None]
"""Told the finished share of the analysis, and the running stage's label."""


def concatenate(state: State, parts: Sequence[Arrays]) -> Arrays:
    """The merge that joins each array along its first axis."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]} if parts else {}


@dataclass(frozen=True)
class Stage:
    """One round of parallel work.

    Attributes:
        name: Its key in the state, unique within the analysis.
        label: What a progress bar says while it runs.
        seconds: A rough estimate of its CPU time, for progress and for quotas.
        count: The number of shards. With 0, the merge still runs, on no parts.
        shard: Does one shard's work, at best in about a second.
        merge: Combines the shards' arrays, which arrive in index order.
    """

    name: str
    label: str
    seconds: float
    count: Callable[[State], int]
    shard: Callable[[State, int], Arrays]
    merge: Callable[[State, Sequence[Arrays]], Arrays] = concatenate


class Stopped(Exception):
    """The step was asked to stop before it finished."""


_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


@contextmanager
def stoppable(stop: Event) -> Iterator[None]:
    """Make `checkpoint` raise in this thread once `stop` is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def checkpoint() -> None:
    """Called in long loops, so that cancelling and Ctrl-C are prompt."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise Stopped


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def one_blas_thread() -> threadpool_limits:
    """Hold BLAS to one thread: its own pool fights the workers', and changes rounding."""
    import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which must be loaded to be limited)

    return threadpool_limits(limits=1)


def run_stages(
    stages: Sequence[Stage],
    threads: int | None = None,
    progress: Progress | None = None,
    earlier: State | None = None,
) -> dict[str, Arrays]:
    """Run the stages in this process, on all cores unless `threads` says otherwise.

    `earlier` holds the arrays of stages that have already run.
    """
    if threads is not None and threads < 1:
        raise InputError(f"The parameter 'threads' cannot be {threads}. It must be at least 1.")
    state = dict(earlier or {})
    total = sum(stage.seconds for stage in stages) or 1.0
    finished = 0.0
    stop = Event()
    report = progress or (lambda share, label: None)

    def run_shard(stage: Stage, index: int) -> Arrays:
        with stoppable(stop):
            checkpoint()
            return stage.shard(state, index)

    with one_blas_thread(), ThreadPoolExecutor(threads or available_cores()) as pool:
        try:
            for stage in stages:
                report(finished / total, stage.label)
                count = stage.count(state)
                parts = []
                for part in pool.map(run_shard, [stage] * count, range(count)):
                    parts.append(part)
                    report((finished + stage.seconds * len(parts) / count) / total, stage.label)
                state[stage.name] = stage.merge(state, parts)
                finished += stage.seconds
        finally:
            stop.set()
    return state
