"""The options that settle what a file leaves open. Every default is decided from the data."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator


class ReadOptions(BaseModel):
    """How to read a dataset. A message asks for one of these when a file is ambiguous."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    orientation: Literal["auto", "genes_in_rows", "samples_in_rows"] = Field(
        "auto", description="What the rows of the expression table are."
    )
    scale: Literal["auto", "counts", "log_counts", "linear", "log", "ct", "delta_ct"] = Field(
        "auto",
        description="What the values are. Counts are filtered and become log2 counts per million, "
        "as do log_counts, which are log2(count + 1). Linear values are logged, and log values are "
        "left alone. qPCR's ct and delta_ct become minus delta Ct.",
    )
    reference_genes: tuple[str, ...] = Field(
        (), description="The housekeeping genes against which Ct values are taken."
    )
    keep_controls: bool = Field(False, description="Keep control probes and spike-ins as genes.")
    normalise: Literal["together", "each"] = Field(
        "together",
        description="How counts are scaled: together, by TMM and without rare genes, or each "
        "sample by its own total, so that a prediction does not depend on the other samples.",
    )
    centre_patients: bool = Field(
        False, description="Subtract each patient's mean, after any logarithm."
    )
    keep_samples: Literal["auto", "one_per_patient", "all"] = Field(
        "auto",
        description="one_per_patient drops normal tissue and a patient's further samples; all "
        "keeps them, as a designed experiment needs; auto is one_per_patient, except that it "
        "keeps a subject's arrays in a time course.",
    )
    one_study: bool = Field(
        False,
        description="Several matrices were measured and processed together, and are not each a "
        "study with its own scale, ids and stratum.",
    )
    max_missing: float = Field(
        0.5, ge=0, le=1, description="Drop a sample that lacks more than this share of the genes."
    )
    gene_column: str | None = Field(
        None, description="The column of the expression table that names its rows."
    )
    ignore_columns: tuple[str, ...] = Field(
        (), description="Columns or rows of the expression table that hold no expression."
    )
    id_column: str | None = Field(
        None, description="The column of the clinical table that holds the sample or patient ids."
    )
    patient_column: str | None = Field(
        None, description="The clinical column that says which patient a sample came from."
    )
    symbol_column: str | None = Field(
        None, description="The column of the annotation or expression table with gene symbols."
    )
    sheet: str | None = Field(
        None, description="The workbook sheet or R object with the expression."
    )
    clinical_sheet: str | None = Field(
        None, description="The workbook sheet or R object with the clinical table."
    )
    layer: str | None = Field(
        None,
        description="Which values to read where a file has several kinds: an AnnData's layer, an R "
        "object's assay, a long table's column, or a measure such as FPKM.",
    )
    decimal: Literal["auto", "point", "comma"] = Field(
        "auto", description="The decimal mark, where a number such as 1,234 leaves it open."
    )
    encoding: str | None = Field(
        None, description="The encoding of text files, if not Unicode or Windows-1252."
    )
    simulated: bool = Field(False, description="The data are simulated, and results must say so.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError("It must be the name of a text encoding, such as cp1251") from None
        return name


DEFAULTS = ReadOptions()


def option(name: str) -> str:
    """An option as messages name it, for the library, HTTP and the command line at once."""
    return f"the option {name} (--{name.replace('_', '-')})"
