"""`cams.Client`."""

import json
import math
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import quote
from zipfile import ZipFile

import httpx
from pydantic import BaseModel

from cams.client.connection import Connection, ServerError
from cams.client.documents import RemoteDataset, RemoteJob
from cams.jobs.folder import check_folder, filling
from cams.reading.folders import uploads
from cams.search.parameters import SEARCH
from cams_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cams.search.documents import FdrMethod, SubtypeDetail

File = str | os.PathLike[str]
Files = File | Sequence[File]
Fields = Mapping[str, Any] | BaseModel
Progress = Callable[[float, str], None]
Item = TypeVar("Item", RemoteJob, RemoteDataset)


def _fields(given: Fields | None) -> dict[str, Any]:
    if isinstance(given, BaseModel):
        return given.model_dump(mode="json", exclude_unset=True)
    return dict(given or {})


def _path(resource: str, item: str | RemoteJob | RemoteDataset, rest: str = "") -> str:
    return f"/{resource}/{quote(item if isinstance(item, str) else item.id, safe='')}{rest}"


def _own_path(item: RemoteJob | RemoteDataset) -> str:
    return _path("jobs" if isinstance(item, RemoteJob) else "datasets", item)


class Client:
    """A connection to a CAMS server, as one project.

    Refusals and failed jobs raise `cams.ServerError`, which carries the server's message.

    Args:
        url: Such as "http://127.0.0.1:8000".
        token: An API key. By default, the variable CAMS_TOKEN.
        patience: Seconds for which a request is repeated while the server is away or busy.
    """

    def __init__(self, url: str, token: str | None = None, patience: float = 120) -> None:
        token = (token or os.environ.get("CAMS_TOKEN", "")).strip()
        if not token:
            raise InputError(
                "Set CAMS_TOKEN to an API key. `cams serve` keeps its own in cams-data/token."
            )
        self._connection = Connection(url, token, patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def request(self, method: str, path: str, /, json: Any = None, **query: Any) -> Any:
        """Call any route under /v1, such as `request("GET", "/session")`, and return its JSON."""
        given = {name: value for name, value in query.items() if value is not None}
        return self._connection.request(method, path, json=json, params=given or None)

    def items(self, path: str, /, page_size: int = 1000, **query: Any) -> Iterator[dict[str, Any]]:
        """The entries of any list under /v1, fetched a page at a time."""
        token = None
        while True:
            page = self.request("GET", path, page_size=page_size, page_token=token, **query)
            yield from page["items"]
            if (token := page["next_page_token"]) is None:
                return

    def table(self, path: str, /, **query: Any) -> "pd.DataFrame":
        """Any list under /v1 as a data frame."""
        import pandas as pd

        return pd.DataFrame(list(self.items(path, page_size=10_000, **query)))

    def upload(self, file: File, name: str | None = None) -> str:
        """Store a file on the server and return its id. `name` may have folders: S1/quant.sf."""
        path = Path(file)

        def attempt() -> str:
            with path.open("rb") as content:
                options = {"params": {"name": name or path.name}, "content": content}
                with self._connection.stream("POST", "/files", **options) as response:
                    return json.loads(response.read())["id"]

        if not self._connection.answered:  # A wrong key should show before a long upload.
            self.request("GET", "/session")
        try:
            return self._connection.persist(attempt)
        except OSError as error:
            raise InputError(f"The file '{path}' cannot be read: {error.strerror}.") from None

    def create_dataset(
        self,
        expression: Files,
        clinical: Files | None = None,
        annotation: Files | None = None,
        gene_sets: File | None = None,
        *,
        options: Fields | None = None,
        name: str | None = None,
    ) -> RemoteDataset:
        """Upload files or folders and have them read. Jobs can be submitted at once.

        If that is refused, the uploads are deleted again.
        """
        body: dict[str, Any] = {"name": name, "options": _fields(options)}
        roles = {
            "expression_file": expression,
            "clinical_file": clinical,
            "annotation_file": annotation,
            "gene_sets_file": gene_sets,
        }
        sent: list[str] = []
        try:
            for role, given in roles.items():
                if given:
                    paths = [given] if isinstance(given, str | os.PathLike) else given
                    first = len(sent)
                    for file in uploads(list(map(Path, paths))):
                        sent.append(self.upload(file, file.name))
                    body[role] = sent[first] if len(sent) == first + 1 else sent[first:]
            return RemoteDataset(**self._create("/datasets", body))
        except BaseException:
            with suppress(httpx.TransportError):  # Tried once: the server may be what failed.
                for file_id in sent:
                    self._connection.http.delete(_path("files", file_id))
            raise

    def dataset(self, dataset: str | RemoteDataset, wait: bool = False) -> RemoteDataset:
        """With `wait`, return once it is ready, and raise if it cannot be read."""
        pause = 0.02
        while True:
            found = RemoteDataset(**self.request("GET", _path("datasets", dataset)))
            if not wait or found.state == "ready":
                return found
            if found.state == "failed":
                raise ServerError(str(found.error))
            time.sleep(pause := min(1.2 * pause, 1))

    def datasets(self) -> Iterator[RemoteDataset]:
        """The project's datasets, newest first."""
        return (RemoteDataset(**item) for item in self.items("/datasets"))

    def submit(
        self,
        dataset: str | RemoteDataset | None,
        parameters: Fields,
        kind: str = SEARCH,
        *,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
    ) -> RemoteJob:
        """Queue a job. `dataset` may be None if the parameters name a subtype or a search."""
        body = {
            "kind": kind,
            "dataset_id": dataset.id if isinstance(dataset, RemoteDataset) else dataset,
            "parameters": _fields(parameters),
            "labels": dict(labels or {}),
        }
        named = {} if name is None else {"name": name}
        return RemoteJob(**self._create("/jobs", body | named, idempotency_key))

    def job(self, job: str | RemoteJob) -> RemoteJob:
        return RemoteJob(**self.request("GET", _path("jobs", job)))

    def jobs(self, labels: Mapping[str, str] | None = None, **filters: str) -> Iterator[RemoteJob]:
        """The project's jobs, newest first. Filter by `labels`, `state`, `kind` or `dataset_id`."""
        label = [f"{name}={value}" for name, value in (labels or {}).items()]
        return (RemoteJob(**item) for item in self.items("/jobs", 1000, label=label, **filters))

    def wait(
        self, job: str | RemoteJob, progress: Progress | None = None, timeout: float | None = None
    ) -> RemoteJob:
        """Return the job once it has succeeded, and raise if it fails or is cancelled.

        Args:
            progress: Told the finished share and what is going on, after each change.
            timeout: Seconds after which to raise `TimeoutError`. The job goes on.
        """
        deadline = time.monotonic() + timeout if timeout is not None else math.inf
        while not (latest := self.job(job)).ended:
            if time.monotonic() >= deadline:
                raise TimeoutError(f"The job {latest.id} is still {latest.state}.")
            # If the stream breaks, the request above waits for the server to be back.
            with suppress(httpx.TransportError, ServerError):
                if self._follow(latest, progress, deadline):
                    continue
            time.sleep(0.2)
        if latest.state != "succeeded":
            raise ServerError(latest.error or f"The job {latest.id} was cancelled.")
        return latest

    def cancel(self, job: str | RemoteJob) -> RemoteJob:
        return RemoteJob(**self.request("POST", _path("jobs", job, "/cancel")))

    def rename(self, item: Item, name: str) -> Item:
        """Give a job or a dataset another name, and return it as it is now."""
        return type(item)(**self.request("PATCH", _own_path(item), {"name": name}))

    def delete(self, item: RemoteJob | RemoteDataset, with_jobs: bool = False) -> None:
        """Delete a job or a dataset; with `with_jobs`, the jobs that depend on it too."""
        self.request("DELETE", _own_path(item), with_jobs=with_jobs)

    def subtypes(self, job: str | RemoteJob, **filters: Any) -> "pd.DataFrame":
        """A search's subtypes. Takes the route's filters, such as `verdict`, `gene` and `sort`."""
        from cams.search.documents import SubtypeRow

        table = self.table(_path("jobs", job, "/subtypes"), **filters)
        return table.reindex(columns=list(SubtypeRow.model_fields))

    def subtype(self, subtype_id: str) -> "SubtypeDetail":
        """A subtype's row, with its patients, identifier genes and outcome genes."""
        from cams.search.documents import SubtypeDetail

        return SubtypeDetail(**self.request("GET", _path("subtypes", subtype_id)))

    def genes(self, subtype_id: str, method: "FdrMethod" = "corrected") -> "pd.DataFrame":
        """Every gene's effect, t, p and FDR within a subtype."""
        return self.table(_path("subtypes", subtype_id, "/genes"), method=method)

    def download(self, job: str | RemoteJob, out: File, early: bool = False) -> None:
        """Write the job's result folder, as a local run would. Nothing in `out` is overwritten.

        With `early`, it is what a running job already knows for good, such as a gene list.
        """
        path = _path("jobs", job, "/early/archive" if early else "/archive")

        def attempt(folder: Path) -> None:
            with TemporaryFile(dir=folder) as file:
                with self._connection.stream("GET", path) as response:
                    file.writelines(response.iter_bytes())
                with ZipFile(file) as archive:
                    archive.extractall(folder)

        with filling(Path(out)) as folder:
            self._connection.persist(lambda: attempt(folder))

    def run(
        self,
        kind: str,
        parameters: Fields,
        out: File,
        expression: Files | None,
        clinical: Files | None = None,
        annotation: Files | None = None,
        gene_sets: File | None = None,
        *,
        options: Fields | None = None,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
        progress: Progress | None = None,
        on_early: Callable[[Any], object] | None = None,
    ) -> RemoteJob:
        """Upload, submit, wait and download into `out`. Ctrl-C cancels the job.

        `expression` may be None if the parameters name a subtype or a search. With `on_early`, any
        early result is first downloaded into `out`, and given to it.
        """
        from cams.kinds import KINDS

        check_folder(Path(out), KINDS[kind].result.files if kind in KINDS else ())
        report, dataset = progress or (lambda share, label: None), None
        if expression is not None:
            report(0, "Uploading")
            files = expression, clinical, annotation, gene_sets
            dataset = self.create_dataset(*files, options=options)
        try:
            job = self.submit(dataset, parameters, kind, name=name, labels=labels)
        except ServerError as refusal:
            if dataset and refusal.status:  # Nobody asked for the dataset itself.
                with suppress(ServerError):
                    self.delete(dataset)
            raise
        asked: set[str] = set()

        def follow(share: float, label: str) -> None:
            nonlocal on_early
            report(share, label)
            if on_early and KINDS[kind].early and label not in asked and 0 < share < 1:
                asked.add(label)
                with suppress(ServerError):  # It has none, or none yet.
                    self.download(job, out, early=True)
                    tell, on_early = on_early, None
                    tell(KINDS[kind].result.load(out))

        try:
            job = self.wait(job, follow)
        except KeyboardInterrupt:
            with suppress(ServerError):
                self.cancel(job)
            raise
        report(1, "Downloading")
        self.download(job, out)
        return job

    def _create(self, path: str, body: Any, idempotency_key: str | None = None) -> Any:
        # With a key, a request whose answer was lost can be repeated.
        headers = {"Idempotency-Key": idempotency_key or str(uuid.uuid4())}
        return self._connection.request("POST", path, json=body, headers=headers)

    def _follow(self, job: RemoteJob, progress: Progress | None, deadline: float) -> bool:
        """Report the job's events until the deadline, and say whether it ended."""
        # The server sends a comment every 15 seconds, so a longer silence is a dead connection.
        silence = min(60, max(deadline - time.monotonic(), 0.01))
        with self._connection.stream("GET", _path("jobs", job, "/events"), timeout=silence) as sse:
            pending = b""
            # Not iter_lines, which also splits at the Unicode separators that a label may hold.
            for chunk in sse.iter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:"):
                        job = RemoteJob.model_validate_json(line.removeprefix(b"data:"))
                        if progress:
                            progress(job.progress, job.activity)
                if time.monotonic() >= deadline:
                    break
        return job.ended
