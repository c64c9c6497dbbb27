"""How a job that builds on a search names its subtype."""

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
