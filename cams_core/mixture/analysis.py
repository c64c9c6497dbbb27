"""A whole analysis: its stages, and what is read from their results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError
from cams_core.mixture.chains import MONITORED, Posterior, chain_stages
from cams_core.mixture.cluster_noise import check_size, choose_noise_model
from cams_core.mixture.convergence import acceptable, diagnose
from cams_core.mixture.estimates import check_hierarchical, point_estimate
from cams_core.mixture.evidence import Calls, gene_calls, gene_p, posterior_fdr
from cams_core.mixture.hypotheses import Hypothesis
from cams_core.mixture.layout import Layout, averaged
from cams_core.mixture.prepare import PreparedExperiment, prepare
from cams_core.mixture.reduction import turn_to_hypothesis
from cams_core.mixture.repeated import with_subject_variance
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.shared_noise import LEVEL, cluster_correlation, independence_p
from cams_core.stages import Arrays, Stage, State, checkpoint, concatenate

GENES_PER_SHARD = 2500


@dataclass(frozen=True)
class NoiseCheck:
    """Whether genes share noise, and whether the fitted model accounts for the residuals."""

    found: bool
    p: float
    correlation: float | None
    modelled: float | None
    accounted_for: bool


@dataclass(frozen=True)
class MixtureFindings:
    """Arrays have shape (testable genes,) unless another is given.

    Attributes:
        genes: Their rows in the matrix.
        evidence: What `calls` rest on.
        mixture_probabilities: Whatever the evidence; None without a point mass.
        q: The posterior mean of the tested contrasts' sum of squares, less the alike ones'.
        standardised: The posterior mean of lambda |tested block of theta|^2.
        pooled_effects: Shape (genes, effects), the mixture's posterior means.
        draws: Shape (draws, genes), the sampled clusterings, each with its `log_posteriors`.
        traces: By monitored quantity, shape (chains, sweeps).
        diagnostics: By monitored quantity, R-hat and the effective sample size.
        chain_gap: The mean over genes of the widest gap between two chains' probabilities.
    """

    genes: Ints
    evidence: Literal["mixture", "gene"]
    calls: Calls
    mixture_probabilities: Floats | None
    q: Floats
    standardised: Floats
    f: Floats
    p: Floats
    gene_fdr: Floats
    pooled_effects: Floats
    clusters: Ints
    noise: NoiseCheck
    draws: Ints
    log_posteriors: Floats
    sweeps: int
    traces: dict[str, Floats]
    diagnostics: dict[str, tuple[float, float]]
    chain_gap: float

    @property
    def converged(self) -> bool:
        return all(acceptable(*pair) for pair in self.diagnostics.values())


@dataclass(frozen=True)
class MixtureAnalysis:
    """`values` has shape (genes, all samples); the columns `samples` are those of the layout."""

    values: Floats
    samples: Ints
    layout: Layout
    hypothesis: Hypothesis
    settings: MixtureSettings

    def __post_init__(self) -> None:
        settings = self.settings
        if settings.clustering == "hierarchical":
            check_hierarchical(len(self.values))
        if settings.evidence == "mixture" and not settings.point_mass:
            raise InputError("Calls can rest on the mixture only if it has the point mass.")
        if settings.evidence == "mixture" and self.layout.subjects is not None:
            raise InputError(
                "The mixture takes samples to be independent, so its calls cannot be used where "
                "subjects were sampled repeatedly. Make them a block, or leave 'evidence' out."
            )
        if settings.noise == "shared":
            check_size(len(self.values), len(self.samples))

    @property
    def stages(self) -> list[Stage]:
        genes, coordinates = len(self.values), self.layout.basis.shape[1]
        sweep_seconds = genes * (1.5e-7 + min(genes / 5, 400) * (10 + coordinates) * 7e-11)
        return [
            Stage("prepare", "Fitting each gene", genes * 2e-4, lambda _: 1, self._prepare, _only),
            *chain_stages(self.hypothesis, self.settings, sweep_seconds),
            Stage(
                "intervals",
                "Summarising effects",
                genes * len(self.hypothesis.effects) * 1e-5,
                lambda state: math.ceil(len(state["prepare"]["genes"]) / GENES_PER_SHARD),
                self._intervals,
                concatenate,
            ),
            Stage("estimate", "Choosing clusters", genes * 4e-4, lambda _: 1, self._cluster, _only),
        ]

    def _prepare(self, state: State, shard: int) -> Arrays:
        layout, hypothesis = self.layout, self.hypothesis
        tested = hypothesis.rows("tested")
        frame = turn_to_hypothesis(layout.nuisance, layout.basis, hypothesis.weights, tested)
        values, settings = averaged(self.values[:, self.samples].T, layout.units).T, self.settings
        data = choose_noise_model(prepare(values, frame, settings), values, frame, settings)
        if layout.subjects is not None:
            data = with_subject_variance(data, values, frame, layout.subjects)
        return data.to_arrays()

    def _intervals(self, state: State, shard: int) -> Arrays:
        genes = slice(shard * GENES_PER_SHARD, (shard + 1) * GENES_PER_SHARD)
        thetas, rows = Posterior.of(state, self.settings).theta_draws(genes)
        rows = np.ascontiguousarray(rows.T)
        tested = int(state["prepare"]["tested"])
        holds = np.concatenate([part[:, :tested].any(axis=1) for part in thetas])
        bounds = []
        for effect, weights in zip(
            self.hypothesis.effects, state["prepare"]["weights"], strict=True
        ):
            checkpoint()
            drawn = np.concatenate([part @ weights.astype(np.float32) for part in thetas])
            if effect.role == "alike":
                holds &= np.abs(drawn) <= self.hypothesis.margin
            bounds.append(np.quantile(np.sort(drawn[rows]), [0.025, 0.975], axis=1))
        lower, upper = np.transpose(bounds, (1, 2, 0))
        return {"lower": lower, "upper": upper, "holds": holds[rows].mean(axis=1)}

    def _cluster(self, state: State, shard: int) -> Arrays:
        posterior = Posterior.of(state, self.settings)
        method = self.settings.clustering
        return {"clusters": point_estimate(posterior.draws, posterior.log_posteriors, method)}

    def findings(self, state: State) -> MixtureFindings:
        settings, data = self.settings, PreparedExperiment.from_arrays(state["prepare"])
        posterior, intervals = Posterior.of(state, settings), state["intervals"]
        draws, clusters = posterior.draws, state["estimate"]["clusters"]
        by_chain = posterior.null_chances
        alike = self.hypothesis.rows("alike")
        null_chances = 1 - intervals["holds"] if alike else by_chain.mean(axis=0).clip(0, 1)
        if data.correlation:  # These clusters have seen the residuals, so they cannot test them.
            noise_p, sound = data.pilot_p, data.fits
        else:
            residuals = data.residuals, data.residual_degrees
            noise_p = independence_p(*residuals, data.sphericity_p, draws, 1 - null_chances)
            sound = noise_p >= LEVEL
        noise = NoiseCheck(
            found=noise_p < LEVEL,
            p=noise_p,
            correlation=cluster_correlation(data.residuals, clusters),
            modelled=data.correlation or None,
            accounted_for=sound,
        )
        p = gene_p(data, self.hypothesis)
        pooled_effects = posterior.mean("theta_sums") @ data.weights.T
        pooled = settings.evidence == "mixture" or (
            settings.evidence == "auto"
            and sound
            and settings.point_mass
            and self.layout.subjects is None
        )
        if pooled:
            order = np.lexsort((p, null_chances))
            fdr = posterior_fdr(null_chances, order)
            calls = Calls(
                order, fdr, 1 - null_chances, pooled_effects, intervals["lower"], intervals["upper"]
            )
        else:
            calls = gene_calls(data, self.hypothesis, p)
        traces = dict(zip(MONITORED, posterior.traces, strict=True))
        return MixtureFindings(
            genes=data.genes,
            evidence="mixture" if pooled else "gene",
            calls=calls,
            mixture_probabilities=1 - null_chances if settings.point_mass else None,
            q=posterior.mean("q_sums"),
            standardised=posterior.mean("size_sums"),
            f=data.f,
            p=p,
            gene_fdr=scipy.stats.false_discovery_control(p),
            pooled_effects=pooled_effects,
            clusters=clusters,
            noise=noise,
            draws=draws,
            log_posteriors=posterior.log_posteriors,
            sweeps=posterior.sweeps,
            traces=traces,
            diagnostics={name: diagnose(trace) for name, trace in traces.items()},
            chain_gap=float(np.ptp(by_chain, axis=0).mean()),
        )


def _only(state: State, parts: Sequence[Arrays]) -> Arrays:
    return parts[0]
