"""What a user can choose about the tables and figures of a prognosis or a validation."""

from typing import Annotated

from pydantic import BaseModel, Field

MOST_SIGNATURES = 50


class RemarkChoices(BaseModel):
    signatures: dict[str, Annotated[list[str], Field(min_length=1)]] = Field(
        {},
        max_length=MOST_SIGNATURES,
        description="Your own gene lists by name, to judge beside the model. The library and the "
        "command also take a GMT file.",
    )
    risk_time: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="The time of the absolute risks, in the unit of the time column; by default a "
        "round time within the median follow-up.",
    )
    time_label: str | None = Field(
        None, max_length=60, description="The time axes' title, such as 'Months since surgery'."
    )
    event_label: str | None = Field(
        None, max_length=40, description="What the axes call the event, such as 'relapse'."
    )
