"""The settings of a subtype search."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

ProposerName = Literal["modules", "trees", "spectral", "splits"]

MAX_SUBTYPES = 50_000

_PAPER = {
    "proposers": ["trees"],
    "programs": False,
    "shuffles": 10,
    "chunks": 10,
    "cuts": list(range(2, 11)),
    "min_patients": 20,
    "max_subtypes": None,
    "skip_small_n01": True,
    "stop_early": False,
    "cohort_model": "lasso",
}


class SearchSettings(BaseModel):
    """How candidates are proposed and tested. The defaults suit most cohorts."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    preset: Literal["default", "paper"] = Field(
        "default",
        description="`paper` takes the published null for N01, and the published settings for "
        "any that are not given.",
    )
    seed: int = Field(0, ge=0, lt=2**53, description="Seeds every random choice.")
    proposers: list[ProposerName] = Field(
        ["modules", "trees", "splits"],
        max_length=4,
        description="The methods that propose candidates, without sight of the outcome. splits "
        "gives the cohort's main splits, in which programs are tested. With none, only your own "
        "groups are tested.",
    )
    programs: bool = Field(
        True, description="Find gene programs, and test whether their effects differ by subtype."
    )
    shuffles: int = Field(
        2, ge=1, le=100, description="Passes over the genes. More propose more candidates."
    )
    chunks: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="Parts that genes are split into for clustering; by default 1,600 genes each.",
    )
    cuts: list[Annotated[int, Field(ge=1, le=10_000)]] = Field(
        [2, 4, 8, 16, 32, 64, 128],
        min_length=1,
        max_length=200,
        description="The numbers of clusters at which each gene tree is cut.",
    )
    min_patients: int | None = Field(
        None,
        ge=5,
        le=100_000,
        description="The smallest subtype; by default a quarter of the cohort, within 10 to 20.",
    )
    max_subtypes: int | None = Field(
        500,
        ge=1,
        le=MAX_SUBTYPES,
        description="Merge near-identical candidates and test this many of the most structured. "
        "Null tests every candidate.",
    )
    permutations: int = Field(
        499, ge=19, le=99_999, description="Permutations for the search-wide tests."
    )
    stop_early: bool = Field(
        True, description="Stop after 99 permutations when a test is plainly not significant."
    )
    n01_permutations: int = Field(
        50, ge=2, le=1000, description="Permutations within each subtype for the p-value of N01."
    )
    skip_small_n01: bool = Field(
        False, description="Leave N01 out where the normal null alone gives 2 or less."
    )
    alpha: float = Field(0.05, gt=0, le=0.5, description="The accepted rate of false alarms.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("preset") == "paper":
            return {name: _PAPER[name] for name in _PAPER if name in cls.model_fields} | given
        return given

    @field_validator("proposers", mode="before")
    @classmethod
    def _none_is_empty(cls, given: Any) -> Any:
        return [] if given in (None, "none", ["none"]) else given

    @model_validator(mode="after")
    def _alpha_is_reachable(self) -> "SearchSettings":
        if (self.permutations + 1) * self.alpha < 1:
            raise ValueError(
                f"With {self.permutations} permutations no p-value can reach alpha = {self.alpha}. "
                "Raise 'permutations' or 'alpha'."
            )
        return self

    def smallest_subtype(self, patients: int) -> int:
        return self.min_patients or max(10, min(20, patients // 4))

    def smallest_side(self, patients: int) -> int:
        """Of a main split. An interaction cannot show in a much smaller share of the cohort."""
        return self.min_patients or max(self.smallest_subtype(patients), patients // 20)
