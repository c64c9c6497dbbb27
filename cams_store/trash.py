"""Blobs are deleted through a table, so that a crash or an outage only delays it."""

import sqlalchemy as sa

from cams_store.database import Now
from cams_store.store import Store
from cams_store.tables import new_id, trash

# A worker that lost its lease may still be writing, so each prefix is cleared once more.
SECOND_PASS_SECONDS = 3600


def job_prefix(job_id: str) -> str:
    return f"jobs/{job_id}"


def file_prefix(file_id: str) -> str:
    return f"files/{file_id}"


def discard(connection: sa.Connection, prefix: str, spare: str | None = None) -> None:
    """Have the blobs under `prefix` deleted after the commit, except the subfolder `spare`."""
    for delay in (0, SECOND_PASS_SECONDS):
        connection.execute(
            trash.insert().values(id=new_id(), prefix=prefix, spare=spare, due_at=Now() + delay)
        )


def empty_trash(store: Store) -> None:
    for row in store.database.rows(trash.select().where(trash.c.due_at <= Now())):
        store.blobs.remove(row.prefix, row.spare)
        store.database.execute(trash.delete().where(trash.c.id == row.id))
