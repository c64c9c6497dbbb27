"""The user's choice of an outcome, and the account of how its columns were understood."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from cams.reading.cells import as_text


def _label(value: object) -> object:
    value = value.item() if hasattr(value, "item") else value
    return as_text(value) if isinstance(value, int | float) else value


Label = Annotated[str, BeforeValidator(_label, json_schema_input_type=str | float | bool)]


class StudyOutcome(BaseModel):
    """What one study has in place of the common choice."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    outcome: str | None = Field(None, description="Its outcome column.")
    event: Label | None = Field(None, description="Its value for the event.")
    reference: Label | None = Field(None, description="The value to compare that with.")
    others: Literal["censor", "event", "drop"] | None = Field(
        None, description="What its further values count as."
    )
    time: str | None = Field(None, description="Its column of times.")
    censor_time: str | None = Field(None, description="That of its censored patients.")
    time_factor: float | None = Field(
        None,
        ge=1e-6,
        le=1e6,
        description="What brings its times to the common unit. 1 says that they are in it.",
    )

    @property
    def codes_itself(self) -> bool:
        return self.event is not None or self.reference is not None


def _by_study(given: object) -> object:
    """A command gives texts such as 'lung_beer:outcome=status'."""
    if not isinstance(given, list | tuple):
        return given
    studies: dict[str, dict[str, str]] = {}
    for text in given:
        if not (parts := re.fullmatch(r"(.+?):([a-z_-]+)=(.+)", str(text))):
            raise ValueError("Write each as STUDY:OPTION=VALUE, such as b:outcome=status")
        study, name, value = parts.groups()
        if studies.setdefault(study, {}).setdefault(name.replace("-", "_"), value) != value:
            raise ValueError(f"It gives {name} twice for one study")
    return studies


class OutcomeChoice(BaseModel):
    """Which clinical columns make the outcome."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    outcome: str = Field(description="The clinical column to predict.")
    event: Label | None = Field(
        None,
        description="The value that is the event: the unfavourable one, such as death. It is "
        "inferred only where it is plain.",
    )
    reference: Label | None = Field(
        None, description="The value to compare the event with, if the column has more than two."
    )
    others: Literal["auto", "censor", "event", "drop"] = Field(
        "auto",
        description="What the outcome's further values count as: censor (no event), event, or "
        "drop. With a time, auto censors the living and deaths of other causes, and asks about "
        "anything else. Without one, it drops what is neither the event nor the reference.",
    )
    time: str | None = Field(None, description="The column of times to the event or censoring.")
    censor_time: str | None = Field(
        None,
        description="The column of times to the last follow-up, if time holds only the events'. "
        "The GDC's days_to_death and days_to_last_follow_up are combined without it.",
    )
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
    covariates: list[str] = Field(
        [],
        description="Columns to adjust for, such as age or stage. Numbers that are codes, as in a "
        "batch, are categories.",
    )
    strata: list[str] = Field(
        [],
        description="Columns, such as batch, within which outcomes are permuted. Matrices that "
        "were given together are strata already.",
    )
    by_study: Annotated[dict[str, StudyOutcome], BeforeValidator(_by_study)] = Field(
        {},
        description="By a study's name, its own outcome, event, reference, others, time, "
        "censor_time or time_factor. In a command: STUDY:outcome=status, and so on.",
    )
    allow_informative_missing: bool = Field(
        False,
        description="Go on even if who lacks a time, a covariate or a usable sample depends on "
        "the outcome.",
    )


class OutcomeReading(BaseModel):
    """How the outcome was understood."""

    column: str = Field(description="The outcome column.")
    kind: Literal["binary", "survival", "continuous"] = Field(description="The type of outcome.")
    event: str | None = Field(None, description="The value that counts as the event.")
    reference: str | None = Field(None, description="The value that it is compared with.")
    other_events: list[str] = Field([], description="Further values that count as the event.")
    censored: list[str] = Field([], description="Further values that count as no event.")
    time: str | None = Field(None, description="The time column.")
    censor_time: str | None = Field(None, description="That of the censored, if it is another.")
    horizon: float | None = Field(None, description="The time at which follow-up was cut.")
    patients: int = Field(description="Patients for whom everything the tests need is known.")
    events: int | None = Field(None, description="Those of them with the event.")
    non_events: int | None = Field(None, description="Those without it, or censored.")
    missing: int = Field(description="Patients who are left out of the tests.")
    covariates: list[str] = Field([], description="The name of each column of the covariates.")
    strata: list[str] = Field([], description="The name of each stratum, in the order of codes.")
    notes: list[str] = Field([], description="What was inferred or left out, a sentence each.")
