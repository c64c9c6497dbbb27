"""Data is erased through a table, so that a crash or an outage only delays it."""

import sqlalchemy as sa

from cams_store.database import Now
from cams_store.errors import StorageUnavailable
from cams_store.store import Store
from cams_store.tables import new_id, trash

# A worker that lost its lease may still be writing, so each prefix is cleared once more.
SECOND_PASS_SECONDS = 3600


# This stands in place of a prefix for the traces that deleted rows leave in SQLite's files.
TRACES = "traces"

DUE = trash.c.due_at <= Now()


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


def discard_traces(connection: sa.Connection) -> None:
    """Have what this transaction deletes scrubbed from SQLite's files after the commit."""
    if connection.dialect.name == "sqlite":
        connection.execute(trash.insert().values(id=new_id(), prefix=TRACES, due_at=Now()))


def empty_trash(store: Store) -> None:
    """What cannot be erased stays due, and goes to the back of the line."""
    database = store.database
    due = database.rows(trash.select().where(DUE).order_by(trash.c.due_at))
    try:
        for row in (row for row in due if row.prefix != TRACES):
            this = trash.c.id == row.id
            try:
                store.blobs.remove(row.prefix, row.spare)
            except StorageUnavailable:
                database.execute(trash.update().where(this).values(due_at=Now()))
                raise
            database.execute(trash.delete().where(this))
    finally:  # This comes last, since on a full disk it needs the room that the blobs took.
        traces = [row.id for row in due if row.prefix == TRACES]
        if traces and database.sqlite and database.sqlite.scrub():
            database.execute(trash.delete().where(trash.c.id.in_(traces)))
