"""What SQLite needs beyond SQL: its journal, room to write on a full disk, and true deletion."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from cams_core.errors import InputError
from cams_store.disks import has_room, is_local

OLDEST = (3, 35)  # The first with RETURNING.
RESERVE_BYTES = 2**24
RESERVE_STEP = 2**18

# A used-up quota, and a full disk under the WAL's index, show as faults of input and output.
_FULL = {"SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC", "SQLITE_IOERR_SHMSIZE"}


def is_full(error: BaseException) -> bool:
    return getattr(getattr(error, "orig", None), "sqlite_errorname", None) in _FULL


class SqliteFile:
    """The file of an SQLite database.

    Deleting is itself a write. So a file beside the database holds some room in reserve, which is
    given up step by step once the disk is full.
    """

    def __init__(self, path: Path, engine: sa.Engine) -> None:
        if sqlite3.sqlite_version_info < OLDEST:
            raise InputError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and the server needs 3.35. "
                "Install with `uv tool install --managed-python`, or set CAMS_DATABASE_URL to "
                "PostgreSQL."
            )
        try:
            if not path.exists():  # Closing it would drop this process's locks on it.
                path.touch(0o600)  # Its journals take the same rights.
        except OSError as error:
            raise InputError(f"The database {path} cannot be made: {error.strerror}.") from None
        self.path = path
        self._engine = engine
        self._reserve = path.with_suffix(".reserve")
        # A WAL needs shared memory, which network file systems do not keep in step.
        self._journal = "WAL" if is_local(path) else "DELETE"
        sa.event.listen(engine, "connect", self._prepare)

    def _prepare(self, connection: Any, _: Any) -> None:
        for pragma in (f"journal_mode={self._journal}", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    def fill_reserve(self) -> None:
        missing = RESERVE_BYTES - self._reserved()
        if missing > 0 and has_room(self.path.parent, missing):
            with self._reserve.open("ab") as file:
                file.write(os.urandom(missing))  # Zeros take no room where files are compressed.

    def make_room(self, tries: int) -> bool:
        """Act on a write's failure for lack of room, after `tries` earlier ones. False gives up."""
        if tries == 0:  # The WAL can be written over, once its pages are in the database.
            with suppress(sa.exc.OperationalError):
                self._checkpoint("RESTART")
            return True
        if reserved := self._reserved():
            os.truncate(self._reserve, max(reserved - RESERVE_STEP * 2 ** (tries - 1), 0))
        return reserved > 0

    def scrub(self) -> bool:
        """Leave no trace of deleted rows in the files. False if that has to wait."""
        # Even with secure_delete, a row that was once moved may leave a copy in its old page.
        rebuilt = has_room(self.path.parent, self.path.stat().st_size)
        if rebuilt:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("VACUUM")
        return self._checkpoint("TRUNCATE") and rebuilt

    def _checkpoint(self, mode: str) -> bool:
        with self._engine.connect() as connection:
            return not connection.exec_driver_sql(f"PRAGMA wal_checkpoint({mode})").one().busy

    def _reserved(self) -> int:
        return self._reserve.stat().st_size if self._reserve.exists() else 0
