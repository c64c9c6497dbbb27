"""The parameters of the jobs that build on a search."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cams.model.portable import SubtypeModel
from cams.reading.outcome import OutcomeChoice


class _OfSubtype(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    subtype_id: str | None = Field(
        None, max_length=100, description="The subtype; by default the search's best."
    )
    source_job_id: str | None = Field(
        None, max_length=100, description="The search, if `subtype_id` is not given."
    )
    whole_cohort: bool = Field(False, description="Use a model of all patients, not a subtype's.")

    @property
    def subtype(self) -> str:
        return "cohort" if self.whole_cohort else self.subtype_id or "1"


class PrognosisParameters(_OfSubtype):
    """The subtype to build a prognostic model in. The outcome and the seed are the search's."""


class ValidationParameters(OutcomeChoice, _OfSubtype):
    """The subtype to look for in the job's dataset, and that dataset's outcome."""

    outcome: str | None = Field(  # type: ignore[assignment]
        None,
        description="The new cohort's outcome column; by default the search's, if it is there.",
    )
    scaling: Literal["auto", "discovery", "cohort"] = Field(
        "auto",
        description="discovery takes the values as they are, and cohort standardises each gene "
        "among the new patients. auto decides from genes that are unrelated to the subtype.",
    )
    model: SubtypeModel | None = Field(
        None, description="An exported model, to use in place of a search on this server."
    )

    @model_validator(mode="after")
    def _names_one_model(self) -> "ValidationParameters":
        if self.model and (self.subtype_id or self.whole_cohort):
            raise ValueError("A model is already one subtype's, so no subtype can be named.")
        return self
