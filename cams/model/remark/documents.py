"""The documents of a marker's added value, regressions and absolute risks."""

from typing import Literal

from pydantic import BaseModel, Field

from cams.model.documents import Accuracy, Labels

Compared = Literal["clinical", "genes", "combined"]


class AddedValue(BaseModel):
    """The accuracy of three models on the same held-out patients."""

    sentence: str
    clinical: float = Field(description="The AUC or concordance of the covariates alone.")
    genes: float = Field(description="That of the genes alone.")
    combined: float = Field(description="That of both.")
    gain: float = Field(description="`combined` less `clinical`.")
    lower: float = Field(description="The lower end of the gain's 95% interval.")
    upper: float = Field(description="The upper end.")
    accuracies: dict[Compared, Accuracy] = Field(description="The three with their intervals.")
    apparent_clinical: float | None = Field(
        None, description="Fitted and judged on everyone. Null where the genes were fitted too."
    )
    apparent_combined: float | None = None
    likelihood_ratio: float | None = Field(None, description="Between those two fits.")
    p: float | None = Field(None, description="Its p-value, on one degree of freedom.")


class RegressionRow(BaseModel):
    """One row of `regression.tsv`: a hazard ratio, odds ratio or slope, and its 95% interval."""

    analysis: Literal["univariable", "multivariable"]
    variable: str
    comparison: str = Field(description="Per what, or which level against which.")
    estimate: float | None = Field(description="Null if it is infinite.")
    lower: float | None
    upper: float | None
    p: float | None = Field(description="Wald's.")
    p_proportional: float | None = Field(
        description="Of a Cox model: a small value says that the variable's effect changes in time."
    )


class SignatureValue(BaseModel):
    """A user's gene list, scored as the mean of its standardised genes."""

    signature: str
    accuracy: Accuracy | None = Field(description="Alone, on held-out patients.")
    effect: RegressionRow | None = Field(description="Adjusted for any covariates and strata.")
    added_value: AddedValue | None = Field(description="Null without covariates.")


class FlowStep(BaseModel):
    """One row of `flow.tsv`."""

    step: str
    patients: int


class Characteristic(BaseModel):
    """One row of `characteristics.tsv`: a count and share, or a median and quartiles."""

    variable: str
    level: str
    all: str
    good: str = Field(description="Among the patients with a good prognosis by their genes.")
    poor: str


class CalibrationGroup(BaseModel):
    """Patients of a like predicted risk."""

    patients: int
    predicted: float
    observed: float | None = Field(description="Null if their follow-up ends too soon.")
    lower: float | None
    upper: float | None


class TimedAuc(BaseModel):
    """How often a patient with the event by `time` has a higher risk than one without."""

    model: Compared
    time: float
    auc: float
    lower: float
    upper: float


class AbsoluteRisk(BaseModel):
    """The probability of the event by the genes and any covariates, for held-out patients."""

    time: float | None = Field(description="Null for a binary outcome.")
    observed: float = Field(description="The share with the event by then.")
    predicted: float = Field(description="The mean of the risks.")
    slope: float | None = Field(description="Calibration slope; below 1, risks are too extreme.")
    brier: float
    brier_null: float = Field(description="The Brier score of giving everyone the observed risk.")
    calibration: list[CalibrationGroup]
    auc: list[TimedAuc]
    risks: dict[str, float] = Field(description="By sample.")


class Remark(BaseModel):
    """The patients, the regressions and the absolute risks."""

    labels: Labels
    effect: str = Field(description="What the regressions estimate.")
    flow: list[FlowStep]
    median_follow_up: float | None = Field(description="By reverse Kaplan-Meier, if reached.")
    characteristics: list[Characteristic]
    regression: list[RegressionRow]
    p_proportional: float | None = Field(description="The global test of the fullest Cox model.")
    absolute_risk: AbsoluteRisk | None = Field(description="Null if it cannot be estimated.")
    notes: list[str]


class Appraisal(BaseModel):
    """What a prognosis and a validation both report, where there are enough events."""

    added_value: AddedValue | None = Field(None, description="Null without covariates.")
    signatures: list[SignatureValue] = Field([], description="The user's own gene lists.")
    remark: Remark | None = None
