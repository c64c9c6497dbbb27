"""Taking a shard, keeping it, and giving it back unfinished."""

import logging
import secrets
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cams_core.version import __version__
from cams_store.database import Now
from cams_store.lifecycle import PLANNING, SOLO, end_job, head_of_line, lock_job, update_job
from cams_store.store import Store
from cams_store.tables import READ, Record, shards

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lease:
    """The right to commit one shard's result. `token` is new for each attempt."""

    job_id: str
    stage: int
    number: int
    token: str

    @property
    def place(self) -> dict[str, Any]:
        """What a log says about it."""
        return {"job_id": self.job_id, "stage": self.stage, "shard": self.number}

    @property
    def values(self) -> dict[str, Any]:
        """The values of HELD."""
        return {"j": self.job_id, "s": self.stage, "n": self.number, "t": self.token}


HELD = sa.and_(
    shards.c.job_id == sa.bindparam("j"),
    shards.c.stage == sa.bindparam("s"),
    shards.c.number == sa.bindparam("n"),
    shards.c.lease == sa.bindparam("t"),
)
_KEY = (shards.c.job_id, shards.c.stage, shards.c.number)
_LEASE_END = Now() + sa.bindparam("seconds", type_=sa.Double)


def _claim_statement(suspects: bool) -> sa.Executable:
    line = shards.alias("line")
    ready = line.c.state == "ready"
    first = (
        sa.select(line.c.job_id, line.c.stage, line.c.number)
        .where(ready, line.c.version == __version__, *[line.c.failures > 1] * suspects)
        .order_by(line.c.turn)
        .limit(sa.literal_column("1"))
        .with_for_update(skip_locked=True)
    )
    return (
        shards.update()
        .where(sa.tuple_(*_KEY) == first.scalar_subquery())
        .values(state="running", lease=sa.bindparam("token"), due_at=_LEASE_END)
        .returning(*_KEY, shards.c.lease)
    )


_CLAIM = {suspects: _claim_statement(suspects) for suspects in (False, True)}
_RENEW = shards.update().where(HELD).values(due_at=_LEASE_END)


def claim(store: Store, suspects: bool = False) -> Lease | None:
    """Take the next shard of this release; with `suspects`, one that failed more than once."""
    values = {"token": secrets.token_hex(6), "seconds": store.settings.lease_seconds}
    rows = store.database.rows(_CLAIM[suspects], **values)
    return Lease(*rows[0]) if rows else None


def renew(store: Store, lease: Lease) -> bool:
    """The heartbeat. False once the job has ended or the shard has gone to another worker."""
    return store.database.execute(_RENEW, **lease.values, seconds=store.settings.lease_seconds) > 0


def lock_held(connection: sa.Connection, lease: Lease) -> tuple[Record, Record] | None:
    """The locked rows of the job and the shard, if the lease still holds."""
    job = lock_job(connection, lease.job_id)
    query = sa.select(shards.c.failures, (shards.c.due_at <= Now()).label("expired")).where(HELD)
    shard = connection.execute(query.with_for_update(), lease.values).first()
    return (job, shard) if job and shard else None


def _requeue(connection: sa.Connection, job: Record, lease: Lease, **values: Any) -> None:
    values = {"state": "ready", "turn": head_of_line(connection, job.version)} | values
    connection.execute(shards.update().where(HELD).values(lease=None, **values), lease.values)


def hand_back(connection: sa.Connection, lease: Lease) -> None:
    """The worker is leaving. That is no fault of the shard."""
    if held := lock_held(connection, lease):
        _requeue(connection, held[0], lease)


def await_storage(connection: sa.Connection, lease: Lease, seconds: float) -> None:
    """Hold all of the job's shards back for a while. A full store never fails a job."""
    if held := lock_held(connection, lease):
        _requeue(connection, held[0], lease)
        ready = shards.update().where(shards.c.job_id == lease.job_id, shards.c.state == "ready")
        connection.execute(ready.values(state="delayed", due_at=Now() + seconds))
        update_job(connection, lease.job_id, waits_for="storage")


def refuse(connection: sa.Connection, lease: Lease, reason: str) -> None:
    """Fail the job at once, since its input is at fault."""
    if held := lock_held(connection, lease):
        text = reason.encode(errors="backslashreplace").decode().replace("\0", "\\0")
        end_job(connection, held[0], "failed", error=text)


def count_failure(
    connection: sa.Connection, lease: Lease, cause: str, attempts: int, if_expired: bool = False
) -> None:
    """Queue the shard again or, after its last attempt, fail its job."""
    held = lock_held(connection, lease)
    if held is None or (if_expired and not held[1].expired):
        return
    job, shard = held
    log.warning("attempt failed", extra=lease.place | {"attempt": shard.failures + 1})
    if shard.failures + 1 < attempts:
        _requeue(connection, job, lease, failures=shard.failures + 1)
    else:
        error = f"{_describe(job, lease)} failed {attempts} times. The last time, {cause}."
        end_job(connection, job, "failed", error=error)


def _describe(job: Record, lease: Lease) -> str:
    if lease.stage == PLANNING:
        return "Reading the files" if job.kind == READ else "Planning the job"
    if lease.stage == len(job.stages):
        return "Writing the results"
    step = "The merge" if lease.number == SOLO else f"Shard {lease.number}"
    return f"{step} of the stage '{job.stages[lease.stage]['label']}'"


def expire_leases(store: Store, everything: bool = False) -> None:
    """Take shards back from silent workers or, with `everything`, from all of them."""
    running = sa.select(*_KEY, shards.c.lease).where(shards.c.state == "running")
    cause = "its worker died or stopped answering, most often for lack of memory"
    for row in store.database.rows(running if everything else running.where(_DUE)):
        store.database.write(
            count_failure, Lease(*row), cause, store.settings.attempts, if_expired=not everything
        )


def end_delays(store: Store) -> None:
    delayed = sa.select(shards.c.job_id).where(shards.c.state == "delayed", _DUE).distinct()

    def resume(connection: sa.Connection, job_id: str) -> None:
        if job := lock_job(connection, job_id):
            own = (shards.c.job_id == job_id, shards.c.state == "delayed")
            first = connection.scalar(sa.select(sa.func.min(shards.c.turn)).where(*own)) or 0.0
            turn = shards.c.turn + (head_of_line(connection, job.version) - first)
            connection.execute(shards.update().where(*own).values(state="ready", turn=turn))

    for row in store.database.rows(delayed):
        store.database.write(resume, row.job_id)


_DUE = shards.c.due_at <= Now()
