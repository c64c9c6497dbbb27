"""Uploaded files."""

import hashlib
import os
from pathlib import PureWindowsPath
from typing import IO

import sqlalchemy as sa

from cams_store.database import Now
from cams_store.errors import StorageQuotaExceeded
from cams_store.projects import check_storage, find_project, quotas_of, usage_of
from cams_store.records import find, new_row
from cams_store.store import Store
from cams_store.tables import Record, files, new_id, trash
from cams_store.trash import file_prefix

ABANDONED_SECONDS = 24 * 3600


def file_key(file_id: str) -> str:
    return f"{file_prefix(file_id)}/content"


def _plain_name(name: str) -> str:
    """The name with any folders that lead down to it, since samples may be named after those.

    Workers save the file under the last part, so that part fits any file system.
    """
    path = PureWindowsPath(name)
    last = path.name.encode()[-200:].decode(errors="ignore")
    if not last.strip(". "):
        return "file"
    folders = () if path.anchor or ".." in path.parts else path.parts[:-1]
    return "/".join([*folders, last])


def store_file(store: Store, project_id: str, name: str, content: IO[bytes]) -> Record:
    content.seek(0)
    sha256 = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
    size = content.seek(0, os.SEEK_END)
    row = new_row(project_id)
    row.update(name=_plain_name(name), size=size, sha256=sha256)
    prefix = file_prefix(row["id"])

    def mark_as_trash(connection: sa.Connection, delay: float) -> None:
        connection.execute(trash.insert().values(id=new_id(), prefix=prefix, due_at=Now() + delay))

    def accept(connection: sa.Connection) -> Record:
        quotas = quotas_of(find_project(connection, project_id, lock=True).quotas, store.settings)
        if not connection.execute(trash.delete().where(trash.c.prefix == prefix)).rowcount:
            return find(connection, files, project_id, row["id"])  # Committed by an earlier try.
        check_storage(usage_of(connection, project_id), quotas, row["size"])
        return connection.execute(files.insert().values(row).returning(files)).one()

    # The blob is trash until its row exists, so that a crash in between leaves nothing behind.
    store.database.run(mark_as_trash, ABANDONED_SECONDS)
    content.seek(0)
    store.blobs.put(file_key(row["id"]), content)
    try:
        return store.database.write(accept)
    except StorageQuotaExceeded:
        store.database.run(mark_as_trash, 0)
        raise
