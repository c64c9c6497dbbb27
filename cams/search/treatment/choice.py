"""The user's choice of a treatment."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from cams.reading.outcome import Label


class TreatmentChoice(BaseModel):
    """Which clinical column holds the arms, and which two of them are compared."""

    treatment: str | None = Field(
        None,
        description="The column of each patient's treatment arm, to ask who benefits. The answer "
        "is causal only if the arms were randomised.",
    )
    control: Label | None = Field(
        None,
        description="The arm that effects are measured from. It is inferred only where it is "
        "plain, as for placebo.",
    )
    treated: Label | None = Field(
        None, description="The arm to compare with the control, if there are more than two."
    )


class SearchedTreatment(TreatmentChoice):
    """In a search, no column can be taken over from elsewhere."""

    @model_validator(mode="after")
    def _names_a_column(self) -> Self:
        if self.treatment is None and (self.control, self.treated) != (None, None):
            raise ValueError("An arm is named, but no column of arms. Name it with 'treatment'.")
        return self
