"""An analysis is a list of stages; a stage is a set of independent shards and a merge.

`run_stages` runs them on a thread pool and the service runs them on Celery workers. Every step is
a pure function of the inputs, the earlier stages' merged outputs and the shard's index, so the
number of workers, their order and any repeats never change a result.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from threading import Event, Thread
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from threadpoolctl import ThreadpoolController

from cams_core.errors import InputError
from cams_core.machine import available_cores, check_memory, memory_limit, slowness

_PROCESS_BYTES = 400 * 2**20
"""Python and the libraries."""
_STOP_SECONDS = 1

Arrays = dict[str, NDArray[Any]]
"""Never object arrays, so that they can be stored without pickles."""

Output = dict[str, Any]
"""What a step returns: arrays, and the documents that its stage declares."""

State = Mapping[str, Output]
"""The merged outputs of the finished stages, by stage name. Steps must not write to them."""

Progress = Callable[[float, str], None]
"""Told the finished share of the analysis, and the running stage's label."""


def concatenate(state: State, parts: Sequence[Output]) -> Output:
    """The merge that joins arrays along their first axis, and lists. A lone part stays whole."""
    if len(parts) == 1:
        return dict(parts[0])

    def joined(pieces: list[Any]) -> Any:
        return [*chain(*pieces)] if isinstance(pieces[0], list) else np.concatenate(pieces)

    return {key: joined([part[key] for part in parts]) for key in parts[0]} if parts else {}


@dataclass(frozen=True)
class Stage:
    """One round of parallel work.

    Attributes:
        name: Its key in the state, unique within the analysis.
        label: What a progress bar says while it runs.
        seconds: An estimate of its CPU time on the reference machine, for progress and quotas.
        count: The number of shards. With 0, the merge still runs, on no parts.
        shard: Does one shard's work, at best in about a second.
        merge: Combines the shards' outputs, which arrive in index order.
        documents: The type of each output that is no array: a pydantic model, or a list of one.
        memory: The bytes that a process holds for the job meanwhile, if they are many.
        shard_memory: What each running shard adds to those.
    """

    name: str
    label: str
    seconds: float
    count: Callable[[State], int]
    shard: Callable[[State, int], Output]
    merge: Callable[[State, Sequence[Output]], Output] = concatenate
    documents: Mapping[str, Any] = field(default_factory=dict)
    memory: float = 0
    shard_memory: float = 0

    def encoded(self, output: Output) -> dict[str, bytes]:
        """The output's documents as JSON."""
        declared = output.keys() & self.documents
        return {key: TypeAdapter(self.documents[key]).dump_json(output[key]) for key in declared}

    def decoded(self, stored: Mapping[str, Any]) -> Output:
        """`stored`, with documents in place of their JSON."""
        types = {key: TypeAdapter(self.documents[key]) for key in stored.keys() & self.documents}
        return {**stored} | {key: type.validate_json(stored[key]) for key, type in types.items()}


def single(
    name: str,
    label: str,
    seconds: float,
    step: Callable[[State], Output],
    documents: Mapping[str, Any] | None = None,
) -> Stage:
    """A stage of one step."""
    return Stage(
        name,
        label,
        seconds,
        lambda _: 0,
        lambda *_: {},
        lambda state, _: step(state),
        documents or {},
    )


def total_seconds(stages: Sequence[Stage]) -> float:
    """The CPU time that they would take on this machine."""
    return float(sum(stage.seconds for stage in stages)) * slowness()


def peak_bytes(stages: Sequence[Stage], threads: int = 1) -> float:
    """The memory of a process that runs them."""
    return _PROCESS_BYTES + max((s.memory + threads * s.shard_memory for s in stages), default=0)


def finished_share(seconds: Sequence[float], stage: int, done: int = 0, shards: int = 0) -> float:
    """The share of the stages' `seconds` that is over once `done` of this one's shards are."""
    running = seconds[stage] * done / shards if shards else 0
    return (sum(seconds[:stage]) + running) / (sum(seconds) or 1)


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


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, and only an import can add to what it finds."""
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Hold BLAS to one thread: its own pool fights the workers', and changes rounding."""
    import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which must be loaded to be limited)

    return _thread_pools(len(sys.modules)).limit(limits=1)


def run_stages(
    stages: Sequence[Stage],
    threads: int | None = None,
    progress: Progress | None = None,
    earlier: State | None = None,
) -> dict[str, Output]:
    """Run the stages in this process, on all cores unless `threads` says otherwise.

    It takes fewer if memory is short, and refuses what would not fit even so. `earlier` holds the
    outputs of stages that have already run.
    """
    if threads is not None and threads < 1:
        raise InputError(f"The parameter 'threads' cannot be {threads}. It must be at least 1.")
    threads, limit = threads or available_cores(), memory_limit()
    check_memory(peak_bytes(stages), limit)
    while peak_bytes(stages, threads) > limit:
        threads -= 1
    state = dict(earlier or {})
    seconds = [stage.seconds for stage in stages]
    stop = Event()
    report = progress or (lambda share, label: None)

    def run_shard(stage: Stage, index: int) -> Output:
        with stoppable(stop):
            checkpoint()
            return stage.shard(state, index)

    pool = ThreadPoolExecutor(threads)
    with one_blas_thread():
        try:
            for place, stage in enumerate(stages):
                report(finished_share(seconds, place), stage.label)
                count, parts = stage.count(state), []
                shards = [pool.submit(run_shard, stage, index) for index in range(count)]
                for shard in shards:
                    parts.append(shard.result())
                    report(finished_share(seconds, place, len(parts), count), stage.label)
                merged = stage.merge(state, parts)
                # As on a worker, where storing a document turns its NaN into null.
                state[stage.name] = merged | stage.decoded(stage.encoded(merged))
        finally:
            stop.set()
            # A shard that is being compiled reaches no checkpoint for a while, and ends by itself.
            closing = Thread(target=pool.shutdown, kwargs={"cancel_futures": True}, daemon=True)
            closing.start()
            closing.join(_STOP_SECONDS)
    return state
