"""The documents that describe programs, and where they predict the outcome."""

from typing import Literal

from pydantic import BaseModel, Field

PER_SD = "A hazard ratio, an odds ratio or a slope, per standard deviation of the program"


class EffectInterval(BaseModel):
    """A hazard ratio, an odds ratio or a slope, with its 95% interval."""

    value: float
    lower: float
    upper: float


class Program(BaseModel):
    """A set of genes whose mean is tested."""

    program: str = Field(description="A signature's own name, or else its leading genes.")
    supplied: bool = Field(description="Whether it is one of the user's signatures.")
    genes: int = Field(description="Its measured genes.")
    leading: list[str] = Field(description="The first of them that rise with it.")
    opposed: list[str] = Field(description="The first of them that fall as it rises.")
    gene_set: str | None = Field(description="The gene set that it overlaps most, if any does.")
    stability: float | None = Field(description="The share of resampled runs that found it.")
    effect: EffectInterval | None = Field(description=f"{PER_SD}, in the whole cohort.")


class ProgramGene(BaseModel):
    """One row of `programs.tsv`."""

    program: str
    gene: str
    weight: float = Field(
        description="A program's score is the weighted sum of its standardised genes, "
        "standardised again."
    )
    symbol: str | None


class Interaction(BaseModel):
    """One row of `interactions.tsv`: one program, inside one subtype against outside it."""

    subtype_id: str
    program: str
    effect_inside: float | None = Field(description=f"{PER_SD}. Null if it is infinite.")
    effect_inside_lower: float | None = Field(description="The lower end of its 95% interval.")
    effect_inside_upper: float | None
    effect_outside: float | None = Field(description="The same among the other patients.")
    effect_outside_lower: float | None
    effect_outside_upper: float | None
    p_differs: float = Field(
        description="Do the two effects differ? Allows for all prior hypotheses if this is one, "
        "and otherwise for the whole search."
    )
    p_beyond_cohort: float = Field(
        description="Do they differ by more than one model of the whole cohort accounts for?"
    )
    verdict: Literal["specific", "differs", "none"] = Field(
        description="What the tests support for this side: the program must predict inside."
    )
    prior: bool = Field(description="Whether it is one of the user's own hypotheses.")
    group: str | None = Field(description="The name of a group that the user supplied.")
    finding: int | None = Field(description="Claims that tell one story share this number.")
    z: float = Field(description="The score test of a larger effect inside, corrected for nothing.")
    overlap: float = Field(
        description="The program's correlation with membership. Beyond 0.7 either way, a "
        "difference would show a bent dose-response, so none is claimed."
    )


class Portrait(BaseModel):
    """Who the patients of a subtype are."""

    subtype_id: str
    patients: int
    closest: str | None = Field(description="The clinical value that it follows most, in words.")
    high: list[str] = Field(description="The genes that are most raised in it.")
    low: list[str] = Field(description="Those that are most lowered.")
    stability: float | None = Field(
        description="Its split's mean Jaccard index over resampled runs; null for a user's group."
    )


class Finding(Interaction, Portrait):
    """An interaction that is claimed, or that the user asked about."""

    sentence: str = Field(description="Who, which genes, in which direction, and how sure.")
    variants: int = Field(description="Other claims that tell the same story.")


class MainSubtype(Portrait):
    """One side of a main split. It describes the cohort, and is no claim about the outcome."""

    split: int = Field(description="The two sides of one split share this number.")
    events: int | None
    outcome: EffectInterval | None = Field(
        description="Its hazard ratio, odds ratio or mean difference against the other side."
    )


class ProgramSummary(BaseModel):
    """What `result.json` says of programs. All is empty for a search without them."""

    hypotheses: list[Finding] = Field(
        [], description="The user's own groups and signatures, whatever their result."
    )
    findings: list[Finding] = Field(
        [], description="One for each story that the claims tell; prior hypotheses first."
    )
    main_subtypes: list[MainSubtype] = []
    programs: list[Program] = []
    detectable_difference: float | None = Field(
        None,
        description="The ratio of two hazard or odds ratios, or the difference of two slopes, "
        "that the cohort would have shown with 80% power.",
    )

    @property
    def stories(self) -> list[Finding]:
        """The user's own hypotheses, and then the other findings."""
        return [*self.hypotheses, *(one for one in self.findings if not one.prior)]
