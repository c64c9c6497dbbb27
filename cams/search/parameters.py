"""The parameters of a subtype search."""

from typing import Annotated, Final

from pydantic import Field

from cams.reading.outcome import OutcomeChoice
from cams.search.treatment.choice import SearchedTreatment
from cams_core.outcome_names import Method
from cams_core.settings import SearchSettings

MOST_SIGNATURES = 1000
SEARCH: Final = "subtype_search"
"""The name of this kind of job."""


class SearchParameters(SearchSettings, SearchedTreatment, OutcomeChoice):
    """The outcome, and how to search for subtypes inside which genes predict it."""

    study: str | None = Field(
        None,
        description="The clinical column that names each sample's study, if one matrix holds "
        "several. Genes are standardised within each, and each is a stratum.",
    )
    groups: list[str] = Field(
        [],
        max_length=50,
        description="Clinical columns whose values are tested as subtypes too. They must have "
        "been made without the outcome.",
    )
    patient_groups: dict[str, list[str]] = Field(
        {}, max_length=5000, description="Named lists of sample ids to test as subtypes too."
    )
    signatures: dict[str, Annotated[list[str], Field(min_length=1)]] = Field(
        {},
        max_length=MOST_SIGNATURES,
        description="Your own gene lists by name, as ids or symbols, to test as programs. The "
        "library and the command also take a GMT file.",
    )
    follow_up: bool = Field(
        True,
        description="Add nested cross-validation and, for the leading families, prognosis, "
        "stability, markers, clinical tables, enrichment and models.",
    )
    cohort_model: Method = Field(
        "blend",
        description="The whole cohort's prognostic model: a blend of broad programs, leading genes "
        "and any dependence on a subtype, or the paper's lasso, which every subtype has.",
    )
    leading_families: int = Field(3, ge=1, le=100, description="How many families to follow up.")

    def resolved(self) -> "SearchParameters":
        """The paper's outcome is binary, so under its preset a time serves the curves only."""
        if self.preset == "paper" and self.time and self.outcome_type == "auto":
            return self.model_copy(update={"outcome_type": "binary"})
        return self
