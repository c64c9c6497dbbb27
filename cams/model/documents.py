"""The documents that say how well genes predict the outcome."""

from typing import Literal

from pydantic import BaseModel, Field

from cams_core.outcome_names import Measure, Method, Regression, RiskScale
from cams_core.prognosis.folds import FOLDS

RiskGroup = Literal["good", "poor"]


class Accuracy(BaseModel):
    """The share of comparable pairs of patients that a risk puts in the right order."""

    measure: Measure = Field(description="`auc` for a binary outcome, else `concordance`.")
    value: float = Field(description="0.5 is chance, and 1 is perfect.")
    low: float = Field(description="The lower end of its 95% interval.")
    high: float = Field(description="The upper end.")
    patients: int = Field(description="The patients whom it rests on.")
    pairs: int = Field(description="The pairs of them that could be compared.")


class NestedAccuracy(BaseModel):
    """Nested cross-validation, which repeats the choice of subtype, genes and penalty by fold."""

    sentence: str = Field(description="The figures in words.")
    subtype: Accuracy | None = Field(
        description="Held-out members of each fold's subtype. It belongs to a subtype only if "
        "most folds chose that one. Null if no two of them could be compared."
    )
    whole_cohort: Accuracy | None = Field(
        description="A model of the whole cohort, judged on the same patients."
    )
    whole_cohort_everyone: Accuracy | None = Field(description="That model on all patients.")
    coverage: float = Field(description="The share of patients who fell in their fold's subtype.")
    fold_ranks: list[int | None] = Field(description="The rank of the subtype each fold chose.")


class Labels(BaseModel):
    """The user's words for the axes."""

    time: str
    event: str


class Roc(BaseModel):
    """The corners of a ROC curve, from (0, 0) to (1, 1)."""

    false_positive_rate: list[float]
    true_positive_rate: list[float]


class SurvivalCurve(BaseModel):
    """A Kaplan-Meier curve. Each value holds from its time until the next."""

    group: RiskGroup
    patients: int
    events: int
    median: float | None = Field(description="The median survival time, if it is reached.")
    time: list[float] = Field(description="0, then each time of an event or of censoring.")
    survival: list[float] = Field(description="The estimate at each time; it starts at 1.")
    low: list[float] = Field(description="The 95% band's lower edge; 0 where survival is 0.")
    high: list[float] = Field(description="Its upper edge.")
    censored: list[int] = Field(description="Patients censored at each time.")
    at_risk: list[int] = Field(description="Patients at risk at each of the comparison's `ticks`.")


class SurvivalComparison(BaseModel):
    """The good and the poor group over time."""

    curves: list[SurvivalCurve] = Field(description="One for each group that has patients.")
    ticks: list[float] = Field(description="Round times from 0, for the numbers at risk.")
    log_rank_chi_square: float | None = Field(description="Stratified if there are strata.")
    log_rank_p: float | None = Field(description="Null unless both groups can be compared.")
    hazard_ratio: float | None = Field(
        description="Poor against good, adjusted for any covariates and strata. Null if it is "
        "0 or infinite, as when a group has no event."
    )
    hazard_ratio_low: float | None = Field(description="The lower end of its 95% interval.")
    hazard_ratio_high: float | None = Field(description="The upper end.")


class SignatureGene(BaseModel):
    """A gene of the penalised model."""

    gene: str
    symbol: str | None
    coefficient: float = Field(
        description="Per unit of expression (a blend's at the mean); positive raises the risk."
    )
    standardised: float = Field(description="Per standard deviation within the subtype.")
    selected: float = Field(
        description="The share of the refits that kept the gene; in a blend, among their 100 "
        "strongest."
    )


class PatientRisk(BaseModel):
    """A member's risk, from the model that was fitted without them."""

    sample: str
    risk: float
    group: RiskGroup
    outcome: float = Field(description="1 for the event and 0 for none, or the response.")
    time: float | None


class Prognosis(BaseModel):
    """The prognostic model of the whole cohort or, with optimistic figures, of a subtype."""

    subtype_id: str
    unavailable: str | None = Field(None, description="Why there is no model, if there is none.")
    caveat: str = Field("", description="The label that must go with these figures.")
    model: Regression
    method: Method = Field("lasso", description="The paper's L1 model, or the default blend.")
    risk_scale: RiskScale = Field(
        description="`poor` is a probability of 0.5 or more, a hazard of at least the average "
        "member's, or a response of at least the members' mean."
    )
    patients: int = Field(description="Members with an outcome.")
    events: int | None
    penalty: float | None = Field(None, description="Lambda, on the scale of glmnet.")
    same_data: Accuracy | None = Field(
        None,
        description="The lasso's leave-one-out figure, which is optimistic.",
    )
    held_out: Accuracy | None = Field(
        None, description="A blend's figure, from five folds that each fitted all of it anew."
    )
    folds_agreeing: int = Field(
        0, description="How many outer folds chose this subtype or one like it."
    )
    signature: list[SignatureGene] = Field([], description="Strongest first.")
    risks: list[PatientRisk] = []
    roc: Roc | None = Field(None, description="For a binary outcome.")
    survival: SurvivalComparison | None = Field(None, description="If there are times.")
    notes: list[str] = []

    @property
    def chosen_by_folds(self) -> bool:
        """Whether the accuracy of the folds' subtypes is this one's."""
        return 2 * self.folds_agreeing > FOLDS
