"""Accepting datasets and jobs. Once one of these functions returns, the work cannot be lost."""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import sqlalchemy as sa

from cams.jobs.kind import Plan
from cams.kinds import KINDS
from cams_core.errors import InputError
from cams_core.stages import total_seconds
from cams_store.errors import Conflict, NotFound, QueueQuotaExceeded, StorageUnavailable
from cams_store.lifecycle import AT_THE_START, start_waiting_jobs
from cams_store.planning import check_cost, make_plan
from cams_store.projects import check_storage, find_project, quotas_of, usage_of
from cams_store.records import find, new_row
from cams_store.store import Store
from cams_store.tables import READ, Record, dataset_files, datasets, files, jobs, labels

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobRequest:
    kind: str
    dataset_id: str | None
    parameters: dict[str, Any]
    labels: dict[str, str] = field(default_factory=dict)
    name: str | None = None


def submit_dataset(
    store: Store,
    project_id: str,
    name: str | None,
    file_ids: dict[str, list[str]],
    options: dict[str, Any],
    idempotency_key: str | None = None,
) -> str:
    """Have a worker read the files, which are listed by role. Returns the dataset's id."""
    row = new_row(project_id)
    parameters = {"files": file_ids, "options": options}

    def insert(connection: sa.Connection, job: dict[str, Any]) -> None:
        used = {file_id for ids in file_ids.values() for file_id in ids}
        names = {file_id: find(connection, files, project_id, file_id).name for file_id in used}
        first = names[file_ids["expression_file"][0]]
        connection.execute(datasets.insert().values(**row, name=name or first))
        links = [{"dataset_id": row["id"], "file_id": file_id} for file_id in used]
        connection.execute(dataset_files.insert(), links)
        connection.execute(jobs.insert().values(**job, dataset_id=row["id"]))

    job = row | {"kind": READ, "parameters": parameters}
    return _accept(store, job | _identity(idempotency_key, [name, parameters]), insert)


def submit_pool(
    store: Store,
    project_id: str,
    name: str | None,
    dataset_ids: list[str],
    idempotency_key: str | None = None,
) -> str:
    """Have a worker pool these datasets, each as a study. Returns the new dataset's id."""
    if len(set(dataset_ids)) < len(dataset_ids):
        raise InputError("A dataset can be pooled only once.")
    row = new_row(project_id)
    parameters = {"files": {}, "options": {}, "datasets": dataset_ids}

    def insert(connection: sa.Connection, job: dict[str, Any]) -> None:
        names = [find(connection, datasets, project_id, one).name for one in dataset_ids]
        states = connection.scalars(sa.select(jobs.c.state).where(jobs.c.id.in_(dataset_ids)))
        if set(states) != {"succeeded"}:
            raise Conflict("A dataset is not ready: it is being read, or could not be read.")
        connection.execute(datasets.insert().values(**row, name=name or " + ".join(names)[:200]))
        connection.execute(jobs.insert().values(**job, dataset_id=row["id"]))

    job = row | {"kind": READ, "parameters": parameters}
    return _accept(store, job | _identity(idempotency_key, [name, parameters]), insert)


def submit_job(
    store: Store, project_id: str, request: JobRequest, idempotency_key: str | None = None
) -> str:
    """Check the job as far as its dataset allows yet, and queue it. Returns its id."""
    # Stored digests know no name, and must go on matching a request without one.
    asked = {key: value for key, value in asdict(request).items() if value or key != "name"}
    job = new_row(project_id) | _identity(idempotency_key, asked) | {"name": request.name}
    if earlier := store.database.run(_earlier, job):
        return earlier
    plan = checked_plan(store, project_id, request)
    seconds = total_seconds(plan.stages) if plan else None
    if seconds is not None:
        own = store.database.run(find_project, project_id).quotas
        check_cost(seconds, quotas_of(own, store.settings))

    def insert(connection: sa.Connection, job: dict[str, Any]) -> None:
        reading, source = _inputs(connection, project_id, request)
        inputs = {"dataset_id": reading.id, "source_job_id": source.id if source else None}
        connection.execute(jobs.insert().values(**job, **inputs, estimated_seconds=seconds))
        for name, value in request.labels.items():
            connection.execute(labels.insert().values(job_id=job["id"], name=name, value=value))

    return _accept(store, job | {"kind": request.kind, "parameters": request.parameters}, insert)


def checked_plan(store: Store, project_id: str, request: JobRequest) -> Plan[Any] | None:
    """The job's plan, or None while its dataset is being read."""
    reading, source = store.database.run(_inputs, project_id, request)
    if reading.state == "failed":
        raise InputError(f"The dataset could not be read. {reading.error}")
    if reading.state != "succeeded":
        return None
    return make_plan(store, request.kind, request.parameters, reading.id, source)


def _inputs(
    connection: sa.Connection, project_id: str, request: JobRequest
) -> tuple[Record, Record | None]:
    """The job that reads the request's dataset, and the one that the request builds on."""
    follows, source = KINDS[request.kind].follows, None
    if follows and (job_id := follows.job_id(request.parameters)) is not None:
        needed = follows.kind.title.lower()
        try:
            source = find(connection, jobs, project_id, job_id)
        except NotFound:
            raise NotFound(needed) from None
        if source.kind != follows.kind.name:
            raise InputError(f"The job {source.id} is not a {needed}.")
        if source.state != "succeeded":
            raise Conflict(f"The {needed} {source.id} has not succeeded: it is {source.state}.")
    dataset_id = request.dataset_id or (source.dataset_id if source else None)
    if dataset_id is None:
        raise InputError("dataset_id is required.")
    find(connection, datasets, project_id, dataset_id)
    return connection.execute(jobs.select().where(jobs.c.id == dataset_id)).one(), source


def _identity(idempotency_key: str | None, request: Any) -> dict[str, Any]:
    digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
    return {"idempotency_key": idempotency_key, "request_digest": digest}


def _earlier(connection: sa.Connection, job: dict[str, Any]) -> str | None:
    """The id under which this very request was accepted before."""
    key = job["idempotency_key"]
    same = jobs.c.idempotency_key == key if key else jobs.c.id == job["id"]
    query = sa.select(jobs.c.id, jobs.c.request_digest)
    earlier = connection.execute(query.where(jobs.c.project_id == job["project_id"], same)).first()
    if earlier and earlier.request_digest != job["request_digest"]:
        raise InputError("This Idempotency-Key was used before, with a different request.")
    return earlier.id if earlier else None


def _accept(
    store: Store, job: dict[str, Any], insert: Callable[[sa.Connection, dict[str, Any]], None]
) -> str:
    project_id = job["project_id"]

    def accept(connection: sa.Connection) -> str:
        quotas = quotas_of(find_project(connection, project_id, lock=True).quotas, store.settings)
        if earlier := _earlier(connection, job):
            return earlier
        usage = usage_of(connection, project_id)
        check_storage(usage, quotas, 1)
        if usage.queued_jobs >= quotas.queued_jobs:
            raise QueueQuotaExceeded(
                f"The project has {usage.queued_jobs} unfinished jobs, and its quota queued_jobs "
                f"is {quotas.queued_jobs}. Wait for one to end, or cancel one."
            )
        insert(connection, job | AT_THE_START | {"size": 0})
        return job["id"]

    store.check_room()
    job_id = store.database.write(accept)
    log.info("job accepted", extra={"job_id": job_id, "kind": job["kind"], "project": project_id})
    with suppress(sa.exc.SQLAlchemyError, StorageUnavailable):  # The reconciler would start it.
        start_waiting_jobs(store, project_id)
    return job_id
