"""The documents that describe a search, in `result.json` and over HTTP."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from cams.jobs.manifest import Summary
from cams.reading.dataset import Reading
from cams.reading.outcome import OutcomeReading
from cams.search.parameters import SEARCH
from cams.search.programs.documents import Interaction, ProgramSummary
from cams.search.studies.documents import AcrossStudies
from cams.search.treatment.documents import TreatmentInSubtype, TreatmentSummary
from cams_core.inference.verdicts import SubtypeVerdict, Verdict

COHORT = "cohort"
"""Stands for the whole cohort where a SubtypeID is expected."""

FdrMethod = Literal["corrected", "standard", "svd"]


class SubtypeName(NamedTuple):
    """The parts of a SubtypeID. On a server the prefix is the id of its search."""

    prefix: str
    rank: str

    @classmethod
    def of(cls, subtype_id: str) -> Self:
        prefix, _, rank = subtype_id.partition("-")
        return cls(prefix, rank)


class SubtypeRow(BaseModel):
    """One row of `subtypes.tsv`."""

    subtype_id: str = Field(description="The job's prefix and the subtype's rank.")
    genes_in_cluster: int = Field(description="Genes that identify the subtype.")
    patients_in_subtype: int = Field(description="Its patients, with or without an outcome.")
    n01: int | None = Field(description="Genes with an FDR below 0.1 within it.")
    n01_p: float | None = Field(description="The p-value of N01. It does not allow for the search.")
    n01_q: float | None = Field(description="The standard FDR over all subtypes' `n01_p`.")
    ratio: float | None = Field(description="P-values up to 0.2, over the number expected.")
    p_association: float = Field(
        description="Do genes predict the outcome inside it? An empirical p-value, adjusted for "
        "the whole search (Westfall-Young)."
    )
    p_specific: float | None = Field(
        description="Is that relation different outside it? Adjusted likewise. "
        "Null when no subtype is associated."
    )
    verdict: SubtypeVerdict = Field(description="What the search-wide tests support.")
    family: int = Field(description="Subtypes with much the same patients share this number.")
    rank: int = Field(description="1 for the best.")
    patients_tested: int = Field(description="Its patients who have an outcome.")
    events: int | None = Field(description="Those of them with the event.")
    plain_score: float = Field(description="The mean z² of its ten best genes.")
    whitened_score: float = Field(description="The same with hidden heterogeneity removed.")
    contrast_score: float | None = Field(description="The same for inside against outside.")
    times_found: int = Field(description="How often it, or a near copy, was proposed.")
    origin: str = Field(description="The proposer, or the supplied group's name.")
    p_differs: float | None = Field(
        None,
        description="For a side of a split: does any program's effect differ outside it? The "
        "p-value of its first row in `interactions.tsv`.",
    )
    p_beyond_cohort: float | None = Field(None, description="That row's second p-value.")


class GeneRatios(BaseModel):
    """A gene's hazard or odds ratio per standard deviation; null for a continuous outcome."""

    ratio: float | None = Field(None, description="Inside, adjusted as the search was.")
    ratio_lower: float | None = Field(None, description="The lower end of its 95% interval.")
    ratio_upper: float | None = None
    ratio_outside: float | None = Field(None, description="The same among the other patients.")
    ratio_outside_lower: float | None = None
    ratio_outside_upper: float | None = None


class _ListedGene(BaseModel):
    gene: str = Field(description="The gene's id.")
    symbol: str | None = Field(description="Its symbol, if the dataset has symbols.")
    effect: float = Field(
        description="Its slope on the outcome's score inside the subtype; for a binary outcome, "
        "the event class's mean less the other's."
    )
    effect_outside: float | None = Field(description="The same among the other patients.")
    t: float = Field(description="The t-statistic inside the subtype.")
    p: float = Field(description="Its two-sided p-value, corrected for nothing.")
    fdr: float | None = Field(
        description="Its FDR within the subtype, not allowing for the search."
    )
    evidence: str = Field(
        description="Why it is listed, joined by `|`: `n01` (FDR below 0.1), and the scores "
        "that it is behind (`plain`, `whitened`, `contrast`)."
    )


class OutcomeGene(GeneRatios, _ListedGene):
    """A gene that predicts the outcome within a subtype."""


class SubtypeDetail(SubtypeRow):
    """A subtype with its patients and genes."""

    patients: list[str] = Field(description="Sample ids.")
    identifier_genes: list[str] = Field(description="The ids of the genes that identify it.")
    outcome_genes: list[OutcomeGene] = Field(description="Strongest first.")
    interactions: list[Interaction] = Field([], description="Every program that was tested in it.")
    treatment: TreatmentInSubtype | None = Field(None, description="Its row of `treatment.tsv`.")


class CohortSummary(BaseModel):
    """The whole cohort, and its own test."""

    patients: int = Field(description="Patients with an outcome, who were tested.")
    patients_clustered: int = Field(description="All patients, among whom subtypes were sought.")
    genes: int = Field(description="Genes that were used.")
    genes_constant: int = Field(description="Genes left out as constant.")
    genes_missing: int = Field(description="Genes left out as more than 20% missing.")
    p_association: float = Field(description="Do genes predict the outcome in the whole cohort?")
    n01: int | None = Field(description="Genes with an FDR below 0.1 in the whole cohort.")
    ratio: float | None = Field(description="P-values up to 0.2, over the number expected.")


class SearchCounts(BaseModel):
    """How much the search tried and found."""

    subtypes: int = Field(description="Candidates that were tested.")
    associated: int = Field(description="Those that are associated, or have a stronger verdict.")
    specific: int = Field(description="Those that are specific.")
    differs: int = Field(0, description="Those in which a program's effect differs, and no more.")
    splits: int = Field(0, description="Splits in which programs were tested.")
    families: int = Field(description="Families among all of them.")
    permutations: int = Field(description="Permutations that the association test used.")
    specificity_permutations: int = Field(description="Those that the specificity test used.")


class SearchSummary(ProgramSummary, Summary):
    """`result.json`, but for its subtypes."""

    kind: Literal["subtype_search"] = Field(SEARCH, description="The kind of job.")
    prefix: str = Field(description="What every SubtypeID starts with.")
    verdict: Verdict = Field(description="The analysis's verdict; `none` is a proper answer.")
    sentence: str = Field(description="What was found, how sure it is and what to do next.")
    p_any: float = Field(description="The p-value for any association, in a subtype or overall.")
    cohort: CohortSummary
    counts: SearchCounts
    outcome: OutcomeReading
    treatment: TreatmentSummary | None = Field(
        None, description="Who benefits, if a treatment was named. All else is adjusted for it."
    )
    across_studies: list[AcrossStudies] = Field(
        [], description="With several studies: each hypothesis and finding, study by study."
    )
    reading: Reading
    notes: list[str] = Field(description="What to know about this search, a sentence each.")
    parameters: dict[str, Any] = Field(description="Every parameter, and the libraries' versions.")
