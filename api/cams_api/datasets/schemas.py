from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from cams.reading.columns import ColumnSummary
from cams.reading.dataset import Reading
from cams.reading.limits import MAX_SAMPLES
from cams.reading.options import DEFAULTS, ReadOptions
from cams_api.fields import Body, Id, Name, Time
from cams_store.tables import Record

FileIds = Id | Annotated[list[Id], Field(min_length=1, max_length=MAX_SAMPLES)]


class NewDataset(Body):
    """The uploads to read as one cohort."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"name": "ALL", "expression_file": "k7m2xq9bfd", "clinical_file": "w4hn8czr3t"}
            ]
        }
    )

    name: Name | None = Field(None, description="By default, the expression file's name.")
    expression_file: FileIds = Field(
        description="The matrix, or one file for each sample, or an archive of them."
    )
    clinical_file: FileIds | None = Field(
        None, description="The clinical tables, unless the expression file holds one."
    )
    annotation_file: FileIds | None = Field(
        None, description="A table from probes to gene symbols, or one for each platform."
    )
    gene_sets_file: Id | None = Field(None, description="Gene sets for enrichment, as GMT.")
    options: ReadOptions = DEFAULTS

    def file_ids(self) -> dict[str, list[str]]:
        given = self.model_dump(exclude={"name", "options"}, exclude_none=True)
        return {role: [ids] if isinstance(ids, str) else ids for role, ids in given.items()}


class NewPool(Body):
    """The datasets to pool, each as a study."""

    name: Name | None = Field(None, description="By default, their names together.")
    datasets: list[Id] = Field(
        min_length=2, max_length=100, description="Ready datasets. The pool holds copies of them."
    )


class DatasetChange(Body):
    """What can be changed about a dataset."""

    name: Name = Field(description="Pools that were made of it keep its old name as a study's.")


class StoredDataset(BaseModel):
    """A cohort and the account of its reading."""

    id: Id
    name: str = Field(description="What it is called.", examples=["ALL"])
    created_at: Time
    state: Literal["reading", "ready", "failed"] = Field(description="Jobs wait until it is ready.")
    error: str | None = Field(description="Why it could not be read.")
    files: dict[str, list[Id]] = Field(
        description="Its uploads, by the field that named them.",
        examples=[{"expression_file": ["k7m2xq9bfd"]}],
    )
    datasets: list[Id] = Field([], description="Those that it pools, if it has no uploads.")
    options: ReadOptions
    reading: Reading | None = Field(None, description="What was read, once it is ready.")
    columns: list[ColumnSummary] = Field([], description="The clinical columns.")
    gene_sets: int = Field(0, description="The number of gene sets.")

    @classmethod
    def of(cls, row: Record) -> Self:
        """`row` joins the dataset to the job that reads it."""
        return cls(
            id=row.id,
            name=row.name,
            created_at=row.created_at,
            state={"succeeded": "ready", "failed": "failed"}.get(row.state, "reading"),
            error=row.error,
            files=row.parameters["files"],
            datasets=row.parameters.get("datasets", []),
            options=row.parameters["options"],
            **row.summary or {},
        )
