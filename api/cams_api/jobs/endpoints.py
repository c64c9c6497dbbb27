import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterable
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse
from pydantic import Field

from cams.jobs.preview import Preview
from cams.search.parameters import SEARCH
from cams_api.access import CHANGES_NOTHING, CallerDep, StoreDep, identify
from cams_api.fields import IdempotencyKey, Name, WithJobs
from cams_api.jobs.schemas import (
    LABEL_NAME,
    Deletion,
    DependentJob,
    Estimate,
    Job,
    JobChange,
    JobState,
    NewJob,
)
from cams_api.paging import Page, PagingDep
from cams_core.stages import peak_bytes, total_seconds
from cams_store import deletion, lifecycle, submissions
from cams_store.errors import Conflict, NotFound
from cams_store.projects import UNFINISHED, quotas_of
from cams_store.records import find, rename
from cams_store.store import Store
from cams_store.tables import READ, Record, datasets, jobs, labels

router = APIRouter(prefix="/jobs", tags=["jobs"])

_EXAMPLE = {
    "kind": SEARCH,
    "dataset_id": "k7m2xq9bfd",
    "parameters": {"outcome": "relapse", "seed": 1},
    "labels": {"study": "all-2004"},
}
NewJobBody = Annotated[NewJob, Body(openapi_examples={"search": {"value": _EXAMPLE}})]
LabelFilter = Annotated[str, Field(max_length=300, pattern=rf"^{LABEL_NAME}(=[^\x00-\x1f]+)?$")]


def _views(store: Store, rows: list[Record]) -> list[Job]:
    named: dict[str, dict[str, str]] = defaultdict(dict)
    query = labels.select().where(labels.c.job_id.in_([row.id for row in rows]))
    for label in store.database.rows(query):
        named[label.job_id][label.name] = label.value
    read = sa.select(datasets.c.id, datasets.c.name)
    read = read.where(datasets.c.id.in_({row.dataset_id for row in rows}))
    names = {dataset.id: dataset.name for dataset in store.database.rows(read)}
    return [Job.of(row, named[row.id], names.get(row.dataset_id, "")) for row in rows]


def dependent_jobs(store: Store, job_id: str) -> list[DependentJob]:
    """`job_id` may be a dataset's."""
    query = jobs.select().where(jobs.c.id.in_(store.database.run(deletion.dependents, job_id)))
    found = _views(store, store.database.rows(query.order_by(jobs.c.created_at)))
    return [DependentJob.model_validate(job) for job in found]


@router.post("", status_code=202)
def submit_job(
    store: StoreDep, caller: CallerDep, new: NewJobBody, idempotency_key: IdempotencyKey = None
) -> Job:
    """Queue an analysis.

    Parameters that do not fit the dataset, and a job above the project's quota `job_seconds`, get
    a 422. If the dataset is still being read, the job is accepted and fails with the same message.
    """
    job_id = submissions.submit_job(store, caller.project_id, new.request(), idempotency_key)
    return get_job(store, caller, job_id)


@router.post("/estimate", openapi_extra=CHANGES_NOTHING)
def estimate_job(store: StoreDep, caller: CallerDep, new: NewJobBody) -> Estimate:
    """Check a job, and say what it would test and cost, without queuing it."""
    plan = submissions.checked_plan(store, caller.project_id, new.request())
    if plan is None:
        raise Conflict("The dataset is still being read.")
    limit = quotas_of(caller.own_quotas, store.settings).job_seconds
    return Estimate(
        estimated_seconds=total_seconds(plan.stages),
        estimated_bytes=round(peak_bytes(plan.stages)),
        limit_seconds=limit,
        parameters=new.parameters.model_dump(mode="json"),
        **dict(getattr(plan, "preview", Preview())),
    )


@router.get("")
def list_jobs(
    store: StoreDep,
    caller: CallerDep,
    paging: PagingDep,
    state: Annotated[JobState | None, Query(description="Only jobs in this state.")] = None,
    kind: Annotated[Name | None, Query(description="Only jobs of this kind.")] = None,
    dataset_id: Annotated[Name | None, Query(description="Only jobs on this dataset.")] = None,
    source_job_id: Annotated[Name | None, Query(description="Only follow-ups of it.")] = None,
    label: Annotated[
        list[LabelFilter] | None,
        Query(max_length=20, description="NAME=VALUE, or NAME for any value. All must match."),
    ] = None,
) -> Page[Job]:
    """The project's jobs, newest first."""
    wanted = {
        "state": state,
        "kind": kind,
        "dataset_id": dataset_id,
        "source_job_id": source_job_id,
    }
    query = jobs.select().where(
        jobs.c.project_id == caller.project_id,
        jobs.c.kind != READ,
        *[jobs.c[name] == value for name, value in wanted.items() if value],
    )
    for name, _, value in (text.partition("=") for text in label or ()):
        match = labels.select().where(labels.c.job_id == jobs.c.id, labels.c.name == name)
        query = query.where((match.where(labels.c.value == value) if value else match).exists())
    rows, token = paging.newest_first(store, jobs, query)
    return Page(items=_views(store, rows), next_page_token=token)


@router.get("/{job_id}")
def get_job(store: StoreDep, caller: CallerDep, job_id: str) -> Job:
    """The job's state, progress and verdict."""
    return _views(store, [store.database.run(find, jobs, caller.project_id, job_id)])[0]


JobDep = Annotated[Job, Depends(get_job)]


@router.patch("/{job_id}")
def rename_job(store: StoreDep, caller: CallerDep, job: JobDep, change: JobChange) -> Job:
    """Give the job another name, in any state."""
    store.database.write(rename, jobs, job.id, change.name)
    return get_job(store, caller, job.id)


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(
    request: Request, store: StoreDep, caller: CallerDep, job: JobDep
) -> AsyncIterable[Job]:
    """The job as a server-sent event, now and after each change.

    The stream ends with the job. If it ends sooner, as when the server restarts, connect again.
    """

    def look_again() -> Record:
        row = store.database.run(find, jobs, caller.project_id, job.id)
        identify(request)  # The key may have been revoked since, or the session ended.
        return row

    opened = time.monotonic()
    yield job
    while job.state in UNFINISHED and not request.app.state.closing():
        # Looking less often as time passes delays the news of the end by at most 2%.
        await asyncio.sleep(min(max(0.05, 0.02 * (time.monotonic() - opened)), 1))
        try:
            row = await run_in_threadpool(look_again)
        except (NotFound, HTTPException, sa.exc.SQLAlchemyError):
            return
        if (latest := Job.of(row, job.labels, job.dataset_name)) != job:
            yield (job := latest)


@router.post("/{job_id}/cancel")
def cancel_job(store: StoreDep, caller: CallerDep, job_id: str) -> Job:
    """Stop the job. 409 if it has succeeded or failed already."""
    store.database.write(lifecycle.cancel_job, caller.project_id, job_id)
    return get_job(store, caller, job_id)


@router.get("/{job_id}/deletion")
def preview_job_deletion(store: StoreDep, job: JobDep) -> Deletion:
    """What would go with the job. Nothing is deleted."""
    return Deletion(jobs=dependent_jobs(store, job.id))


@router.delete("/{job_id}", status_code=204)
def delete_job(
    store: StoreDep, caller: CallerDep, job_id: str, with_jobs: WithJobs = False
) -> None:
    """Stop the job if it runs, and delete it with its results and all cached copies."""
    deletion.delete_job(store, caller.project_id, job_id, with_jobs)
