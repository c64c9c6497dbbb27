from tempfile import TemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from cams.reading.limits import MAX_FILE_BYTES
from cams_api.access import CallerDep, StoreDep
from cams_api.fields import Id, Name, Time, View
from cams_api.paging import Page, PagingDep
from cams_core.errors import InputError
from cams_store import deletion
from cams_store.projects import check_storage, quotas_of, usage_of
from cams_store.records import find
from cams_store.tables import files
from cams_store.uploads import store_file

router = APIRouter(prefix="/files", tags=["files"])

_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class File(View):
    """An upload."""

    id: Id
    name: str = Field(
        description="Its name, with any relative folders.", examples=["expression.tsv.gz"]
    )
    size: int = Field(description="Bytes.", examples=[4194304])
    sha256: str = Field(description="The digest of its content.")
    created_at: Time


@router.post(
    "",
    status_code=201,
    max_body_size=MAX_FILE_BYTES,
    openapi_extra={"requestBody": {"required": True, "content": _BINARY}},
)
async def upload_file(
    request: Request,
    store: StoreDep,
    caller: CallerDep,
    name: Annotated[
        Name,
        Query(
            description="The file's name. For a file of a folder, its path from that folder on, "
            "such as salmon/S1/quant.sf.",
            examples=["expression.tsv.gz"],
        ),
    ],
) -> File:
    """Store the request's raw body as a file."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("Send the file as the raw body (curl --data-binary), not as a form.")
    quotas = quotas_of(caller.own_quotas, store.settings)
    usage = await run_in_threadpool(store.database.run, usage_of, caller.project_id)
    check_storage(usage, quotas, int(request.headers.get("content-length", 0)))
    with TemporaryFile(dir=store.settings.data_dir) as content:
        async for chunk in request.stream():
            check_storage(usage, quotas, content.tell() + len(chunk))
            store.check_room()
            content.write(chunk)
        row = await run_in_threadpool(store_file, store, caller.project_id, name, content)
    return File.model_validate(row)


@router.get("")
def list_files(
    store: StoreDep,
    caller: CallerDep,
    paging: PagingDep,
    unused: Annotated[bool, Query(description="Only those that no dataset uses.")] = False,
) -> Page[File]:
    """The project's uploads, newest first."""
    own = files.select().where(files.c.project_id == caller.project_id)
    rows, token = paging.newest_first(store, files, own.where(deletion.UNUSED) if unused else own)
    return Page(items=[File.model_validate(row) for row in rows], next_page_token=token)


@router.get("/{file_id}")
def get_file(store: StoreDep, caller: CallerDep, file_id: str) -> File:
    """An upload's name, size and digest."""
    return File.model_validate(store.database.run(find, files, caller.project_id, file_id))


@router.delete("/{file_id}", status_code=204)
def delete_file(store: StoreDep, caller: CallerDep, file_id: str) -> None:
    """Delete an upload from which no dataset was read."""
    deletion.delete_file(store, caller.project_id, file_id)
