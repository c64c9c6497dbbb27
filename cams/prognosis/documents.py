"""The document that a prognosis job ends with."""

from typing import Literal

from pydantic import BaseModel, Field

from cams.model.documents import FORMAT_VERSION, NestedAccuracy, Prognosis


class PrognosisResult(BaseModel):
    """`result.json` of a `prognosis` job."""

    format_version: int = FORMAT_VERSION
    kind: Literal["prognosis"] = "prognosis"
    verdict: Literal["predictive", "not_shown", "too_few"] = Field(
        description="`predictive` if the search supports the subtype, most folds chose it, and "
        "the interval from nested cross-validation lies above 0.5."
    )
    sentence: str
    outcome: str = Field(description="The outcome column.")
    honest: NestedAccuracy
    prognosis: Prognosis
