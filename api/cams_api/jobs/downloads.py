"""A succeeded job's result folder, file by file or whole."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, Any
from zipfile import ZipFile

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse, HTMLResponse, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from cams.jobs.manifest import MANIFEST, read_manifest
from cams_api.jobs.schemas import ResultFile
from cams_api.paging import Page, PagingDep
from cams_api.results import JobResult, ResultDep
from cams_store.errors import NotFound

router = APIRouter(prefix="/jobs/{job_id}", tags=["jobs"])

# The page may run its scripts, but in an origin of its own: it cannot use the viewer's session.
_SANDBOX = {"Content-Security-Policy": "sandbox allow-scripts allow-downloads allow-modals"}


def _binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {}}}}


class _StoredFile(FileResponse):
    """Its status goes out only once the file is open, when deleting cannot cut it short."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: list[Message] = []

        async def send_with_body(message: Message) -> None:
            held.append(message)
            while held and message["type"] != "http.response.start":
                await send(held.pop(0))

        await super().__call__(scope, receive, send_with_body)


def _path(result: JobResult, name: str) -> Path:
    if name not in result.store.cache.listing(result.job_id):
        raise NotFound("file in the job's results")
    return result.folder / name


@router.get("/report", response_class=HTMLResponse)
def get_report(result: ResultDep) -> Response:
    """report.html, which needs no other file."""
    path = _path(result, "report.html")
    return _StoredFile(path, headers=_SANDBOX, media_type="text/html")


@router.get("/files")
def list_result_files(result: ResultDep, paging: PagingDep) -> Page[ResultFile]:
    """The files of the result folder."""
    entries = sorted(result.store.cache.listing(result.job_id).items())
    window, token = paging.window(len(entries))
    items = [ResultFile(name=name, **entry) for name, entry in entries[window]]
    return Page(items=items, next_page_token=token)


@router.get("/files/{name:path}", response_class=Response, responses=_binary("*/*"))
def download_result_file(result: ResultDep, name: str) -> Response:
    """One file of the result folder, such as subtypes.tsv or result.json."""
    path = _path(result, name)
    return _StoredFile(path, headers=_SANDBOX, filename=path.name)


@router.get("/archive", response_class=Response, responses=_binary("application/zip"))
def download_result_folder(
    result: ResultDep,
    dataset: Annotated[bool, Query(description="Add dataset/, which `cams show` needs.")] = True,
) -> Response:
    """The whole result folder as a zip file: the same files as the command line writes."""
    cache, job = result.store.cache, result.job
    # The names come from the database, so a file that has gone is an error and not left out.
    paths = {name: result.folder / name for name in sorted(cache.listing(job.id))}
    if dataset:
        folder, names = cache.dataset_folder(job.dataset_id), cache.listing(job.dataset_id)
        paths |= {f"dataset/{name}": folder / name for name in sorted(names)}
    result.store.check_room()
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile(dir=result.store.settings.data_dir))
        _zip(result.folder, paths, file)
        on_failure.pop_all()
    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": f'attachment; filename="{result.job_id}.zip"',
    }

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), headers=headers, media_type="application/zip")


def _zip(folder: Path, paths: dict[str, Path], file: IO[bytes]) -> None:
    with ZipFile(file, "w") as archive:
        if paths.pop(MANIFEST, None):  # The stored one lacks the dataset, which is kept apart.
            manifest = read_manifest(folder).model_copy(update={"files": sorted(paths)})
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for name, path in paths.items():
            archive.write(path, name)
