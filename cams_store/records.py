"""Finding rows on behalf of a project, which never sees another's."""

import re
import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from cams_store.errors import NotFound
from cams_store.tables import ID_PATTERN, READ, Record, jobs, new_id


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


def new_row(project_id: str) -> dict[str, Any]:
    """The columns that everything in a project has."""
    return {"id": new_id(), "project_id": project_id, "created_at": time.time()}


def insert_once(connection: sa.Connection, table: sa.Table, row: dict[str, Any]) -> Record:
    """Insert `row`, unless an earlier try of the same transaction committed it unseen."""
    found = connection.execute(table.select().where(table.c.id == row["id"])).first()
    return found or connection.execute(table.insert().values(row).returning(table)).one()


def insert_if_new(connection: sa.Connection, table: sa.Table, **row: Any) -> None:
    """Insert `row`, unless its key is taken, even by a transaction that runs meanwhile."""
    dialect: Any = sqlite if connection.dialect.name == "sqlite" else postgresql
    connection.execute(dialect.insert(table).values(row).on_conflict_do_nothing())


def find(connection: sa.Connection, table: sa.Table, project_id: str, id: str) -> Record:
    """The project's row with this id. Among jobs, those that read datasets do not count."""
    query = table.select().where(table.c.id == id, table.c.project_id == project_id)
    if table is jobs:
        query = query.where(jobs.c.kind != READ)
    row = connection.execute(query).first() if is_id(id) else None
    if row is None:
        raise NotFound(table.name.removesuffix("s"))
    return row


def rename(connection: sa.Connection, table: sa.Table, id: str, name: str | None) -> None:
    """The caller has found the row in its project."""
    connection.execute(table.update().where(table.c.id == id).values(name=name))
