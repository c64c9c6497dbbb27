"""The document that describes a treatment in a new cohort."""

from typing import Literal

from pydantic import BaseModel, Field

from cams.search.programs.documents import EffectInterval
from cams.search.treatment.documents import CAUTION, EFFECT, ArmsReading


class TreatmentReplication(BaseModel):
    """For a program, inside is one standard deviation above its mean and outside is one below."""

    verdict: Literal["replicated", "not_replicated", "contradicted"] | None = Field(
        None, description="Null if the interaction could not be tested."
    )
    untested: str | None = Field(None, description="Why not, if so.")
    decides: bool = Field(False, description="Whether it is the validation's own verdict.")
    program: str | None = Field(description="Null if the effect depended on the subtype.")
    placed_by: Literal["column", "genes"] = Field(description="What said who is inside.")
    arms: ArmsReading | None = Field(None, description="Counts are of the patients who were used.")
    effect: EffectInterval | None = Field(
        None,
        description=f"{EFFECT}, in all of them. Like the others it is adjusted for the covariates, "
        "the strata and this cohort's own prognostic score.",
    )
    inside: EffectInterval | None = None
    outside: EffectInterval | None = None
    difference: EffectInterval | None = Field(
        None, description="Inside over outside; for mean differences, inside less outside."
    )
    z: float | None = Field(None, description="The score test of a larger effect inside.")
    p: float | None = Field(None, description="One-sided, in the search's direction.")
    detectable: float | None = Field(
        None, description="The `difference` that these patients would have shown with 80% power."
    )
    program_scores: dict[str, float] = Field(
        {}, description="Each patient's program, in standard deviations of this cohort."
    )
    caution: str = CAUTION
