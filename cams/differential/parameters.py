"""The parameters of a differential expression job."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from cams_core.mixture.settings import MixtureSettings, Test


class Question(BaseModel):
    """The design's columns, and what is asked of each gene."""

    treatment: str | None = Field(None, description="The design's column of treatments.")
    time: str | None = Field(
        None, description="Its column of times, which are taken as categories."
    )
    reference: str | None = Field(
        None,
        description="The treatment that effects are measured from. By default one named like a "
        "control, or else the first in the alphabet.",
    )
    subject: str | None = Field(
        None,
        description="The column of subjects, whose samples are not independent replicates. By "
        "default one named like subject, patient, donor or animal; none if all are independent.",
    )
    block: list[str] = Field([], description="Columns of categories to adjust for, such as batch.")
    covariates: list[str] = Field([], description="Columns to adjust for, such as age.")
    term: list[str] = Field(
        [],
        description="Numeric columns of a design matrix, such as dose, whose slopes are "
        "clustered. Contrasts may name them. Without a treatment, they are what is tested.",
    )
    test: Test = Field(
        "treatments",
        description="The treatments differ, at any time; or they differ in their change over "
        "time; or any two groups of treatment and time differ.",
    )
    between: list[str] = Field([], description="Test only these treatments, two or more.")
    differ_at: list[str] = Field([], description="Test only these times.")
    alike_at: list[str] = Field(
        [], description="Also require the treatments to be alike at these times, such as baseline."
    )
    margin: float = Field(
        0.5, gt=0, description="The largest difference that counts as alike, in the data's units."
    )
    contrast: list[str] = Field(
        [],
        max_length=300,
        description="Test these contrasts, jointly: 'Cold@3 - Control@3', or with a name, "
        "'stress = (Cold + Heat)/2 - Control'. A bare treatment is its mean over times.",
    )

    trend: bool | None = Field(
        None,
        description="Let a gene's noise depend on its mean. By default only for read counts; ask "
        "for it if the values are log counts per million.",
    )
    log2: bool = Field(
        False,
        description="The values were already logarithms to base 2, so that effects are log2 fold "
        "changes. Those that CAMS logs always are.",
    )
    clusters: bool = Field(
        True, description="Fit the mixture. Without it, each gene's own test comes at once."
    )

    @field_validator(
        "block", "covariates", "term", "between", "differ_at", "alike_at", "contrast", mode="before"
    )
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        if isinstance(value, Mapping):
            return [f"{name} = {text}" for name, text in value.items()]
        return [value] if isinstance(value, str | int | float) else value


class DifferentialParameters(MixtureSettings, Question):
    """BEMMA or SIMTAC, on a designed experiment or on a subtype."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"treatment": "treatment", "time": "time"}]},
    )

    subtype_id: str | None = Field(
        None,
        description="In place of a design: group this subtype's outcome genes into modules, "
        "among its patients, with the outcome as the treatment.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> "DifferentialParameters":
        asked = [
            name
            for name, field in Question.model_fields.items()
            if getattr(self, name) != field.default
        ]
        if self.subtype_id is not None:
            if asked:
                raise ValueError(
                    f"A subtype's design is its outcome, so '{asked[0]}' has no place."
                )
            return self
        if self.treatment is None and not self.term:
            raise ValueError("The parameter 'treatment' is required: name the design's column.")
        if self.evidence == "mixture" and not self.clusters:
            raise ValueError("Calls cannot rest on the mixture without 'clusters'.")
        narrowing = [name for name in ("test", "between", "differ_at") if name in asked]
        for name in (*narrowing, "time", "reference", "alike_at"):
            if self.treatment is None and name in asked:
                raise ValueError(f"'{name}' needs a 'treatment'.")
        if self.contrast and narrowing:
            raise ValueError(f"Contrasts say all that is tested, so leave out '{narrowing[0]}'.")
        if self.time is None and (self.differ_at or self.alike_at or self.test == "interaction"):
            raise ValueError("This hypothesis is about times: name the design's column as 'time'.")
        if len(set(self.between)) == 1:
            raise ValueError("'between' needs at least two treatments.")
        columns = [self.treatment, self.time, *self.block, *self.covariates, *self.term]
        for column in filter(None, columns):
            if columns.count(column) > 1:
                raise ValueError(
                    f"The column {column!r} is used twice, so the design does not have full rank."
                )
        return self
