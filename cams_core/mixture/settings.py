"""How a mixture is fitted. Light to import, since the command line reads its descriptions."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

ModelName = Literal["bemma", "simtac"]
Sampler = Literal["sequential", "jain_neal", "gibbs"]
Estimate = Literal["adjusted_rand", "binder", "least_squares", "hierarchical", "map"]
Evidence = Literal["auto", "mixture", "gene"]
Noise = Literal["auto", "independent", "shared"]
Test = Literal["treatments", "interaction", "groups"]


class MixtureSettings(BaseModel):
    """The model, the sampler and the summaries."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: ModelName = Field(
        "bemma",
        description="bemma clusters genes on effects and noise level together. simtac clusters "
        "the two separately, so genes of unequal noise can share effects.",
    )
    fdr: float = Field(0.05, gt=0, lt=1, description="The false discovery rate of the called list.")
    evidence: Evidence = Field(
        "auto",
        description="What ranks, FDRs and intervals rest on: the mixture's posterior, or each "
        "gene's own moderated test. auto takes the mixture unless the genes share noise in a "
        "way that it does not model.",
    )
    clustering: Estimate = Field(
        "adjusted_rand", description="The point estimate of the clustering."
    )
    noise: Noise = Field(
        "auto",
        description="Whether the genes of a cluster share noise from sample to sample. With "
        "shared, genes are clustered on that co-expression too. auto takes shared where that "
        "accounts for the residuals, and for a subtype.",
    )
    sampler: Sampler = Field(
        "sequential",
        description="Gibbs sweeps with sequentially allocated merge-split proposals, with Jain "
        "and Neal's, or alone.",
    )
    point_mass: bool = Field(
        True,
        description="Let clusters have no effect at all. Without it, as in Dahl's slides, the "
        "mixture gives q but no probability, and calls rest on each gene's own test.",
    )
    chains: int = Field(4, ge=2, le=32, description="Chains, which run in parallel.")
    burn_in: int = Field(500, ge=10, le=100_000, description="Sweeps that each chain discards.")
    sweeps: int = Field(2000, ge=40, le=1_000_000, description="Further sweeps of each chain.")
    extensions: int = Field(
        3, ge=0, le=6, description="How often the sweeps may be doubled to reach convergence."
    )
    draws: int = Field(
        500, ge=20, le=2000, description="Clusterings kept for point estimates and intervals."
    )
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed gives the same result.")
