"""Backups. A backup is a data folder (cams.db and blobs/), so `cams serve` can open it as it is."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from cams_core.errors import InputError
from cams_store.blobs import Listing
from cams_store.lifecycle import AT_THE_START
from cams_store.projects import UNFINISHED
from cams_store.schema import migrate
from cams_store.settings import Settings
from cams_store.store import Store
from cams_store.tables import Record, files, jobs, metadata, projects
from cams_store.uploads import file_key

# Unfinished jobs start anew after a restore, and give the same results.
_LEFT_OUT = {"request_buckets", "sessions", "shards", "tokens", "trash"}
_COPIED = [table for table in metadata.sorted_tables if table.name not in _LEFT_OUT]


def _folder_store(data_dir: Path, blobs: Path) -> Store:
    return Store(
        Settings(data_dir=data_dir, database_url="", broker_url="", storage_url=str(blobs))
    )


def back_up(store: Store, folder: Path) -> None:
    """Copy one moment of a running installation into the new `folder`."""
    if folder.exists():
        raise InputError(f"{folder} exists already. Name a new folder for the backup.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=folder.parent) as scratch:
        unfinished = Path(scratch, "backup")
        with _folder_store(unfinished, unfinished / "blobs") as backup:
            _copy(store, backup)
        unfinished.rename(folder)


def restore(folder: Path, store: Store) -> None:
    """Fill an empty installation, of this release or a later one, from a backup."""
    if not (folder / "cams.db").is_file():
        raise InputError(f"{folder} is not a backup: it has no cams.db.")
    with TemporaryDirectory(dir=store.settings.data_dir) as scratch:
        for part in folder.glob("cams.db*"):  # Migrations must not change the backup itself.
            shutil.copy(part, scratch)
        with _folder_store(Path(scratch), folder / "blobs") as backup:
            migrate(backup.database)
            _copy(backup, store)


def _copy(source: Store, target: Store) -> None:
    migrate(target.database)
    if sum(map(len, target.database.run(_snapshot).values())) > 1:  # The default project is there.
        raise InputError("The installation is not empty. Restore into a new database.")
    tables = source.database.run(_snapshot)

    blobs: Listing = {file_key(file.id): file._asdict() for file in tables[files]}  # type: ignore[misc]
    for job in tables[jobs]:
        blobs |= {f"{job.folder}/{name}": entry for name, entry in (job.files or {}).items()}
    with TemporaryDirectory(dir=target.settings.data_dir) as scratch:
        for key, entry in blobs.items():
            try:
                source.blobs.fetch(key, Path(scratch, "blob"), entry["sha256"])
            except OSError as error:
                raise InputError(
                    f"The blob {key} is missing or damaged, so nothing was copied. If its job or "
                    "dataset was deleted just now, try again."
                ) from error
            target.blobs.put(key, Path(scratch, "blob"))

    def insert(connection: sa.Connection) -> None:
        connection.execute(projects.delete())
        for table, rows in tables.items():
            if table is jobs:  # A search goes in before the jobs that build on it.
                rows = sorted(rows, key=lambda job: job.source_job_id is not None)
            if rows:
                connection.execute(table.insert(), [row._asdict() for row in rows])
        connection.execute(jobs.update().where(jobs.c.state.in_(UNFINISHED)).values(AT_THE_START))

    target.database.write(insert)


def _snapshot(connection: sa.Connection) -> dict[sa.Table, list[Record]]:
    sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
    try:
        return {table: list(connection.execute(table.select())) for table in _COPIED}
    finally:
        connection.exec_driver_sql("ROLLBACK")
