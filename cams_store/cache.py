"""This machine's copies of datasets and results, on disk and in memory."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa
from filelock import FileLock

from cams.reading.dataset import Dataset
from cams_core.errors import InputError
from cams_store.blobs import Blobs, Listing
from cams_store.database import Database
from cams_store.errors import NotFound
from cams_store.recent import Recent
from cams_store.tables import Record, jobs, new_id

MEMORY_BYTES = 768 * 2**20
MAP_BYTES = MEMORY_BYTES // 400  # What a memory map weighs, as each holds a file descriptor.
UNUSED_SECONDS = 24 * 3600

_EXISTING = sa.select(jobs.c.id).where(jobs.c.id.in_(sa.bindparam("ids", expanding=True)))


def _weigh(dataset: Dataset) -> int:
    return 200 * len(dataset.gene_ids) + MAP_BYTES


class Cache:
    """Everything in it lies under the id of its job or dataset, so that deleting that finds it.

    Attributes:
        memory: What was loaded or computed from the folders, weighed in bytes.
    """

    def __init__(self, root: Path, database: Database, blobs: Blobs, memory: int) -> None:
        self._root = root
        self._database = database
        self._blobs = blobs
        self.memory = Recent(memory)
        root.mkdir(exist_ok=True, mode=0o700)

    def folder(self, job_id: str, prefix: str) -> Path:
        """A succeeded job's files, to be read only. `prefix` is the `folder` of its row."""
        if self._blobs.root:
            return self._blobs.root / prefix
        folder = self._root / job_id / prefix.rpartition("/")[2]
        if not folder.is_dir():
            with (
                self.loading(job_id, "result"),
                self.scratch(job_id) as scratch,
                FileLock(folder.with_name("fetching.lock")),
            ):
                if not folder.is_dir():
                    self._blobs.fetch_folder(prefix, self.listing(job_id), scratch)
                    scratch.rename(folder)
        with suppress(FileNotFoundError):  # It was deleted just now, as its reader will find.
            os.utime(folder.parent)
        return folder

    def dataset_folder(self, dataset_id: str) -> Path:
        prefix = self.memory.get(dataset_id, "prefix", lambda: self._row(dataset_id).folder, len)
        return self.folder(dataset_id, prefix)

    def dataset(self, dataset_id: str) -> Dataset:
        """A ready dataset, with its matrix memory-mapped."""
        folder = self.dataset_folder(dataset_id)

        def load() -> Dataset:
            with self.loading(dataset_id, "dataset"):
                return Dataset.load(folder)

        return self.memory.get(dataset_id, "dataset", load, _weigh)

    @contextmanager
    def loading(self, job_id: str, noun: str) -> Iterator[None]:
        """Load a job's files whole, or raise NotFound(noun). Its row goes before any file does."""
        try:
            yield
        except InputError as error:  # Its message names a path, and the caller is not at fault.
            raise OSError("A stored folder is damaged.") from error
        finally:
            self.check_exists(job_id, noun)

    def check_exists(self, job_id: str, noun: str) -> None:
        if not self._database.rows(_EXISTING, ids=[job_id]):
            raise NotFound(noun) from None

    def listing(self, job_id: str) -> Listing:
        """The files that a succeeded job's folder must have."""
        return self._row(job_id).files

    def _row(self, job_id: str) -> Record:
        for row in self._database.rows(jobs.select().where(jobs.c.id == job_id)):
            if row.folder:
                return row
        raise NotFound("result")

    @contextmanager
    def scratch(self, job_id: str) -> Iterator[Path]:
        """An empty folder for a job's work. What a killed process leaves goes with the job."""
        (self._root / job_id).mkdir(exist_ok=True, parents=True)
        with TemporaryDirectory(dir=self._root / job_id, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def sweep(self) -> None:
        """Drop the copies of what was deleted, and those that nobody has used for a day."""
        on_disk = {path.name for path in self._root.iterdir()}
        held = on_disk | self.memory.job_ids()
        alive = {row.id for row in self._database.rows(_EXISTING, ids=list(held))}
        gone = held - alive
        for job_id in on_disk & alive:
            with suppress(FileNotFoundError):  # Other processes sweep the same folder.
                if (self._root / job_id).stat().st_mtime < time.time() - UNUSED_SECONDS:
                    gone.add(job_id)
        self.memory.forget(gone)
        for job_id in gone & on_disk:
            # Renamed first, so that no reader ever finds half of a folder.
            doomed = self._root / f"removed-{new_id()}"
            with suppress(FileNotFoundError):
                (self._root / job_id).rename(doomed)
            shutil.rmtree(doomed, ignore_errors=True)
