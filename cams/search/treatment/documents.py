"""The documents that describe a treatment's effect, and whom it depends on."""

from typing import Literal

from pydantic import BaseModel, Field

from cams.search.family_documents import ClinicalAssociation
from cams.search.programs.documents import EffectInterval, Portrait
from cams_core.treatment.claims import TreatmentVerdict

EFFECT = "The hazard ratio, odds ratio or mean difference of the treated against the controls"
CAUTION = (
    "These effects are causal only if the treatment was randomised. Otherwise they may reflect "
    "who was given it, whatever is adjusted for."
)


class ArmsReading(BaseModel):
    """How the treatment's column was understood."""

    column: str
    control: str = Field(description="The value that effects are measured from.")
    treated: str = Field(description="The value that is compared with it.")
    patients_control: int = Field(description="Those with everything that the tests need.")
    patients_treated: int


class _Test(BaseModel):
    p_differs: float = Field(
        description="Do the two effects differ? Allows for all prior hypotheses if this is one, "
        "and otherwise for all other splits and programs."
    )
    verdict: Literal["differs", "none"] = Field(description="Whether that is claimed.")
    prior: bool = Field(description="Whether it is one of the user's own groups or signatures.")
    z: float = Field(description="The score test of a higher first effect, corrected for nothing.")


class _SubtypeEffects(BaseModel):
    subtype_id: str
    effect_inside: float | None = Field(
        description=f"{EFFECT}, not corrected for selection. Null if it is infinite."
    )
    effect_inside_lower: float | None = Field(description="The lower end of its 95% interval.")
    effect_inside_upper: float | None
    effect_outside: float | None = Field(description="The same among the other patients.")
    effect_outside_lower: float | None
    effect_outside_upper: float | None


class TreatmentInSubtype(_Test, _SubtypeEffects):
    """One row of `treatment.tsv`. A split has two: first the side where the treatment does more."""

    group: str | None = Field(description="The name of a group that the user supplied.")
    patients_treated: int = Field(description="Inside the subtype.")
    patients_control: int


class _ProgramEffects(BaseModel):
    program: str
    effect_high: float | None = Field(
        description=f"{EFFECT}, one standard deviation above the program's mean."
    )
    effect_high_lower: float | None = Field(description="The lower end of its 95% interval.")
    effect_high_upper: float | None
    effect_low: float | None = Field(description="The same at one below.")
    effect_low_lower: float | None
    effect_low_upper: float | None
    change: float | None = Field(
        description="The factor by which a standard deviation of the program changes the ratio, "
        "or what it adds to the mean difference."
    )
    change_lower: float | None
    change_upper: float | None


class TreatmentAlongProgram(_Test, _ProgramEffects):
    """One row of `treatment_programs.tsv`."""


class TreatmentLead(BaseModel):
    """The split or program that the effect depends on most clearly, among those of its family.

    For a program, inside is one standard deviation above its mean and outside is one below.
    """

    subtype: Portrait | None = Field(description="The side where the treatment does more.")
    group: str | None = Field(description="That side's name, if the user supplied it.")
    program: str | None
    prior: bool = Field(description="Whether it is one of the user's own hypotheses.")
    verdict: Literal["differs", "none"]
    p_differs: float
    corrected_inside: EffectInterval | None = Field(
        description=f"{EFFECT}, corrected for its selection. This is the figure to quote."
    )
    corrected_outside: EffectInterval | None
    naive_inside: EffectInterval | None = Field(
        description="As observed, which overstates the gap."
    )
    naive_outside: EffectInterval | None
    sentence: str


class TreatmentSummary(ArmsReading):
    """`treatment` in `result.json`."""

    verdict: TreatmentVerdict = Field(
        description="`uniform`: there is an effect, and it is not shown to depend on anything; "
        "`none`: neither is shown."
    )
    sentence: str
    caution: str = CAUTION
    effect: EffectInterval | None = Field(
        description=f"{EFFECT}, in all patients. Like every effect here it is adjusted for the "
        "covariates, the strata and the cohort's prognostic score."
    )
    p: float = Field(description="Its p-value.")
    effect_without_score: EffectInterval | None = Field(
        description="For covariates and strata alone."
    )
    lead: TreatmentLead | None = Field(
        description="What the verdict rests on or, without a claim, the best candidate. Null if "
        "nothing could be tested."
    )
    second: TreatmentLead | None = Field(
        description="With prior hypotheses and a blind search, the best of the other family."
    )
    splits: int = Field(description="Those that were tested.")
    programs: int
    balance: list[ClinicalAssociation] = Field(
        description="The arms against the prognostic score and each clinical column, the least "
        "balanced first. Inside is the treated arm."
    )
    warnings: list[str]

    @property
    def leads(self) -> list[TreatmentLead]:
        return [one for one in (self.lead, self.second) if one]

    @property
    def claim(self) -> TreatmentLead | None:
        """The lead, if the effect is shown to depend on it."""
        return self.lead if self.lead and self.lead.verdict == "differs" else None
