"""The documents that describe new patients, and whether a subtype holds among them."""

from typing import Literal

from pydantic import BaseModel, Field

from cams.jobs.manifest import Summary
from cams.model.documents import (
    Accuracy,
    RiskGroup,
    Roc,
    SurvivalComparison,
)
from cams.model.portable import SubtypeModel
from cams.model.remark.documents import Appraisal
from cams.reading.dataset import Reading
from cams.reading.outcome import OutcomeReading
from cams.search.programs.documents import PER_SD, EffectInterval
from cams.validation.treatment_documents import TreatmentReplication
from cams_core.outcome_names import RiskScale

ValidationVerdict = Literal[
    "replicated", "subtype_only", "not_replicated", "contradicted", "placed"
]


class PlacedPatient(BaseModel):
    """One row of `patients.tsv`."""

    sample: str
    subtype_id: str
    member: bool | None = Field(
        description="Null if the patient lacks most markers, or is not on the model's scale."
    )
    risk: float | None = Field(
        description="The risk if the patient is a member. Null if the model gives no risk, or the "
        "patient lacks most of its signature."
    )
    risk_group: RiskGroup | None = Field(description="For members only.")
    confidence: float | None = Field(description="The probability that `member` is right.")
    p_member: float | None = Field(description="The probability of being a member.")
    genes_missing: int = Field(description="Marker and signature genes without a value.")


class GeneMatch(BaseModel):
    """How many of the model's genes the new data have."""

    markers: int = Field(description="Genes that place a patient.")
    markers_missing: int
    signature: int = Field(description="Genes that give the risk.")
    signature_missing: int
    missing: list[str] = Field(description="The ids of both kinds that were not found.")
    by_symbol: int = Field(0, description="Those of both kinds that were found by symbol alone.")


class Prediction(BaseModel):
    """New patients, placed by a subtype's model."""

    subtype_id: str
    risk_scale: RiskScale | None
    scaling: Literal["discovery", "aligned", "cohort"] = Field(
        description="How values were brought to the model's scale: as they are, by a shift and a "
        "factor for each patient, or by each gene's mean and deviation in a reference cohort."
    )
    genes: GeneMatch
    notes: list[str]
    patients: list[PlacedPatient]


class SubtypeReplication(BaseModel):
    """Do the markers move together in the new cohort, and split it?"""

    replicates: bool | None = Field(description="Null if it cannot be judged.")
    members: int
    share: float = Field(description="The share of the new patients who are members.")
    share_discovery: float
    coherence: float | None = Field(description="The markers' mean correlation, signs aligned.")
    coherence_discovery: float | None
    p: float | None = Field(description="The empirical p-value of that, against random genes.")


class PrognosisReplication(BaseModel):
    """Does the risk predict the new members' outcome?"""

    replicates: bool | None = Field(
        description="Whether the interval of `inside` lies above 0.5. Null with too few events."
    )
    events: int | None = Field(None, description="Among the members who were tested.")
    inside: Accuracy | None = Field(description="Among the members.")
    outside: Accuracy | None = Field(description="The same risk among the other patients.")
    roc: Roc | None
    survival: SurvivalComparison | None


class InteractionReplication(BaseModel):
    """Does the program's effect differ between the sides as it did in the search?"""

    program: str
    verdict: Literal["replicated", "not_replicated", "contradicted"] | None = Field(
        None, description="Null if it could not be tested."
    )
    untested: str | None = Field(None, description="Why not, if so.")
    placed_by: Literal["column", "genes"] = Field(description="What said who is inside.")
    genes: int = Field(description="The program's genes.")
    genes_missing: int
    patients_inside: int = Field(description="New patients with an outcome.")
    patients_outside: int
    inside: EffectInterval | None = Field(None, description=f"{PER_SD}.")
    outside: EffectInterval | None = None
    difference: EffectInterval | None = Field(
        None, description="Inside over outside; for slopes, inside less outside."
    )
    z: float | None = Field(None, description="The score test of a larger effect inside.")
    p: float | None = Field(None, description="One-sided, in the search's direction.")
    detectable: float | None = Field(
        None, description="The `difference` that these patients would have shown with 80% power."
    )
    discovery_inside: EffectInterval | None = Field(description="What the search found.")
    discovery_outside: EffectInterval | None


class ValidationSummary(Appraisal, Prediction, Summary):
    """`result.json` of a `validation` job."""

    kind: Literal["validation"] = "validation"
    verdict: ValidationVerdict = Field(
        description="That of `interaction`, if it was tested. Otherwise `replicated`: the subtype "
        "and its prognosis; `subtype_only`: the prognosis failed or could not be judged; `placed`: "
        "too few new patients to judge either."
    )
    interaction: InteractionReplication | None = Field(
        None, description="Null unless the model carries one."
    )
    treatment: TreatmentReplication | None = Field(
        None, description="Null unless the model carries one. If it `decides`, it is the verdict."
    )
    subtype: SubtypeReplication
    prognosis: PrognosisReplication | None = Field(description="Null without an outcome.")
    outcome: OutcomeReading | None
    tested: str | None = Field(
        None, description="The event, counts, times and adjustment, as `sentence` states them."
    )
    model: SubtypeModel | None = Field(
        None,
        description="The model that was applied, calibrated for these patients' platform if that "
        "was needed. Null in results of release 0.1.0.",
    )
    reading: Reading
