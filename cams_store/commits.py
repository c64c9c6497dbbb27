"""Committing a step's result, which counts only while its lease holds.

Each transaction locks the job's row first, so exactly one of them sees a stage complete.
Those that return a number say how many shards they queued.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cams_core.stages import Stage, total_seconds
from cams_store.blobs import Listing
from cams_store.leases import HELD, Lease, lock_held
from cams_store.lifecycle import SOLO, add_shards, end_job, lock_job, update_job
from cams_store.tables import datasets, jobs, shards
from cams_store.trash import discard, job_prefix


@dataclass(frozen=True)
class Saved:
    """A step's output: a small one in its row, a large one under a key of the blob store."""

    result: bytes | None = None
    blob: str | None = None


_COUNT = (
    jobs.update()
    .where(jobs.c.id == sa.bindparam("j"))
    .values(shards_done=jobs.c.shards_done + sa.bindparam("by", type_=sa.Integer))
    .returning(jobs.c.shards - jobs.c.shards_done, jobs.c.waits_for)
)
_DONE = shards.update().where(HELD).values(state="done", lease=None)


def _mark_done(connection: sa.Connection, lease: Lease, saved: Saved) -> bool:
    return connection.execute(_DONE, lease.values | vars(saved)).rowcount > 0


def _too_late(connection: sa.Connection, lease: Lease) -> int:
    """Blobs of a late attempt go when the job ends. If it has ended already, they go now."""
    job = lock_job(connection, lease.job_id)
    if job is None or job.ended_at is not None:
        discard(connection, job_prefix(lease.job_id), spare=job.folder if job else None)
    return 0


def commit_plan(
    connection: sa.Connection, lease: Lease, stages: Sequence[Stage], count: int
) -> None:
    """`count` is the number of shards in the first stage."""
    if lock_held(connection, lease):
        connection.execute(shards.delete().where(HELD), lease.values)
        update_job(
            connection,
            lease.job_id,
            stages=[{"label": stage.label, "seconds": float(stage.seconds)} for stage in stages],
            estimated_seconds=total_seconds(stages),
            shards=count,
            waits_for="turn",
        )


def commit_shard(connection: sa.Connection, lease: Lease, saved: Saved) -> int:
    # This is the hot path, so one statement both locks the job and counts the shard.
    counted = connection.execute(_COUNT, {"j": lease.job_id, "by": 1}).first()
    if counted is None or not _mark_done(connection, lease, saved):
        connection.execute(_COUNT, {"j": lease.job_id, "by": -1}).all()
        return _too_late(connection, lease)
    remaining, waits_for = counted
    if waits_for:
        update_job(connection, lease.job_id, waits_for=None)
    job = None if remaining else lock_job(connection, lease.job_id)
    return add_shards(connection, job, lease.stage, 0) if job else 0


def commit_merge(connection: sa.Connection, lease: Lease, saved: Saved, count: int) -> int:
    """`count` is the number of shards in the next stage."""
    job = lock_job(connection, lease.job_id)
    if job is None or not _mark_done(connection, lease, saved):
        return _too_late(connection, lease)
    parts = (shards.c.job_id == job.id, shards.c.stage == lease.stage, shards.c.number != SOLO)
    connection.execute(shards.delete().where(*parts))
    stage = lease.stage + 1
    update_job(connection, job.id, stage=stage, shards=count, shards_done=0, waits_for=None)
    return add_shards(connection, job, stage, count)


def commit_folder(
    connection: sa.Connection,
    lease: Lease,
    folder: str,
    files: Listing,
    summary: dict[str, Any] | None = None,
    **conclusion: str,
) -> None:
    """The job has succeeded. A job that read a dataset also gives its `summary`."""
    held = lock_held(connection, lease)
    if held is None:
        _too_late(connection, lease)
        return
    size = sum(entry["size"] for entry in files.values())
    end_job(connection, held[0], "succeeded", folder=folder, files=files, size=size, **conclusion)
    if summary is not None:
        connection.execute(
            datasets.update().where(datasets.c.id == lease.job_id).values(summary=summary)
        )
