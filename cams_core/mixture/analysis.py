"""The mixture's part of an analysis: its stages, and what is read from their results."""

import math
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError
from cams_core.mixture.chains import MONITORED, Posterior, chain_stages
from cams_core.mixture.cluster_noise import check_size, choose_noise_model
from cams_core.mixture.convergence import acceptable, diagnose
from cams_core.mixture.estimates import check_hierarchical, point_estimate
from cams_core.mixture.evidence import Calls, gene_p, posterior_fdr
from cams_core.mixture.experiment import Experiment
from cams_core.mixture.prepare import PreparedExperiment, prepare
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.shared_noise import LEVEL, TESTS, cluster_correlation, independence_p
from cams_core.stages import Arrays, Stage, State, checkpoint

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
        calls: The mixture's, if the analysis may rest on them; else None.
        mixture_probabilities: Whatever the evidence; None without a point mass.
        q: The posterior mean of the tested contrasts' sum of squares, less the alike ones'.
        standardised: The posterior mean of lambda |tested block of theta|^2.
        pooled_effects: Shape (genes, effects), the mixture's posterior means.
        draws: Shape (draws, genes), the sampled clusterings, each with its `log_posteriors`.
        traces: By monitored quantity, shape (chains, sweeps).
        diagnostics: By monitored quantity, R-hat and the effective sample size.
        chain_gap: The mean over genes of the widest gap between two chains' probabilities.
    """

    calls: Calls | None
    mixture_probabilities: Floats | None
    q: Floats
    standardised: Floats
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
    """Its stages follow the experiment's own.

    With a trend, each gene is divided by its scale, so a cluster's effects are alike in units of
    the noise that is usual at each member's mean. Findings are in the data's units again.
    """

    experiment: Experiment
    settings: MixtureSettings

    def __post_init__(self) -> None:
        settings, experiment = self.settings, self.experiment
        if settings.clustering == "hierarchical":
            check_hierarchical(len(experiment.values))
        if settings.evidence == "mixture" and not settings.point_mass:
            raise InputError("Calls can rest on the mixture only if it has the point mass.")
        if settings.evidence == "mixture" and experiment.layout.subjects is not None:
            raise InputError(
                "The mixture takes samples to be independent, so its calls cannot be used where "
                "subjects were sampled repeatedly. Make them a block, or leave 'evidence' out."
            )
        if settings.noise == "shared":
            check_size(len(experiment.values), len(experiment.samples))

    @property
    def may_call(self) -> bool:
        """Whether the settings and the design let calls rest on the mixture."""
        independent = self.experiment.layout.subjects is None
        return self.settings.evidence != "gene" and self.settings.point_mass and independent

    def ruled_out(self, state: State) -> bool:
        """Whether it is sure that they will not. If they may, this needs the stage "prepare"."""
        if not self.may_call or self.settings.evidence == "mixture":
            return not self.may_call
        data = state["prepare"]
        return not data["fits"] if data["correlation"] else TESTS * data["sphericity_p"] < LEVEL

    @property
    def stages(self) -> list[Stage]:
        experiment, hypothesis = self.experiment, self.experiment.hypothesis
        genes, coordinates = len(experiment.values), experiment.layout.basis.shape[1]
        sweep_seconds = genes * (1.5e-7 + min(genes / 5, 400) * (10 + coordinates) * 7e-11)
        return [
            Stage("prepare", "Checking for shared noise", genes * 2e-4, lambda _: 1, self._prepare),
            *chain_stages(hypothesis, self.settings, sweep_seconds),
            Stage(
                "intervals",
                "Summarising effects",
                genes * len(hypothesis.effects) * 1e-5,
                lambda state: math.ceil(len(state["prepare"]["genes"]) / GENES_PER_SHARD),
                self._intervals,
            ),
            Stage("estimate", "Choosing clusters", genes * 4e-4, lambda _: 1, self._cluster),
        ]

    def _prepare(self, state: State, shard: int) -> Arrays:
        tests, frame, settings = self.experiment.tests(state), self.experiment.frame, self.settings
        values = self.experiment.replicates()[tests.genes] / tests.scales[:, None]
        data = choose_noise_model(prepare(values, frame, settings), values, frame, settings)
        return data.to_arrays()

    def _intervals(self, state: State, shard: int) -> Arrays:
        genes = slice(shard * GENES_PER_SHARD, (shard + 1) * GENES_PER_SHARD)
        thetas, rows = Posterior.of(state, self.settings).theta_draws(genes)
        rows = np.ascontiguousarray(rows.T)
        tested = int(state["prepare"]["tested"])
        hypothesis, scales = self.experiment.hypothesis, self.experiment.tests(state).scales[genes]
        holds = np.concatenate([part[:, :tested].any(axis=1) for part in thetas])[rows]
        bounds = []
        for effect, weights in zip(hypothesis.effects, state["prepare"]["weights"], strict=True):
            checkpoint()
            drawn = np.concatenate([part @ weights.astype(np.float32) for part in thetas])[rows]
            if effect.role == "alike":
                holds &= np.abs(drawn) <= hypothesis.margin / scales[:, None]
            bounds.append(np.quantile(np.sort(drawn), [0.025, 0.975], axis=1) * scales)
        lower, upper = np.transpose(bounds, (1, 2, 0))
        return {"lower": lower, "upper": upper, "holds": holds.mean(axis=1)}

    def _cluster(self, state: State, shard: int) -> Arrays:
        posterior = Posterior.of(state, self.settings)
        method = self.settings.clustering
        return {"clusters": point_estimate(posterior.draws, posterior.log_posteriors, method)}

    def findings(self, state: State) -> MixtureFindings:
        settings, data = self.settings, PreparedExperiment.from_arrays(state["prepare"])
        posterior, intervals = Posterior.of(state, settings), state["intervals"]
        draws, clusters = posterior.draws, state["estimate"]["clusters"]
        by_chain = posterior.null_chances
        tests, hypothesis = self.experiment.tests(state), self.experiment.hypothesis
        # Where a gene has no values, its cluster's effects are no finding about the gene.
        unseen, alike = np.isnan(tests.estimates), hypothesis.rows("alike")
        null_chances = 1 - intervals["holds"] if alike else by_chain.mean(axis=0).clip(0, 1)
        null_chances[unseen[:, alike].any(axis=1)] = 1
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
        pooled_effects = posterior.mean("theta_sums") @ data.weights.T * tests.scales[:, None]
        calls = None
        if self.may_call and (sound or settings.evidence == "mixture"):
            order = np.lexsort((gene_p(tests, hypothesis), null_chances))
            effects = np.where(
                unseen, np.nan, [pooled_effects, intervals["lower"], intervals["upper"]]
            )
            calls = Calls(order, posterior_fdr(null_chances, order), 1 - null_chances, *effects)
        traces = dict(zip(MONITORED, posterior.traces, strict=True))
        return MixtureFindings(
            calls=calls,
            mixture_probabilities=1 - null_chances if settings.point_mass else None,
            q=posterior.mean("q_sums") * tests.scales**2,
            standardised=posterior.mean("size_sums"),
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
