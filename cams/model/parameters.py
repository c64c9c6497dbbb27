"""How a job that builds on a search names its subtype."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class OfSubtype(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    subtype_id: str | None = Field(
        None, max_length=100, description="The subtype; by default the search's best."
    )
    source_job_id: str | None = Field(
        None, max_length=100, description="The search, if `subtype_id` is not given."
    )
    whole_cohort: bool = Field(False, description="Use a model of all patients, not a subtype's.")

    @property
    def subtype(self) -> str:
        return "cohort" if self.whole_cohort else self.subtype_id or "1"


def named_model(parameters: Mapping[str, Any], otherwise: str) -> str:
    """What a job's name calls the model that its submitted parameters pick."""
    whole = "the whole cohort's model" if parameters.get("whole_cohort") else None
    return whole or parameters.get("subtype_id") or otherwise
