"""What describes a differential expression analysis, in `result.json` and over HTTP."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from cams.jobs.manifest import Summary
from cams.reading.dataset import Reading


class DifferentialGene(BaseModel):
    """One row of `genes.tsv`."""

    gene: str = Field(description="The gene's id.")
    rank: int = Field(description="1 for the strongest evidence. Untested genes come last.")
    fdr: float | None = Field(
        description="The false discovery rate of the list down to this gene; 1 if untested. Null "
        "for a subtype's genes, which were chosen by the same outcome."
    )
    cluster: int | None = Field(
        description="Its cluster, 1 being the largest; null if it is untested or none were sought."
    )
    symbol: str | None = Field(description="Its symbol, if the dataset has symbols.")
    called: bool = Field(description="Whether `fdr` is at most the chosen rate.")
    probability: float | None = Field(
        description="The probability of the hypothesis, on the same evidence as `fdr`."
    )
    squared_effect: float | None = Field(
        description="Dahl's score: the posterior mean of the tested contrasts' sum of squares, "
        "less that of any that should be alike. It favours noisy genes."
    )
    contrast: str | None = Field(description="The tested contrast that is largest for this gene.")
    effect: float | None = Field(
        description="That contrast's estimate: a log2 fold change if the values are log2."
    )
    lower: float | None = Field(description="The lower end of its 95% interval.")
    upper: float | None = Field(description="The upper end of its 95% interval.")
    standardised_size: float | None = Field(
        description="The posterior mean of the tested sum of squares over the noise variance."
    )
    mixture_probability: float | None = Field(
        description="The mixture's probability. Overconfident unless the noise is accounted for."
    )
    f: float | None = Field(description="The gene's own moderated F statistic.")
    p: float | None = Field(description="The p-value of the gene's own test.")
    gene_fdr: float | None = Field(description="`p` after the Benjamini-Hochberg adjustment.")
    higher: str | None = Field(
        description="The group with more expression in that contrast, if it compares two."
    )
    lacks: str | None = Field(
        description="The groups in which it has no value, joined by |. They were not tested."
    )


class EffectName(BaseModel):
    """A quantity that is estimated for every gene."""

    name: str = Field(description="`treatment@time`, a numeric term, or a contrast.")
    role: Literal["group", "tested", "alike"] = Field(
        description="A group against its baseline (or a term's slope), a tested contrast, or a "
        "contrast that should be near zero."
    )
    treatment: str | None = Field(description="A group's treatment.")
    time: str | None = Field(description="A group's time.")
    baseline: str | None = Field(description="The group that it is measured from.")
    numerator: str | None = Field(
        None, description="In a contrast of two groups, the one that is higher if it is positive."
    )
    denominator: str | None = Field(None, description="The one that is higher if it is negative.")


class EffectEstimate(EffectName):
    """One effect of one gene. Null where the gene lacks the values for it."""

    estimate: float | None = Field(description="On the same evidence as the gene's FDR.")
    lower: float | None = Field(description="The lower end of its 95% interval.")
    upper: float | None = Field(description="The upper end of its 95% interval.")
    pooled: float | None = Field(description="The mixture's posterior mean.")


class CoClustered(BaseModel):
    """A gene that shares a cluster with the one asked about."""

    gene: str = Field(description="The gene's id.")
    symbol: str | None = Field(description="Its symbol.")
    probability: float = Field(description="The share of posterior draws that join the two.")
    cluster: int = Field(description="Its cluster in the point estimate.")


class DifferentialGeneDetail(DifferentialGene):
    """A gene with all its effects."""

    effects: list[EffectEstimate] = Field(description="Groups first, and then contrasts.")


class ClusterRow(BaseModel):
    """One cluster of the point estimate."""

    cluster: int = Field(description="1 for the largest.")
    size: int = Field(description="Its genes.")
    called: int = Field(description="Those that are called.")
    probability: float | None = Field(description="The mean of its genes' probabilities.")
    squared_effect: float = Field(description="The mean of its genes' `squared_effect`.")
    top_gene: str = Field(description="Its best-ranked gene.")


class ClusterEffect(EffectName):
    """One effect of one cluster."""

    estimate: float = Field(description="The mean of its genes' posterior means.")


class ClusterDetail(ClusterRow):
    """A cluster with its genes and effects."""

    genes: list[str] = Field(description="Gene ids, in rank order.")
    effects: list[ClusterEffect] = Field(description="Groups first, and then contrasts.")


class Diagnostic(BaseModel):
    """How well the chains agree on one quantity."""

    r_hat: float = Field(description="Split R-hat; at most 1.05 is required.")
    effective_size: float = Field(description="Effective sample size; at least 100 is required.")


class Convergence(BaseModel):
    """The chains."""

    converged: bool = Field(description="Whether every diagnostic is acceptable.")
    chains: int = Field(description="Chains run.")
    sweeps: int = Field(description="Sweeps of each after burn-in, extensions included.")
    diagnostics: dict[str, Diagnostic] = Field(
        description="For `clusters`, `entropy` (of their sizes), `log_marginal` and `alpha`."
    )
    probability_gap: float = Field(
        description="The widest gap between two chains' probabilities, averaged over genes."
    )


class SharedNoise(BaseModel):
    """The check on whether genes have independent noise."""

    found: bool = Field(description="Whether `p` is below 0.01.")
    p: float = Field(description="The p-value for independence, from the residuals.")
    correlation: float | None = Field(
        description="The mean correlation of the residuals of two genes in one cluster."
    )
    modelled: float | None = Field(
        description="The share of a gene's noise that the mixture gave to its cluster; null if it "
        "took the noise as independent."
    )
    accounted_for: bool = Field(
        description="Whether the mixture's model of the noise fits the residuals."
    )


class DifferentialCounts(BaseModel):
    """What went in and what came out."""

    samples: int = Field(description="Samples analysed.")
    genes: int = Field(description="Genes tested.")
    untested: int = Field(description="Genes that are constant or have too few values.")
    called: int = Field(description="Genes called at the chosen FDR.")
    up: int | None = Field(None, description="Called genes whose largest contrast is positive.")
    down: int | None = Field(None, description="Those whose largest contrast is negative.")
    called_gene_by_gene: int = Field(description="Genes that their own moderated tests call.")
    clusters: int = Field(description="Clusters in the point estimate; 0 if none were sought.")


class DifferentialSummary(Summary):
    """`result.json`."""

    kind: Literal["differential_expression"] = Field(
        "differential_expression", description="The kind of job."
    )
    verdict: Literal["differential", "none", "modules"] = Field(
        description="Some genes are called, or none are, or a subtype's genes were only grouped."
    )
    sentence: str = Field(description="What was found.")
    hypothesis: str = Field(description="What was asked of each gene.")
    evidence: Literal["mixture", "gene"] = Field(
        description="What ranks, FDRs, probabilities and intervals rest on: the mixture's "
        "posterior, or each gene's own moderated test."
    )
    test: str = Field("a moderated test", description="Each gene's own test, as a paper names it.")
    log2: bool = Field(False, description="Whether effects are known to be log2 fold changes.")
    early: bool = Field(
        False, description="Whether this is the final gene list of a job whose chains went on."
    )
    counts: DifferentialCounts
    effects: list[EffectName] = Field(description="What is estimated for every gene.")
    shared_noise: SharedNoise | None = Field(description="Null without clusters.")
    convergence: Convergence | None = Field(description="Null without clusters.")
    reading: Reading
    notes: list[str] = Field(description="What to know about this analysis, a sentence each.")
    parameters: dict[str, Any] = Field(description="Every parameter, and the libraries' versions.")
