"""The parameters of a validation."""

from typing import Literal

from pydantic import Field, model_validator

from cams.model.parameters import OfSubtype
from cams.model.portable import SubtypeModel
from cams.model.remark.parameters import RemarkChoices
from cams.reading.outcome import OutcomeChoice
from cams.search.treatment.choice import TreatmentChoice


class ValidationParameters(RemarkChoices, TreatmentChoice, OutcomeChoice, OfSubtype):
    """The subtype to look for in the job's dataset, and that dataset's outcome."""

    outcome: str | None = Field(  # type: ignore[assignment]
        None,
        description="The new cohort's outcome column; by default the search's, if it is there.",
    )
    covariates: list[str] | None = Field(  # type: ignore[assignment]
        None, description="Columns to adjust for; by default the search's. It may be empty (none)."
    )
    strata: list[str] | None = Field(  # type: ignore[assignment]
        None, description="Columns of strata; by default the search's. It may be empty (none)."
    )
    treatment: str | None = Field(
        None, description="The new cohort's column of arms; by default the search's, if it had one."
    )
    program: str | None = Field(
        None,
        description="The program whose interaction with the subtype is tested; by default the "
        "subtype's best.",
    )
    place_by: Literal["auto", "column", "genes"] = Field(
        "auto",
        description="What says who is in a supplied group, such as er=Positive. auto takes the new "
        "cohort's own column if it has the same values and the genes do not doubt them.",
    )
    test_prognosis: bool = Field(
        True,
        description="Test the interaction and the risk against the outcome. Without it, no outcome "
        "is read.",
    )
    scaling: Literal["auto", "discovery", "cohort"] = Field(
        "auto",
        description="discovery takes the values as they are, and cohort calibrates the model on "
        "the new patients. auto decides from genes that are unrelated to the subtype.",
    )
    model: SubtypeModel | None = Field(
        None, description="An exported model, to use in place of a search on this server."
    )

    def chosen(self, benefiting: str | None) -> str:
        """`subtype`, but by default the one that a search's claim about a treatment is in."""
        named = self.subtype_id or self.whole_cohort or self.program is not None
        return self.subtype if named else benefiting or self.subtype

    @model_validator(mode="after")
    def _names_one_model(self) -> "ValidationParameters":
        if self.model and (self.subtype_id or self.whole_cohort):
            raise ValueError("A model is already one subtype's, so no subtype can be named.")
        if self.model and self.program is not None and not self.model.carries(self.program):
            raise ValueError(
                "This model does not carry that program. Export the one that does from the search, "
                "or validate the search itself."
            )
        return self
