"""A cohort as it was read: the matrix, the clinical table, and the account of the reading."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from cams_core.arrays import Floats


class Reading(BaseModel):
    """How a dataset was read."""

    genes: int = Field(description="Rows of the matrix.")
    samples: int = Field(description="Columns of the matrix.")
    missing: int = Field(description="Cells without a value.")
    patient_column: str | None = Field(None, description="The column that names the patient.")
    notes: list[str] = Field([], description="What was done to the data, a sentence each.")


@dataclass(frozen=True)
class Dataset:
    """Expression on a log scale, with the clinical table joined to it by sample id.

    Attributes:
        values: Genes by samples, float32, NaN where missing. It may be a read-only memory map.
        gene_ids: One unique id per row.
        sample_ids: One unique id per column.
        symbols: One gene symbol per row ("" where unknown), or None if there are none.
        clinical: Each clinical column as text in sample order, None where missing.
        reading: What the reader found and did.
    """

    values: Floats
    gene_ids: list[str]
    sample_ids: list[str]
    symbols: list[str] | None
    clinical: dict[str, list[str | None]]
    reading: Reading

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "values.npy", self.values)
        document = {
            "gene_ids": self.gene_ids,
            "sample_ids": self.sample_ids,
            "symbols": self.symbols,
            "clinical": self.clinical,
            "reading": self.reading.model_dump(mode="json"),
        }
        (folder / "dataset.json").write_text(json.dumps(document), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Dataset":
        document = json.loads((folder / "dataset.json").read_bytes())
        document["reading"] = Reading.model_validate(document["reading"])
        return cls(values=np.load(folder / "values.npy", mmap_mode="r"), **document)
