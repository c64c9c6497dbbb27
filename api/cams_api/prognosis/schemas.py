from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cams.reading.options import DEFAULTS, ReadOptions
from cams_api.fields import Body, Id, Name

Value = Annotated[float, Field(ge=-1e30, le=1e30)]


class NewPatients(Body):
    """The patients to place: their values, or a dataset that holds them."""

    patients: dict[Name, dict[str, Value | None]] | None = Field(
        None,
        min_length=1,
        max_length=1000,
        description="For each sample id, the expression of each gene by id.",
        examples=[{"P1": {"1005_at": 8.4, "1007_s_at": 7.1}}],
    )
    options: ReadOptions = Field(DEFAULTS, description="How to read `patients`, such as `scale`.")
    dataset_id: Id | None = Field(None, description="A ready dataset, in place of `patients`.")
    scaling: Literal["auto", "discovery", "cohort"] = Field(
        "auto",
        description="discovery takes the values as they are. cohort needs a validation.",
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.patients is None) == (self.dataset_id is None):
            raise ValueError("Give either 'patients' or 'dataset_id'.")
        return self
