"""What the result of every kind of job can do."""

import warnings
from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd

from cams.jobs.folder import check_folder, filling
from cams.jobs.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    ResultManifest,
    Summary,
    files_in,
    read_manifest,
)
from cams.reading.dataset import Dataset, Reading
from cams.reading.outcome import OutcomeReading
from cams.report.figure import Figures
from cams.report.pages import render, write_page
from cams.wording import counted, quoted
from cams_core.errors import InputError
from cams_core.stages import Stopped, one_blas_thread

Document = TypeVar("Document", bound=Summary)

PREVIEW_ROWS = 10


class Result(ABC, Generic[Document]):
    """A finished analysis. A kind of job gives its `title`, `figures` and `page`.

    Attributes:
        summary: The verdict and the figures behind it, as in `result.json`.
        dataset: The data that were analysed; None where a saved result does not need them.
        document: The class of `summary`, whose `kind` names the kind of job.
        files: The names that its folder may need; one that ends in "/" is a folder.
        parts: The keywords of `figures` that pick one part of the result, such as a gene.
    """

    document: type[Document]
    files: ClassVar[tuple[str, ...]] = (
        *("result.json", "report.html", "dataset/dataset.json", "dataset/values.npy"),
        "dataset/clinical.arrow",
    )
    parts: ClassVar[tuple[str, ...]] = ()

    def __init__(self, summary: Document, dataset: Dataset | None = None) -> None:
        self.summary, self.dataset = summary, dataset

    @classmethod
    def kind_name(cls) -> str:
        return cls.document.model_fields["kind"].default

    @property
    def verdict(self) -> str:
        """The answer in a word."""
        return self.summary.verdict

    @property
    def sentence(self) -> str:
        """The answer in a few sentences."""
        return self.summary.sentence

    @property
    @abstractmethod
    def title(self) -> str:
        """The heading of its report."""

    @abstractmethod
    def figures(self) -> Figures:
        """Its figures, by name."""

    @abstractmethod
    def page(self, *, app: bool = False) -> str:
        """A fragment of HTML, for the report or for the web app."""

    def preview(self) -> pd.DataFrame:
        """The table whose first rows a notebook shows."""
        return pd.DataFrame()

    def account(self) -> list[str]:
        """The paragraphs that the command prints."""
        return ["", f"Verdict: {self.verdict}", self.summary.sentence, ""]

    def next_step(self, folder: str) -> str | None:
        """The command that looks closer at this result, saved in `folder`."""
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.verdict}: {self.sentence}>"

    def _repr_html_(self) -> str:
        table = self.preview()
        options: dict[str, Any] = {"index": False, "na_rep": "", "float_format": "{:.3g}".format}
        rows = table.head(PREVIEW_ROWS).to_html(**options) if len(table) else ""
        return render("notebook.html", result=self, rows=rows, more=len(table) - PREVIEW_ROWS)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder that the command writes. An earlier result in it moves to `earlier`."""
        check_folder(Path(folder), self.files)
        with filling(Path(folder)) as scratch, one_blas_thread():
            if self.dataset is not None:
                self.dataset.save(scratch / "dataset")
            fault = self.write(scratch)
        if fault:
            warnings.warn(f"The result is saved, but its report failed: {fault!r}", stacklevel=2)

    def write(self, folder: Path, dataset_name: str | None = None) -> Exception | None:
        """Fill a new folder, but for the dataset. Returns the fault if the report failed.

        The report then holds the verdict alone: a drawing must not cost the user the analysis.
        """
        self._write(folder, self.summary.model_copy(update={"format_version": FORMAT_VERSION}))
        fault = None
        try:
            self.write_report(folder / "report.html", dataset_name)
        except Stopped:
            raise
        except Exception as error:
            fault = error
            page = render("unfinished.html", result=self, fault=type(error).__name__)
            (folder / "report.html").write_text(page, "utf-8")
        manifest = ResultManifest(kind=self.summary.kind, files=files_in(folder))
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        return fault

    def write_report(self, path: str | PathLike[str], dataset_name: str | None = None) -> None:
        """Write its self-contained HTML report, which by default names the data by their files."""
        reading: Reading | None = getattr(self.summary, "reading", None)
        data = quoted(dataset_name) if dataset_name else reading.name if reading else None
        write_page(Path(path), self.title, self.page(), data)

    @classmethod
    def load(cls, folder: str | PathLike[str], dataset_folder: Path | None = None) -> Self:
        """Open a result folder, whose dataset is by default in its own `dataset`."""
        folder = Path(folder)
        manifest = read_manifest(folder)
        if manifest.kind != cls.kind_name():
            raise InputError(
                f"{quoted(folder)} holds a result of the kind {manifest.kind}, and this needs one "
                f"of the kind {cls.kind_name()}."
            )
        return cls._read(folder, manifest, dataset_folder or folder / "dataset")

    def _write(self, folder: Path, summary: Document) -> None:
        """Write its tables, and what `_read` needs."""
        (folder / "result.json").write_text(summary.model_dump_json(), "utf-8")

    @classmethod
    def _read(cls, folder: Path, manifest: ResultManifest, dataset_folder: Path) -> Self:
        return cls(cls.document.read(folder / "result.json"))


def inputs_account(reading: Reading, outcome: OutcomeReading | None = None) -> list[str]:
    """How the data and the outcome were understood, for `Result.account`."""
    shape = f"{counted(reading.genes, 'gene')} by {counted(reading.samples, 'sample')}"
    paragraphs = [f"Read {shape}.", *reading.notes]
    if outcome:
        line = (
            f"Outcome: {outcome.column}, {outcome.kind}, in {counted(outcome.patients, 'patient')}."
        )
        if outcome.events is not None:
            line += f" The event is {outcome.event} ({counted(outcome.events, 'patient')})."
        paragraphs += [line, *outcome.notes]
    return paragraphs
