"""Projects and their quotas."""

import time
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from cams_store.errors import Conflict, NotFound, StorageQuotaExceeded
from cams_store.records import is_id
from cams_store.settings import Settings
from cams_store.tables import Record, files, jobs, projects

# The project in which the administrator's token works. The first migration creates it.
DEFAULT_PROJECT = "default000"

UNFINISHED = ("queued", "running")


class Quotas(BaseModel):
    """What a project may use."""

    storage_bytes: int = Field(description="Uploads, datasets and results together.")
    queued_jobs: int = Field(description="Unfinished jobs, counting datasets that are being read.")
    requests_per_minute: int = Field(description="Over all of the project's keys.")
    job_seconds: int = Field(description="The largest estimated CPU time of one job.")


class Usage(BaseModel):
    """What a project uses now."""

    storage_bytes: int = Field(description="Uploads, datasets and results together.")
    queued_jobs: int = Field(description="Unfinished jobs, counting datasets that are being read.")


def quotas_of(own: dict[str, int], settings: Settings) -> Quotas:
    """A project's own quotas, completed with the server's."""
    return Quotas(
        **{name: own.get(name, getattr(settings, f"quota_{name}")) for name in Quotas.model_fields}
    )


def usage_of(connection: sa.Connection, project_id: str) -> Usage:
    stored = sum(
        connection.scalar(
            sa.select(sa.func.sum(table.c.size)).where(table.c.project_id == project_id)
        )
        or 0
        for table in (files, jobs)
    )
    unfinished = sa.select(sa.func.count()).where(
        jobs.c.project_id == project_id, jobs.c.state.in_(UNFINISHED)
    )
    return Usage(storage_bytes=stored, queued_jobs=connection.execute(unfinished).scalar_one())


def check_storage(usage: Usage, quotas: Quotas, adding: int) -> None:
    if usage.storage_bytes + adding > quotas.storage_bytes:
        raise StorageQuotaExceeded(
            f"The project stores {usage.storage_bytes:,} of its {quotas.storage_bytes:,} bytes, "
            "which leaves no room for this. Delete datasets, jobs or files, or ask the "
            "administrator to raise the quota storage_bytes."
        )


def find_project(connection: sa.Connection, project_id: str, lock: bool = False) -> Record:
    """With `lock`, the transaction is alone in adding to or deleting from the project.

    Locks are always taken in the order project, job, shard.
    """
    query = projects.select().where(projects.c.id == project_id)
    if lock:
        query = query.with_for_update(key_share=True)
    project = connection.execute(query).first() if is_id(project_id) else None
    if project is None:
        raise NotFound("project")
    return project


def create_project(
    connection: sa.Connection, project_id: str, name: str, quotas: dict[str, int]
) -> Record:
    taken = connection.execute(projects.select().where(projects.c.name == name)).first()
    if taken and taken.id == project_id:
        return taken
    row = {"id": project_id, "created_at": time.time(), "name": name, "quotas": quotas}
    try:
        return connection.execute(projects.insert().values(row).returning(projects)).one()
    except sa.exc.IntegrityError:
        raise Conflict(f"There is a project named {name!r} already.") from None


def change_quotas(connection: sa.Connection, project_id: str, changes: dict[str, Any]) -> Record:
    """A quota of None goes back to the server's."""
    merged = find_project(connection, project_id, lock=True).quotas | changes
    quotas = {name: value for name, value in merged.items() if value is not None}
    update = projects.update().where(projects.c.id == project_id).values(quotas=quotas)
    return connection.execute(update.returning(projects)).one()
