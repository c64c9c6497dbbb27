"""Noise that the genes of a cluster share, as one effect for each cluster and sample.

A cluster's mean then has variance (1 + (n - 1) rho) / n times the noise, however large n is, and
its residuals show how large rho is. A short pilot chain estimates rho and tests the model's fit.
Real arrays usually fail that test, because their noise also runs across clusters.
"""

from dataclasses import replace

import numpy as np
import scipy
from scipy.optimize import minimize_scalar
from scipy.special import chdtrc

from cams_core.arrays import Floats, random_stream
from cams_core.errors import InputError
from cams_core.mixture.clusters import NULL, Base, gene_rows
from cams_core.mixture.prepare import PreparedExperiment, with_residual_coordinates
from cams_core.mixture.reduction import Frame
from cams_core.mixture.sampler import TRACES, Chain, Moves, advance
from cams_core.mixture.segments import SWEEPS_AT_ONCE, log_posterior, lots_for, start_chain
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.shared_noise import LEVEL, TESTS, independence_p, sphericity_p
from cams_core.stages import checkpoint

FIT_LEVEL = 0.05
FEWEST_DEGREES = 10
"""With fewer residual degrees of freedom, the test of fit lets real arrays pass."""

CORRELATION_RANGE = (0.002, 0.95)
PILOT_ROUNDS, AVERAGED_ROUNDS = 30, 11
PILOT_STREAM = 1000
MOST_VALUES = 10_000_000
MOST_DIMENSIONS_UNASKED = 64
"""With more samples, co-expression would swamp the effects as the ground of the clusters."""


def check_size(genes: int, samples: int) -> None:
    if genes * samples > MOST_VALUES:
        raise InputError(
            f"Shared noise can be modelled for up to {MOST_VALUES:,} values, and there are "
            f"{genes:,} genes by {samples:,} samples. Use fewer genes, or independent noise."
        )


def _spherical_p(vectors: Floats) -> float:
    count, degrees = vectors.shape
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return sphericity_p(directions, np.eye(degrees) * count / degrees, degrees)


def _fit_p(chain: Chain, thetas: Floats, base: Base, degrees: int) -> float:
    """If the model is right, a posterior draw of its noise terms is standard normal.

    So neither the genes' own noise nor the clusters' may favour a direction, and no cluster's may
    be too large.
    """
    shared = thetas[:, -degrees:]
    own = chain.z[:, -degrees:] - shared[chain.labels]
    squares = np.sum(shared**2, axis=1) / base.variances[NULL, -1]
    if base.conjugate:
        squares *= chain.precisions[np.unique(chain.labels, return_index=True)[1]]
    too_large = scipy.stats.false_discovery_control(chdtrc(degrees, squares)).min()
    return min(1.0, 3 * min(_spherical_p(own), _spherical_p(shared), too_large))


def _likeliest_correlation(data: PreparedExperiment, chain: Chain, base: Base) -> float:
    rows = gene_rows(chain.z, chain.within, chain.precisions, base)
    largest, null_share = int(np.bincount(chain.labels).max()), float(chain.null_share[0])

    def loss(correlation: float) -> float:
        trial = replace(data, correlation=correlation).base(base.conjugate, largest)
        return -log_posterior(rows, chain.labels, null_share, trial, data.log_count_prior)

    return float(minimize_scalar(loss, bounds=CORRELATION_RANGE, options={"xatol": 1e-3}).x)


def _pilot(data: PreparedExperiment, settings: MixtureSettings) -> PreparedExperiment:
    """Stochastic EM for rho. It starts high, since clusters must form before rho can be seen."""
    rng = random_stream(settings.seed, PILOT_STREAM)
    chain = start_chain(data, True, rng)
    traces, ignored = np.empty((SWEEPS_AT_ONCE, len(TRACES))), np.zeros(len(data.genes))
    correlations, fits = [0.4], []
    for _ in range(PILOT_ROUNDS):
        checkpoint()
        model = replace(data, correlation=correlations[-1]).model(settings)
        thetas = advance(model, chain, Moves(lots=lots_for(chain)), traces, ignored, rng)[2]
        fits.append(_fit_p(chain, thetas, model.effects, data.residual_degrees))
        correlations.append(_likeliest_correlation(data, chain, model.effects))
    correlation, fit_p = (float(np.median(run[-AVERAGED_ROUNDS:])) for run in (correlations, fits))
    fitting = fit_p >= FIT_LEVEL and data.residual_degrees >= FEWEST_DEGREES
    return replace(data, correlation=correlation, fits=fitting)


def _independence_p(data: PreparedExperiment, settings: MixtureSettings) -> float:
    """The test of independent noise, on a short chain of that model if it takes one to tell."""
    if TESTS * data.sphericity_p < LEVEL:
        return TESTS * data.sphericity_p
    rng = random_stream(settings.seed, PILOT_STREAM, 1)
    model, chain, draws = data.model(settings), start_chain(data, True, rng), []
    for _ in range(PILOT_ROUNDS):
        checkpoint()
        traces, nulls = np.empty((SWEEPS_AT_ONCE // 2, len(TRACES))), np.zeros(len(data.genes))
        advance(model, chain, Moves(lots=lots_for(chain)), traces, nulls, rng)
        draws.append(chain.labels.copy())
    settled = np.array(draws[AVERAGED_ROUNDS:])
    residuals = data.residuals, data.residual_degrees
    return independence_p(*residuals, data.sphericity_p, settled, 1 - nulls / len(traces))


def choose_noise_model(
    data: PreparedExperiment, values: Floats, frame: Frame, settings: MixtureSettings
) -> PreparedExperiment:
    """`data` itself, or its form with shared noise if that is asked for, or needed and fitting."""
    asked = settings.noise == "shared"
    suited = data.residual_degrees >= FEWEST_DEGREES and data.dimensions <= MOST_DIMENSIONS_UNASKED
    if not (asked or (settings.noise == "auto" and suited)):
        return data
    p = _independence_p(data, settings)
    if not asked and p >= LEVEL:
        return data
    shared = replace(_pilot(with_residual_coordinates(data, values, frame), settings), pilot_p=p)
    return shared if asked or shared.fits else data
