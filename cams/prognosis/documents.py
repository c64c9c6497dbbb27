"""The document that a prognosis job ends with."""

from typing import Literal

from pydantic import Field

from cams.jobs.manifest import Summary
from cams.model.documents import NestedAccuracy, Prognosis


class PrognosisSummary(Summary):
    """`result.json` of a `prognosis` job."""

    kind: Literal["prognosis"] = "prognosis"
    verdict: Literal["predictive", "not_shown", "too_few"] = Field(
        description="`predictive` if the search supports the subtype, most folds chose it, and "
        "the interval from nested cross-validation lies above 0.5."
    )
    outcome: str = Field(description="The outcome column.")
    honest: NestedAccuracy
    prognosis: Prognosis
