"""What routes that read a job's results depend on."""

from collections.abc import AsyncIterator, Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import sqlalchemy as sa
from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError

from cams.jobs.arrays import MAPPED_BYTES
from cams.jobs.kind import Answer, Kind
from cams.jobs.result import Result
from cams.search.documents import SubtypeName
from cams_api.access import CallerDep, StoreDep
from cams_store.cache import MAP_BYTES
from cams_store.errors import Conflict, NotFound
from cams_store.keys import Caller
from cams_store.planning import open_result
from cams_store.records import is_id
from cams_store.store import Store
from cams_store.tables import READ, Record, jobs

Loaded = TypeVar("Loaded")

_JOB = sa.select(jobs.c.id, jobs.c.kind, jobs.c.state, jobs.c.dataset_id, jobs.c.folder).where(
    jobs.c.id == sa.bindparam("id"),
    jobs.c.project_id == sa.bindparam("project_id"),
    jobs.c.kind != READ,
)


@dataclass(frozen=True)
class JobResult:
    """A succeeded job of the caller's project. Its folder is on local disk, to be read only."""

    store: Store
    job: Record

    @property
    def job_id(self) -> str:
        return self.job.id

    @property
    def folder(self) -> Path:
        return self.store.cache.folder(self.job.id, self.job.folder)

    def opened(self) -> Result[Any]:
        """Its result, kept in memory for later requests."""
        return self.remember("result", lambda: open_result(self.store, self.job), self._weigh)

    def of(self, kind: Kind[Any, Answer]) -> Answer:
        """The same, or 409 unless the job is of this kind."""
        if self.job.kind != kind.name:
            raise Conflict(f"The job is of the kind {self.job.kind}; this needs a {kind.name} job.")
        return cast(Answer, self.opened())

    def _weigh(self, result: Result[Any]) -> int:
        """Its unmapped arrays and tables, and a prepared copy of the matrix."""
        files = sum(min(path.stat().st_size, MAPPED_BYTES) for path in self.folder.rglob("*"))
        return files + MAP_BYTES + (result.dataset.values.nbytes if result.dataset else 0)

    def remember(
        self, name: Hashable, build: Callable[[], Loaded], weigh: Callable[[Loaded], int]
    ) -> Loaded:
        """`build()`, kept in memory for later requests. `weigh` gives its size in bytes."""
        return self.store.cache.memory.get(self.job_id, name, build, weigh)


def job_result(store: StoreDep, caller: CallerDep, job_id: str) -> JobResult:
    """404 unless the job is the project's, and 409 until it has succeeded."""
    own = {"id": job_id, "project_id": caller.project_id}
    for job in store.database.rows(_JOB, **own) if is_id(job_id) else ():
        if job.state != "succeeded":
            raise Conflict(f"The job has no results: it is {job.state}.")
        return JobResult(store, job)
    raise NotFound("job")


def named_job(request: Request) -> str:
    """The job that the path names, by itself or in a SubtypeID; else an empty string."""
    named = request.path_params
    return named.get("job_id") or SubtypeName.of(named.get("subtype_id", "")).prefix


async def unless_deleted(request: Request, store: StoreDep) -> AsyncIterator[None]:
    """A dependency of every route under /v1. What fails as its job is deleted becomes a 404."""
    try:
        yield
    except (NotFound, HTTPException, RequestValidationError, sa.exc.SQLAlchemyError):
        raise
    except Exception:
        if is_id(job_id := named_job(request)):
            noun = "job" if "job_id" in request.path_params else "subtype"
            await run_in_threadpool(store.cache.check_exists, job_id, noun)
        raise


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
