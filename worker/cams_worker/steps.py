"""Doing what a lease is for: read, plan, run a shard, merge, or write the results."""

import gc
import logging
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from cams.jobs.kind import Plan
from cams_core.stages import Stage, State, Stopped, total_seconds
from cams_store.commits import commit_folder, commit_merge, commit_plan, commit_shard
from cams_store.errors import is_storage_fault
from cams_store.leases import Lease
from cams_store.lifecycle import PLANNING, SOLO, start_waiting_jobs
from cams_store.outputs import StoredState, load_parts, save_output
from cams_store.planning import check_cost, make_plan
from cams_store.projects import UNFINISHED, find_project, quotas_of
from cams_store.recent import Recent
from cams_store.records import find
from cams_store.store import Store
from cams_store.tables import READ, Record, datasets, jobs
from cams_store.trash import job_prefix
from cams_worker.reading import read_uploads

log = logging.getLogger(__name__)

PLANS_IN_MEMORY = 6


@dataclass(frozen=True)
class _Open:
    """A job in this worker's memory. Its plan holds the prepared matrix."""

    plan: Plan[Any]
    stages: Sequence[Stage]
    merged: Recent


class Steps:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._open = Recent(PLANS_IN_MEMORY)
        self._plans: WeakValueDictionary[str, Plan[Any]] = WeakValueDictionary()

    def run(self, lease: Lease) -> None:
        """Do the step, commit it, and wake workers for whatever that made ready."""
        if lease.stage == PLANNING:
            job = self._row(lease.job_id)
            (self._read if job.kind == READ else self._plan)(lease, job)
            start_waiting_jobs(self._store, job.project_id)
            return
        opened = self._opened(lease.job_id)
        state = StoredState(self._store, lease.job_id, opened.stages[: lease.stage], opened.merged)
        if lease.stage == len(opened.stages):
            self._write(lease, opened.plan, state)
        elif lease.number == SOLO:
            self._merge(lease, opened.stages, state)
        else:
            stage = opened.stages[lease.stage]
            saved = save_output(self._store, lease, stage, stage.shard(state, lease.number))
            self._store.database.write(commit_shard, lease, saved)

    def forget(self, job_id: str) -> None:
        self._open.forget({job_id})

    def forget_ended(self) -> None:
        if held := self._open.job_ids():
            going = jobs.select().where(jobs.c.id.in_(held), jobs.c.state.in_(UNFINISHED))
            self._open.forget(held - {job.id for job in self._store.database.rows(going)})
        # A plan and its stages refer to each other, and Python would leave their matrices for long.
        if set(self._plans.copy()) - self._open.job_ids():
            gc.collect()

    def _row(self, job_id: str) -> Record:
        for job in self._store.database.rows(jobs.select().where(jobs.c.id == job_id)):
            return job
        raise Stopped  # It was deleted.

    def _opened(self, job_id: str) -> _Open:
        def build() -> _Open:
            job = self._row(job_id)
            source = self._row(job.source_job_id) if job.source_job_id else None
            plan = make_plan(self._store, job.kind, job.parameters, job.dataset_id, source, job.id)
            stages, self._plans[job_id] = plan.stages, plan
            return _Open(plan, stages, Recent(len(stages)))

        return self._open.get(job_id, "plan", build)

    def _read(self, lease: Lease, job: Record) -> None:
        with self._store.cache.scratch(job.id) as folder:
            self._finish(lease, folder, summary=read_uploads(self._store, job, folder))

    def _plan(self, lease: Lease, job: Record) -> None:
        opened = self._opened(job.id)
        own = self._store.database.run(find_project, job.project_id).quotas
        check_cost(total_seconds(opened.stages), quotas_of(own, self._store.settings))
        self._store.database.write(commit_plan, lease, opened.stages, _count(opened.stages, 0, {}))

    def _merge(self, lease: Lease, stages: Sequence[Stage], state: State) -> None:
        stage = stages[lease.stage]
        merged = stage.merge(state, load_parts(self._store, lease, stage, stage.count(state)))
        count = _count(stages, lease.stage + 1, ChainMap({stage.name: merged}, state))  # type: ignore[arg-type]
        saved = save_output(self._store, lease, stage, merged)
        queued = self._store.database.write(commit_merge, lease, saved, count)
        self._store.broker.wake(queued - 1)  # This worker takes one itself.

    def _write(self, lease: Lease, plan: Plan[Any], state: State) -> None:
        job = self._row(lease.job_id)
        dataset = self._store.database.run(find, datasets, job.project_id, job.dataset_id)
        with self._store.cache.scratch(job.id) as folder:
            result = plan.result(state)
            if fault := result.write(folder, dataset.name):
                if is_storage_fault(fault):  # The report is worth waiting for room.
                    raise fault
                log.error("report failed", extra=lease.place, exc_info=fault)
            self._finish(lease, folder, verdict=result.verdict, conclusion=result.sentence)
        self.forget(job.id)
        start_waiting_jobs(self._store, job.project_id)

    def _finish(self, lease: Lease, folder: Path, **outcome: Any) -> None:
        prefix = f"{job_prefix(lease.job_id)}/result-{lease.token}"
        listing = self._store.blobs.put_folder(prefix, folder)
        self._store.database.write(commit_folder, lease, prefix, listing, **outcome)


def _count(stages: Sequence[Stage], stage: int, state: State) -> int:
    """The stage's shards. The step that writes the results, after the last stage, has none."""
    return int(stages[stage].count(state)) if stage < len(stages) else 0
