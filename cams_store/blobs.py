"""Uploads, matrices and results: a folder or an S3 bucket, through obstore."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import IO, TypedDict

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from cams_core.errors import InputError
from cams_store.errors import StorageUnavailable
from cams_store.settings import Settings

TRANSFERS = 8


class Entry(TypedDict):
    size: int
    sha256: str


Listing = dict[str, Entry]
"""The files of a folder, by their path inside it."""


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except (BaseError, OSError) as error:
        raise StorageUnavailable from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _bucket(url: str) -> S3Store:
    try:
        return S3Store.from_url(
            url,
            disable_bulk_delete=True,  # Many stores that speak S3 lack it.
            # Whole steps are tried again later, so a request need not insist.
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
            client_options={"timeout": "1h", "read_timeout": "2m", "allow_http": True},
        )
    except (BaseError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"CAMS_STORAGE_URL or an AWS_ variable is not valid: {reason}") from None


class Blobs:
    """A key is written once and never changed.

    Attributes:
        root: The folder that holds the blobs as plain files, or None for a bucket.
    """

    def __init__(self, settings: Settings) -> None:
        self.root = settings.storage_folder
        self._store: LocalStore | S3Store
        if self.root:
            self._store = LocalStore(self.root)
        else:
            self._store = _bucket(settings.storage_url)

    def put(self, key: str, content: bytes | Path | IO[bytes]) -> None:
        with _reachable():
            self._store.put(key, content)
            if self.root:  # The database is about to say that it exists, even after a power cut.
                with (self.root / key).open("rb+") as file:
                    os.fsync(file.fileno())

    def get(self, key: str) -> bytes:
        with _reachable():
            return bytes(self._store.get(key).bytes())

    def fetch(self, key: str, path: Path, sha256: str) -> None:
        """Copy a blob to `path` and check that it is what was stored."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with _reachable(), path.open("wb") as file:
            file.writelines(self._store.get(key).stream())
        if _digest(path) != sha256:
            raise OSError(f"The blob {key} is damaged.")

    def put_folder(self, prefix: str, folder: Path) -> Listing:
        def put(path: Path) -> tuple[str, Entry]:
            name = path.relative_to(folder).as_posix()
            self.put(f"{prefix}/{name}", path)
            return name, {"size": path.stat().st_size, "sha256": _digest(path)}

        with ThreadPoolExecutor(TRANSFERS) as pool:
            return dict(pool.map(put, sorted(filter(Path.is_file, folder.rglob("*")))))

    def fetch_folder(self, prefix: str, listing: Listing, folder: Path) -> None:
        def fetch(name: str) -> None:
            self.fetch(f"{prefix}/{name}", folder / name, listing[name]["sha256"])

        with ThreadPoolExecutor(TRANSFERS) as pool:
            list(pool.map(fetch, listing))

    def keys(self, prefix: str) -> list[str]:
        with _reachable():
            return [entry["path"] for batch in self._store.list(prefix) for entry in batch]

    def remove(self, prefix: str, spare: str | None = None) -> None:
        """Delete everything under `prefix`, except its subfolder `spare`."""
        if self.root is None:
            doomed = [key for key in self.keys(prefix) if not (spare and key.startswith(spare))]
            with _reachable():
                self._store.delete(doomed)
            return
        # obstore does not list the part files that a killed writer leaves in a folder.
        top = self.root / prefix
        folders = [path for path in top.glob("*/") if path != self.root / spare] if spare else [top]
        for folder in folders:
            try:
                with _reachable():
                    shutil.rmtree(folder)
            except FileNotFoundError:
                continue

    async def check(self) -> None:
        """Raise `StorageUnavailable` unless the store answers."""
        if self.root and not self.root.is_dir():
            raise StorageUnavailable
        try:
            with _reachable():
                await self._store.list("health").collect_async()
        except FileNotFoundError as error:  # There is no such bucket.
            raise StorageUnavailable from error
