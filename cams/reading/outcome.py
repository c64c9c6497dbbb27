"""The user's choice of an outcome, and the account of how its columns were understood."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from cams.reading.cells import as_text


def _label(value: object) -> object:
    value = value.item() if hasattr(value, "item") else value
    return as_text(value) if isinstance(value, int | float) else value


Label = Annotated[str, BeforeValidator(_label, json_schema_input_type=str | float | bool)]


class OutcomeChoice(BaseModel):
    """Which clinical columns make the outcome."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    outcome: str = Field(description="The clinical column to predict.")
    event: Label | None = Field(
        None, description="The value that is the event. It is inferred only where it is plain."
    )
    reference: Label | None = Field(
        None, description="The value to compare the event with, if the column has more than two."
    )
    time: str | None = Field(None, description="The column of times to the event or censoring.")
    outcome_type: Literal["auto", "binary", "survival", "continuous"] = Field(
        "auto",
        description="auto is survival with a time, continuous for many different numbers, and "
        "otherwise binary. With binary, a time serves the survival curves only.",
    )
    horizon: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="Make the outcome binary: the event by this time against follow-up that "
        "reaches it. With outcome_type survival, censor everyone at this time.",
    )
    covariates: list[str] = Field([], description="Columns to adjust for, such as age or stage.")
    strata: list[str] = Field(
        [], description="Columns, such as batch or study, within which outcomes are permuted."
    )


class OutcomeReading(BaseModel):
    """How the outcome was understood."""

    column: str = Field(description="The outcome column.")
    kind: Literal["binary", "survival", "continuous"] = Field(description="The type of outcome.")
    event: str | None = Field(None, description="The value that counts as the event.")
    reference: str | None = Field(None, description="The value that it is compared with.")
    time: str | None = Field(None, description="The time column.")
    horizon: float | None = Field(None, description="The time at which follow-up was cut.")
    patients: int = Field(description="Patients for whom everything the tests need is known.")
    events: int | None = Field(None, description="Those of them with the event.")
    non_events: int | None = Field(None, description="Those without it, or censored.")
    missing: int = Field(description="Patients who are left out of the tests.")
    covariates: list[str] = Field([], description="The name of each column of the covariates.")
    strata: list[str] = Field([], description="The name of each stratum, in the order of codes.")
    notes: list[str] = Field([], description="What was inferred or left out, a sentence each.")
