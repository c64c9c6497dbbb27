"""A succeeded job's result folder, file by file or whole."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any
from zipfile import ZipFile

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse, HTMLResponse, StreamingResponse

from cams.jobs.manifest import MANIFEST, files_in, read_manifest
from cams_api.access import CallerDep
from cams_api.jobs.schemas import ResultFile
from cams_api.paging import Page, PagingDep
from cams_api.results import JobResult, ResultDep
from cams_store.blobs import Listing
from cams_store.errors import NotFound
from cams_store.records import find
from cams_store.tables import jobs

router = APIRouter(prefix="/jobs/{job_id}", tags=["jobs"])

# The page may run its scripts, but in an origin of its own: it cannot use the viewer's session.
_SANDBOX = {"Content-Security-Policy": "sandbox allow-scripts allow-downloads allow-modals"}


def _binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {}}}}


def _listing(result: JobResult, project_id: str) -> Listing:
    return result.store.database.run(find, jobs, project_id, result.job_id).files


def _path(result: JobResult, project_id: str, name: str) -> Path:
    if name not in _listing(result, project_id):
        raise NotFound("file in the job's results")
    return result.folder / name


@router.get("/report", response_class=HTMLResponse)
def get_report(result: ResultDep, caller: CallerDep) -> Response:
    """report.html, which needs no other file."""
    path = _path(result, caller.project_id, "report.html")
    return FileResponse(path, headers=_SANDBOX, media_type="text/html")


@router.get("/files")
def list_result_files(result: ResultDep, caller: CallerDep, paging: PagingDep) -> Page[ResultFile]:
    """The files of the result folder."""
    entries = sorted(_listing(result, caller.project_id).items())
    window, token = paging.window(len(entries))
    items = [ResultFile(name=name, **entry) for name, entry in entries[window]]
    return Page(items=items, next_page_token=token)


@router.get("/files/{name:path}", response_class=Response, responses=_binary("*/*"))
def download_result_file(result: ResultDep, caller: CallerDep, name: str) -> Response:
    """One file of the result folder, such as subtypes.tsv or result.json."""
    path = _path(result, caller.project_id, name)
    return FileResponse(path, headers=_SANDBOX, filename=path.name)


@router.get("/archive", response_class=Response, responses=_binary("application/zip"))
def download_result_folder(
    result: ResultDep,
    dataset: Annotated[bool, Query(description="Add dataset/, which `cams show` needs.")] = True,
) -> Response:
    """The whole result folder as a zip file: the same files as the command line writes."""
    paths = {name: result.folder / name for name in files_in(result.folder)}
    if dataset:
        folder = result.store.cache.dataset_folder(result.job.dataset_id)
        paths |= {f"dataset/{name}": folder / name for name in files_in(folder)}
    file = TemporaryFile(dir=result.store.settings.data_dir)  # noqa: SIM115  (`chunks` closes it)
    with ZipFile(file, "w") as archive:
        if paths.pop(MANIFEST, None):  # The stored one lacks the dataset, which is kept apart.
            manifest = read_manifest(result.folder).model_copy(update={"files": sorted(paths)})
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for name, path in paths.items():
            archive.write(path, name)
    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": f'attachment; filename="{result.job_id}.zip"',
    }

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), headers=headers, media_type="application/zip")
