"""The document that a prognosis job ends with."""

from typing import Any, Literal

from pydantic import Field, field_validator

from cams.jobs.manifest import Summary
from cams.model.documents import Accuracy, NestedAccuracy, Prognosis
from cams.model.remark.documents import Appraisal
from cams.reading.dataset import Reading
from cams.reading.outcome import OutcomeReading

PrognosisVerdict = Literal["prognostic", "not_shown", "too_few"]


class PrognosisSummary(Appraisal, Summary):
    """`result.json` of a `prognosis` job."""

    kind: Literal["prognosis"] = "prognosis"
    verdict: PrognosisVerdict = Field(
        description="`prognostic` if the search supports these patients' signal, and the interval "
        "of `accuracy` lies above 0.5."
    )
    outcome: str = Field(description="The outcome column.")
    tested: OutcomeReading | None = Field(None, description="How the search coded it.")
    reading: Reading | None = Field(None, description="How the search's data were read.")
    accuracy: Accuracy | None = Field(
        None,
        description="This model's on held-out patients; with covariates, of the part of its risk "
        "that they do not explain. Null for a subtype that most folds did not choose.",
    )
    honest: NestedAccuracy = Field(description="The search's, whichever subtypes its folds chose.")
    prognosis: Prognosis

    @field_validator("verdict", mode="before")
    @classmethod
    def _as_now_called(cls, verdict: Any) -> Any:
        """Results of version 1 have another word."""
        return "prognostic" if verdict == "predictive" else verdict
