"""The life of a job.

    queued     waits for its dataset, is planned by a worker, then waits for its turn
    running    stage after stage: the stage's shards, then its merge; at last, its files are written
    succeeded, failed or cancelled

Planning, merging and writing are rows of `shards` too, with the number SOLO. Every function here
that takes a job expects its row to be locked.
"""

import json
import logging
import time
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from cams_core.version import __version__
from cams_store.database import Now
from cams_store.errors import Conflict
from cams_store.projects import UNFINISHED, find_project
from cams_store.records import find
from cams_store.store import Store
from cams_store.tables import READ, Record, jobs, labels, new_id, outbox, shards, webhooks
from cams_store.trash import discard, job_prefix

log = logging.getLogger(__name__)

PLANNING = -1  # The stage in which a job is planned, or a dataset read.
SOLO = -1

# Workers hold the prepared matrix of each job that they serve, so a project's jobs take turns.
# Only jobs of a like size count against each other, so small and large ones never block each other.
RUNNING_JOBS = 3
LIKE_SIZE = 10

AT_THE_START: dict[str, Any] = {
    "version": __version__,
    "state": "queued",
    "waits_for": "dataset",
    "stages": [],
    "stage": PLANNING,
    "shards": 0,
    "shards_done": 0,
}


def lock_job(connection: sa.Connection, job_id: str) -> Record | None:
    query = jobs.select().where(jobs.c.id == job_id).with_for_update(key_share=True)
    return connection.execute(query).first()


def update_job(connection: sa.Connection, job_id: str, **values: Any) -> None:
    connection.execute(jobs.update().where(jobs.c.id == job_id).values(values))


def head_of_line(connection: sa.Connection, version: str) -> float:
    """A turn just before that of the shard which is next."""
    ready = (shards.c.state == "ready", shards.c.version == version)
    return (connection.scalar(sa.select(sa.func.min(shards.c.turn)).where(*ready)) or 0) - 1e-6


def add_shards(connection: sa.Connection, job: Record, stage: int, count: int) -> int:
    """Queue the stage's shards or, with a count of 0, its SOLO step. Returns how many were queued.

    This is start-time fair queuing. Shards are claimed in the order of `turn`. A stage starts at
    the head of the line, and its shards follow each other at the distance of their CPU time, so
    jobs share the workers evenly. A project's running jobs divide one such share among them.
    """
    first = head_of_line(connection, job.version)
    spacing = 0.0
    if count:
        running = sa.select(sa.func.count()).where(
            jobs.c.project_id == job.project_id, jobs.c.state == "running"
        )
        seconds = max(job.stages[stage]["seconds"] / count, 0.01)
        spacing = seconds * max(connection.execute(running).scalar_one(), 1)
    row = {"job_id": job.id, "stage": stage, "version": job.version, "state": "ready"}
    rows = [
        row | {"number": number, "turn": first + place * spacing, "failures": 0}
        for place, number in enumerate(range(count) or [SOLO])
    ]
    # With RETURNING, SQLAlchemy sends a thousand rows in each statement rather than one.
    connection.execute(shards.insert().returning(shards.c.number), rows).all()
    return len(rows)


def end_job(connection: sa.Connection, job: Record, state: str, **outcome: Any) -> None:
    """End an unfinished job, drop its intermediate results, and tell the project's webhooks."""
    update_job(connection, job.id, state=state, waits_for=None, ended_at=time.time(), **outcome)
    connection.execute(shards.delete().where(shards.c.job_id == job.id))
    discard(connection, job_prefix(job.id), spare=outcome.get("folder"))
    log.info("job ended", extra={"job_id": job.id, "kind": job.kind, "state": state})
    if job.kind == READ:
        return
    named = sa.select(labels.c.name, labels.c.value).where(labels.c.job_id == job.id)
    event = {
        "type": f"job.{state}",
        "timestamp": datetime.now(UTC).isoformat(),
        "data": {
            "id": job.id,
            "kind": job.kind,
            "dataset_id": job.dataset_id,
            "state": state,
            "verdict": outcome.get("verdict"),
            "labels": {label.name: label.value for label in connection.execute(named)},
        },
    }
    listening = webhooks.select().where(
        webhooks.c.project_id == job.project_id, webhooks.c.disabled_at.is_(None)
    )
    for webhook in connection.execute(listening.with_for_update(read=True, key_share=True)).all():
        message = {"id": f"msg_{new_id()}", "webhook_id": webhook.id, "body": json.dumps(event)}
        connection.execute(outbox.insert().values(**message, attempts=0, due_at=Now()))


def cancel_job(connection: sa.Connection, project_id: str, job_id: str) -> None:
    """Workers see it at their next heartbeat, since the job's shards are gone."""
    find(connection, jobs, project_id, job_id)
    job = lock_job(connection, job_id)
    if job is None or job.state == "cancelled":
        return
    if job.state not in UNFINISHED:
        raise Conflict(f"The job has {job.state} already.")
    end_job(connection, job, "cancelled")


def restart_jobs(connection: sa.Connection) -> int:
    """Start the unfinished jobs of other releases anew, as jobs of this one."""
    foreign = (jobs.c.state.in_(UNFINISHED), jobs.c.version != __version__)
    update = jobs.update().where(*foreign).values(AT_THE_START).returning(jobs.c.id)
    job_ids = connection.scalars(update).all()
    connection.execute(shards.delete().where(shards.c.job_id.in_(job_ids)))
    return len(job_ids)


_WAITS = (jobs.c.state == "queued", jobs.c.waits_for.in_(["dataset", "turn"]))


def start_waiting_jobs(store: Store, project_id: str | None = None) -> None:
    """Move on each job whose wait is over. Safe to call at any time, from any process."""
    waiting = sa.select(jobs.c.project_id).where(*_WAITS).distinct()
    if project_id:
        waiting = waiting.where(jobs.c.project_id == project_id)
    for row in store.database.rows(waiting):
        store.broker.wake(store.database.write(_start_waiting_jobs, row.project_id))


def _start_waiting_jobs(connection: sa.Connection, project_id: str) -> int:
    find_project(connection, project_id, lock=True)
    own = jobs.c.project_id == project_id
    sizes = sa.select(jobs.c.estimated_seconds).where(own, jobs.c.state == "running")
    running = list(connection.scalars(sizes))
    queued = 0
    waiting = jobs.select().where(own, *_WAITS).order_by(jobs.c.created_at)
    for job in connection.execute(waiting.with_for_update(key_share=True)).all():
        if job.waits_for == "dataset":
            queued += _plan_when_read(connection, job)
        elif sum(_alike(size, job.estimated_seconds) for size in running) < RUNNING_JOBS:
            running.append(job.estimated_seconds)
            update_job(
                connection, job.id, state="running", waits_for=None, stage=0, started_at=time.time()
            )
            queued += add_shards(connection, job, 0, job.shards)
    return queued


def _alike(*seconds: float) -> bool:
    return max(seconds) <= LIKE_SIZE * min(seconds)


def _plan_when_read(connection: sa.Connection, job: Record) -> int:
    query = sa.select(jobs.c.state, jobs.c.error).where(jobs.c.id == job.dataset_id)
    reading = connection.execute(query).one()
    if job.kind == READ or reading.state == "succeeded":
        update_job(connection, job.id, waits_for=None)
        return add_shards(connection, job, PLANNING, 0)
    if reading.state == "failed":
        end_job(connection, job, "failed", error=reading.error)
    return 0
