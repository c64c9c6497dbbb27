"""What routes that read a job's results depend on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends
from fastapi.concurrency import run_in_threadpool

from cams.reading.dataset import Dataset
from cams_api.access import CallerDep, StoreDep
from cams_store.errors import Conflict, NotFound
from cams_store.keys import Caller
from cams_store.records import is_id
from cams_store.store import Store
from cams_store.tables import READ, jobs

Loaded = TypeVar("Loaded")

_JOB = sa.select(jobs.c.kind, jobs.c.state, jobs.c.dataset_id, jobs.c.folder).where(
    jobs.c.id == sa.bindparam("id"),
    jobs.c.project_id == sa.bindparam("project_id"),
    jobs.c.kind != READ,
)


@dataclass(frozen=True)
class JobResult:
    """A succeeded job of the caller's project. Its folder is on local disk, to be read only."""

    store: Store
    job_id: str
    kind: str
    dataset_id: str
    prefix: str

    @property
    def folder(self) -> Path:
        return self.store.cache.folder(self.job_id, self.prefix)

    @property
    def dataset(self) -> Dataset:
        return self.store.cache.dataset(self.dataset_id)

    def load(
        self,
        kind: str,
        loader: Callable[[Path, Dataset], Loaded],
    ) -> Loaded:
        """`loader(folder, dataset)`, kept in memory for later requests, if the job is of `kind`."""
        self.require(kind)
        folder = self.folder  # Fetched anew if it was swept, since what is loaded may read it.
        return self.remember(loader, lambda: loader(folder, self.dataset), lambda _: _size(folder))

    def require(self, kind: str) -> None:
        if self.kind != kind:
            raise Conflict(f"The job is of the kind {self.kind}; this needs a {kind} job.")

    def remember(
        self, name: Hashable, build: Callable[[], Loaded], weigh: Callable[[Loaded], int]
    ) -> Loaded:
        """`build()`, kept in memory for later requests. `weigh` gives its size in bytes."""
        return self.store.cache.memory.get(self.job_id, name, build, weigh)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))


def job_result(store: StoreDep, caller: CallerDep, job_id: str) -> JobResult:
    """404 unless the job is the project's, and 409 until it has succeeded."""
    own = {"id": job_id, "project_id": caller.project_id}
    for job in store.database.rows(_JOB, **own) if is_id(job_id) else ():
        if job.state != "succeeded":
            raise Conflict(f"The job has no results: it is {job.state}.")
        return JobResult(store, job_id, job.kind, job.dataset_id, job.folder)
    raise NotFound("job")


async def recall(
    store: Store,
    caller: Caller,
    job_id: str,
    name: Hashable,
    build: Callable[[], Loaded],
    weigh: Callable[[Loaded], int],
) -> Loaded:
    """For the busiest routes: what `build` gave this project before needs no thread and no query.

    `build` must check the project's right to the job. A job that another API process deletes is
    forgotten here at the next sweep, within a second.
    """
    if not is_id(job_id):
        return await run_in_threadpool(build)  # It raises, and the text stays out of the cache.
    memory, own = store.cache.memory, (caller.project_id, name)
    found = memory.peek(job_id, own)
    return (
        await run_in_threadpool(memory.get, job_id, own, build, weigh) if found is None else found
    )


ResultDep = Annotated[JobResult, Depends(job_result)]
"""For routes whose path has `{job_id}`."""
