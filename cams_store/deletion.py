"""Deleting files, datasets and jobs, with their blobs.

Every process drops its cached copies at its next sweep, when it finds the rows gone.
"""

from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from cams_store.errors import Conflict, StorageUnavailable
from cams_store.projects import find_project
from cams_store.records import find
from cams_store.store import Store
from cams_store.tables import dataset_files, datasets, files, jobs
from cams_store.trash import discard, discard_traces, empty_trash, file_prefix, job_prefix

_UNUSED = ~sa.exists().where(dataset_files.c.file_id == files.c.id)


def delete_file(store: Store, project_id: str, file_id: str) -> None:
    def delete(connection: sa.Connection) -> None:
        find(connection, files, project_id, file_id)
        if not _delete_unused_files(connection, [file_id]):
            raise Conflict("A dataset was read from this file. Delete the dataset instead.")

    _delete(store, project_id, delete)


def delete_job(store: Store, project_id: str, job_id: str, with_jobs: bool) -> None:
    def delete(connection: sa.Connection) -> None:
        find(connection, jobs, project_id, job_id)
        _delete_jobs(connection, job_id, with_jobs)

    _delete(store, project_id, delete)


def delete_dataset(store: Store, project_id: str, dataset_id: str, with_jobs: bool) -> None:
    """Its files go too, unless another dataset was read from them."""

    def delete(connection: sa.Connection) -> None:
        find(connection, datasets, project_id, dataset_id)
        used = sa.select(dataset_files.c.file_id).where(dataset_files.c.dataset_id == dataset_id)
        file_ids = list(connection.scalars(used))
        _delete_jobs(connection, dataset_id, with_jobs)
        connection.execute(datasets.delete().where(datasets.c.id == dataset_id))
        _delete_unused_files(connection, file_ids)

    _delete(store, project_id, delete)


def _delete(store: Store, project_id: str, delete: Callable[[sa.Connection], None]) -> None:
    def locked(connection: sa.Connection) -> None:
        find_project(connection, project_id, lock=True)
        delete(connection)
        discard_traces(connection)

    store.database.write(locked)
    with suppress(StorageUnavailable, sa.exc.OperationalError):  # The reconciler keeps trying.
        store.cache.sweep()
        empty_trash(store)


def _delete_jobs(connection: sa.Connection, job_id: str, with_jobs: bool) -> None:
    """Delete a job and all that read its folder, directly or through another job."""
    doomed: set[str] = set()
    found = {job_id}
    while found != doomed:
        doomed = found
        users = jobs.c.dataset_id.in_(doomed) | jobs.c.source_job_id.in_(doomed)
        found = doomed | set(connection.scalars(sa.select(jobs.c.id).where(users)))
    if (others := sorted(doomed - {job_id})) and not with_jobs:
        raise Conflict(
            f"Jobs depend on it ({len(others)}, such as {others[0]}). "
            "Add with_jobs=true to delete them too."
        )
    connection.execute(jobs.delete().where(jobs.c.id.in_(doomed)))
    for each in doomed:
        discard(connection, job_prefix(each))


def _delete_unused_files(connection: sa.Connection, file_ids: list[str]) -> int:
    delete = files.delete().where(files.c.id.in_(file_ids), _UNUSED).returning(files.c.id)
    deleted = connection.scalars(delete).all()
    for file_id in deleted:
        discard(connection, file_prefix(file_id))
    return len(deleted)
