"""A cohort as it was read: the matrix, the clinical table, and the account of the reading."""

import html
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from cams.reading.column_types import clinical_frame
from cams.versions import check_format
from cams.wording import counted, listing
from cams_core.arrays import Floats
from cams_core.studies import standardised_within

if TYPE_CHECKING:
    from anndata import AnnData

FORMAT_VERSION = 2

Orientation = Literal["genes_in_rows", "samples_in_rows"]
Scale = Literal["counts", "log_counts", "linear", "log", "ct", "delta_ct"]


class Dropped(BaseModel):
    """Rows or columns of the file that are not in the dataset."""

    what: Literal["sample", "gene", "row", "column"] = Field(description="What they were.")
    reason: str = Field(description="Why they were dropped.")
    count: int = Field(description="How many.")
    ids: list[str] = Field(description="Their names; of genes, the first hundred.")

    @property
    def sentence(self) -> str:
        names = listing(self.ids[:3]) + f" and {self.count - 3:,} more" * (self.count > 3)
        return f"Dropped {counted(self.count, self.what)} ({names}): {self.reason}."


class Match(BaseModel):
    """How one clinical table was joined to the samples."""

    table: str = Field(description="The file or sheet.")
    id_column: str | None = Field(description="Its column of ids; null if taken in order.")
    samples: int = Field(description="Samples of the matrix that have a row in it.")
    unused_rows: int = Field(description="Its rows that belong to no sample.")


class Study(BaseModel):
    """One of several matrices that were given together. Each is read on its own."""

    name: str = Field(description="The name of its file.")
    samples: int = Field(description="Its samples in the dataset.")
    genes: int = Field(description="The genes that it has values for.")
    scale: Scale = Field(description="What its values were taken to be.")
    transform: str = Field(description="What was done to bring them to a log scale.")


class Reading(BaseModel):
    """How a dataset was read."""

    genes: int = Field(description="Rows of the matrix.")
    samples: int = Field(description="Columns of the matrix.")
    missing: int = Field(description="Cells without a value.")
    name: str | None = Field(None, description="The expression files or studies, as reports say.")
    simulated: bool = Field(False, description="Whether the data were declared simulated.")
    format: str = Field("array", description="The format of the expression file.")
    orientation: Orientation = Field("genes_in_rows", description="How the file was laid out.")
    scale: Scale = Field("log", description="What the file's values were taken to be.")
    transform: str = Field("none", description="What was done to bring them to a log scale.")
    centred: bool = Field(False, description="Whether each patient's mean was subtracted.")
    genes_in_file: int | None = Field(None, description="Genes before any were dropped.")
    samples_in_file: int | None = Field(None, description="Samples before any were dropped.")
    missing_in_file: int | None = Field(None, description="Cells without a value among those.")
    sample_ids_in_file: list[str] = Field([], description="Those samples, in the file's order.")
    patient_column: str | None = Field(
        None, description="The clinical column that names the patient, if one has several samples."
    )
    study_column: str | None = Field(
        None, description="The clinical column that names the study, if there are several."
    )
    studies: list[Study] = Field([], description="Those studies.")
    matches: list[Match] = Field([], description="How each clinical table was joined.")
    conflicts: dict[str, list[str]] = Field(
        {}, description="By clinical column, the samples whose repeated rows disagree in it."
    )
    dropped: list[Dropped] = Field([], description="What was left out, and why.")
    notes: list[str] = Field(
        [], description="All that was decided, changed or dropped, a sentence each."
    )


@dataclass(frozen=True, eq=False)
class Dataset:
    """Expression on a log scale, with the clinical table joined to it by sample id.

    Attributes:
        values: (genes, samples) float32, NaN where missing. It may be a read-only memory map.
        gene_ids: One unique id per row.
        sample_ids: One unique id per column.
        symbols: One gene symbol per row ("" where unknown), or None if there are none.
        clinical: A row per sample, indexed by sample id, like AnnData's `obs`. A file's columns
            are numbers, categories or text; a data frame's keep their types.
        reading: What the reader found and did.
        gene_sets: The genes of each set of a GMT file, if one came with the data.
        failed: The clinical cells of the samples that were dropped as failed measurements, by
            column, to tell whether their loss depends on an outcome.
    """

    values: Floats
    gene_ids: list[str]
    sample_ids: list[str]
    symbols: list[str] | None
    clinical: pd.DataFrame
    reading: Reading
    gene_sets: dict[str, list[str]] = field(default_factory=dict)
    failed: dict[str, list[str | None]] = field(default_factory=dict)

    @property
    def studies(self) -> pd.Series | None:
        """Each sample's study, as a categorical by sample id; None if there is only one."""
        name = self.reading.study_column
        return None if name is None else self.clinical[name]

    @cached_property
    def comparable_values(self) -> Floats:
        """(genes, samples) The values to cluster: standardised within each of several studies."""
        if (studies := self.studies) is None:
            return self.values
        return standardised_within(self.values, pd.factorize(studies)[0])

    def __repr__(self) -> str:
        return (
            f"<Dataset of {counted(len(self.gene_ids), 'gene')}, "
            f"{counted(len(self.sample_ids), 'sample')} and "
            f"{counted(self.clinical.shape[1], 'clinical column')}>"
        )

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.reading.notes)
        table = self.clinical.to_html(max_rows=6, max_cols=20) if self.clinical.size else ""
        return f"<p><strong>{repr(self)[1:-1]}</strong></p><ul>{notes}</ul>{table}"

    def to_anndata(self) -> "AnnData":
        """A copy as samples by genes, with the clinical table as `obs` and symbols in `var`."""
        from anndata import AnnData

        symbols = {} if self.symbols is None else {"symbol": self.symbols}
        genes = pd.DataFrame(symbols, pd.Index(self.gene_ids, name="gene"))
        # AnnData cannot write an index that has the name of a column.
        samples = self.clinical.rename_axis(None if "sample" in self.clinical else "sample")
        return AnnData(np.array(self.values.T, order="C"), samples, genes)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "values.npy", self.values)
        self.clinical.reset_index(drop=True).to_feather(folder / "clinical.arrow")
        document = {
            "format_version": FORMAT_VERSION,
            "gene_ids": self.gene_ids,
            "sample_ids": self.sample_ids,
            "symbols": self.symbols,
            "reading": self.reading.model_dump(mode="json"),
            "gene_sets": self.gene_sets,
            "failed": self.failed,
        }
        (folder / "dataset.json").write_text(json.dumps(document), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Dataset":
        document = json.loads((folder / "dataset.json").read_bytes())
        check_format("dataset", version := document.pop("format_version"), FORMAT_VERSION)
        samples = pd.Index(document["sample_ids"], name="sample")
        if version == 1:  # It held every column as text.
            document["clinical"] = clinical_frame(
                document["clinical"], list(samples), respell=False
            )
        else:  # A table without columns is stored without rows.
            stored = pd.read_feather(folder / "clinical.arrow").reindex(range(len(samples)))
            document["clinical"] = stored.set_axis(samples)
        document["reading"] = Reading.model_validate(document["reading"])
        return cls(values=np.load(folder / "values.npy", mmap_mode="r"), **document)
