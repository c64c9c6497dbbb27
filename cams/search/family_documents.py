"""The documents that say what a subtype is: its family, clinical make-up and gene sets."""

from typing import Literal

from pydantic import BaseModel, Field

from cams.model.documents import NestedAccuracy, Prognosis
from cams.model.measures import subtype_sentence, whole_cohort_sentence
from cams.model.portable import WeightedGene
from cams_core.inference.verdicts import SubtypeVerdict


class LevelCount(BaseModel):
    """One value of a clinical column."""

    value: str
    inside: int
    outside: int

    def __str__(self) -> str:
        return f"{self.value}: {self.inside} in, {self.outside} out"


class ClinicalAssociation(BaseModel):
    """A subtype against one clinical column."""

    column: str
    test: Literal["fisher", "chi_square", "rank_sum"] | None = Field(
        description="Null for a column that is constant, or different for nearly every patient."
    )
    patients: int = Field(description="Patients with a value.")
    strength: float | None = Field(
        None, description="From 0 to 1: Cramér's V, or the size of the rank-biserial correlation."
    )
    p: float | None = None
    q: float | None = Field(None, description="The Benjamini-Hochberg FDR over the columns.")
    mirrors: bool = Field(False, description="Whether the subtype largely follows this column.")
    levels: list[LevelCount] = Field([], description="The table, for a column of categories.")
    median_inside: float | None = Field(None, description="For a column of numbers.")
    median_outside: float | None = None


class Enrichment(BaseModel):
    """The overlap of a subtype's genes with one gene set, against the measured genes."""

    genes_tested: Literal["identifier", "outcome"] = Field(description="Which of its gene lists.")
    gene_set: str
    overlap: int
    expected: float = Field(description="The overlap of a random list of measured genes.")
    set_size: int = Field(description="Measured genes in the set.")
    list_size: int
    background: int = Field(description="Measured genes; probes of one symbol count once.")
    p: float = Field(description="Hypergeometric. Genes that move together make it too small.")
    q: float = Field(description="The Benjamini-Hochberg FDR over the sets.")
    genes: list[str] = Field(description="The overlap.")


class Marker(BaseModel):
    """A gene that sets a family's patients apart. It defines them, so it has no p-value."""

    gene: str
    symbol: str | None
    difference: float = Field(description="The mean inside less the mean outside.")
    standardised: float = Field(description="That over the pooled standard deviation.")


class FamilyRow(BaseModel):
    """Subtypes with much the same patients."""

    family: int = Field(description="Its number in `subtypes.tsv`.")
    subtype_id: str = Field(description="Its leader, the best-ranked of its subtypes.")
    verdict: SubtypeVerdict = Field(description="The leader's.")
    subtypes: int
    patients: int = Field(description="Patients with a consensus of at least 0.5.")


class Family(FamilyRow):
    """A family with its patients and markers."""

    consensus: dict[str, float] = Field(
        description="For every sample, the share of the family's proposals that hold it."
    )
    stability: float = Field(
        description="The mean Jaccard index with which resampled patients, clustered on the "
        "leader's identifier genes, give the family again. Below 0.75 its edge is blurred."
    )
    markers: list[Marker] = Field(description="Strongest first.")


class LeadingFamily(Family):
    """A family with the follow-up of its leader."""

    prognosis: Prognosis
    clinical: list[ClinicalAssociation] = Field(description="Every column, the closest first.")
    enrichment: list[Enrichment] | None = Field(
        description="The best sets for each gene list; null without gene sets."
    )
    warnings: list[str] = Field(description="Reasons for doubt, a sentence each.")


class FollowUp(BaseModel):
    """What a search adds to its verdict by default."""

    honest: NestedAccuracy
    families: list[LeadingFamily]
    cohort_genes: list[WeightedGene] = Field(
        [], description="The strongest genes of the whole cohort's model."
    )

    def of_cohort(self, adjusted: bool) -> str:
        """The accuracy of the whole cohort's model, which may be `adjusted` for covariates."""
        if (figure := self.honest.whole_cohort_everyone) is None:
            return "Too few patients could be compared to judge the whole cohort's model."
        if not adjusted:
            return whole_cohort_sentence(figure)
        does = "is" if figure.low > 0.5 else "is not shown to be"
        return (
            f"In cross-validation, the whole cohort's model {does} prognostic among patients with "
            "like covariates. Its prognosis report gives the gain over them."
        )

    def of_subtype(self, prognosis: Prognosis, adjusted: bool) -> str:
        return subtype_sentence(prognosis, self.honest, adjusted)
