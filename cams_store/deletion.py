"""Deleting files, datasets and jobs, with their blobs.

Every process drops its cached copies at its next sweep, when it finds the rows gone.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

import sqlalchemy as sa

from cams_store.errors import Conflict, StorageUnavailable
from cams_store.projects import find_project
from cams_store.records import find
from cams_store.store import Store
from cams_store.tables import READ, Record, dataset_files, datasets, files, jobs
from cams_store.trash import discard, discard_traces, empty_trash, file_prefix, job_prefix

_USED = sa.exists().where(dataset_files.c.file_id == files.c.id)
UNUSED = ~_USED


def dependents(connection: sa.Connection, job_id: str) -> list[str]:
    """The jobs that read the folder of this job or dataset, directly or through another job."""
    known: set[str] = set()
    found = {job_id}
    while found != known:
        known = found
        users = jobs.c.dataset_id.in_(known) | jobs.c.source_job_id.in_(known)
        found = known | set(connection.scalars(sa.select(jobs.c.id).where(users)))
    return sorted(found - {job_id})


def own_files(connection: sa.Connection, dataset_id: str) -> Sequence[Record]:
    """The uploads that no other dataset was read from."""
    shared = _USED.where(dataset_files.c.dataset_id != dataset_id)
    own = files.select().where(files.c.id.in_(_file_ids(dataset_id)), ~shared)
    return connection.execute(own.order_by(files.c.name)).all()


def keepers(connection: sa.Connection, project_id: str, dataset_id: str) -> Sequence[Record]:
    """The other datasets that were read from one of its uploads, or that pool a copy of it."""
    readings = sa.select(jobs.c.id, jobs.c.parameters)
    readings = readings.where(jobs.c.project_id == project_id, jobs.c.kind == READ)
    holding = {dataset_id}
    for reading in connection.execute(readings.order_by(jobs.c.created_at)):  # Pools of pools too.
        if holding.intersection(reading.parameters.get("datasets", ())):
            holding.add(reading.id)
    sharing = dataset_files.select().where(dataset_files.c.file_id.in_(_file_ids(dataset_id)))
    holding.update(link.dataset_id for link in connection.execute(sharing))
    query = sa.select(datasets.c.id, datasets.c.name).order_by(datasets.c.created_at)
    return connection.execute(query.where(datasets.c.id.in_(holding - {dataset_id}))).all()


def _file_ids(dataset_id: str) -> sa.Select[str]:
    return sa.select(dataset_files.c.file_id).where(dataset_files.c.dataset_id == dataset_id)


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
        file_ids = list(connection.scalars(_file_ids(dataset_id)))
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
    if (others := dependents(connection, job_id)) and not with_jobs:
        raise Conflict(
            f"Jobs depend on it ({len(others)}, such as {others[0]}). "
            "Add with_jobs=true to delete them too."
        )
    doomed = [job_id, *others]
    connection.execute(jobs.delete().where(jobs.c.id.in_(doomed)))
    for each in doomed:
        discard(connection, job_prefix(each))


def _delete_unused_files(connection: sa.Connection, file_ids: list[str]) -> int:
    delete = files.delete().where(files.c.id.in_(file_ids), UNUSED).returning(files.c.id)
    deleted = connection.scalars(delete).all()
    for file_id in deleted:
        discard(connection, file_prefix(file_id))
    return len(deleted)
