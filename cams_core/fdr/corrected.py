"""The estimate of section 5.2, whose null follows the histogram's own width."""

import numpy as np
from scipy.special import ndtr

from cams_core.arrays import Bools, Floats, Ints
from cams_core.fdr.bins import CENTRES, EDGES, Curves, alternative_shape, normal_tails, tails
from cams_core.fdr.shape import NullShape

NORMAL_LIMIT = 0.2
"""Up to this |b| the null is taken to be normal."""
NEAREST = 5
_WINDOW = 1.5
"""The width of the weights that pick out a histogram's centre, relative to the centre's own."""

_PHI0 = np.diff(np.concatenate([[0], ndtr(EDGES[1:-1]), [1]]))
_SHAPES = np.stack([_PHI0, _PHI0 * (CENTRES**2 - 1) / np.sqrt(2)])
# Least squares with these weights stands in for the Poisson fit of equation 15.
_WEIGHTS = 1 / np.maximum(_PHI0, 0.001)
_FIT = np.linalg.solve((_SHAPES * _WEIGHTS) @ _SHAPES.T, _SHAPES * _WEIGHTS).T


def fit_mixture(counts: Ints) -> tuple[Floats, Floats]:
    """pi0 and b of each histogram, from equations 17 and 18."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    reduced = shares @ _FIT
    residuals = shares - reduced @ _SHAPES
    f1 = alternative_shape(residuals)
    # The refit on all three shapes, from the part of f1 that the first two do not span.
    overlap = f1 @ _FIT
    own = f1 - overlap @ _SHAPES
    beta2 = (own * residuals) @ _WEIGHTS / np.maximum((own * own) @ _WEIGHTS, 1e-30)
    beta0, beta1 = (reduced - beta2[:, None] * overlap).T
    # A histogram far wider than the normal can drive beta0 to 0 or below; b is then large.
    return np.clip(beta0, 0, 1), np.where(beta0 > 1e-6, beta1 / np.maximum(beta0, 1e-6), 1e6)


def normal_curves(counts: Ints, share: Floats, b: Floats) -> Curves:
    """The curves under a normal null. Our phi1 has the opposite sign to the paper's."""
    return Curves(counts, normal_tails(np.maximum(1 + b / np.sqrt(2), 0.1)), share)


def corrected_curves(counts: Ints, shape: NullShape) -> Curves:
    """The curves of histograms, shape (labelings, bins), with nothing left to chance.

    Far from the theoretical null, the null is as wide as the histogram's centre, but no wider than
    permuted outcomes get: the rest is signal. A narrow one is a scale mixture of normals.
    """
    (share, b), width = fit_mixture(counts), central_width(counts)
    # The fit can give all of a very wide histogram's excess to f1, and leave b near 0.
    wide = (b >= NORMAL_LIMIT) | (width >= 1 + NORMAL_LIMIT / np.sqrt(2))
    far = wide | (b <= -NORMAL_LIMIT)
    mixture = np.sum(np.diff(ndtr(EDGES / shape.deviations[:, None])), axis=0, keepdims=True)
    deviations = (width[far] / central_width(mixture))[:, None] * shape.deviations
    null_tails = np.where(
        wide[far, None],
        normal_tails(np.minimum(width[far], shape.widest)),
        normal_tails(deviations).mean(axis=1),
    )
    return _with_null(normal_curves(counts, share, b), far, null_tails)


def published_curves(counts: Ints, pool: Ints) -> Curves:
    """The same with the paper's null, from a `pool` of further permutations' histograms.

    Under a broad signal the nearest are simply the widest few, so N01 varies with the seed.
    """
    share, b = fit_mixture(counts)
    far = np.abs(b) >= NORMAL_LIMIT
    return _with_null(normal_curves(counts, share, b), far, _nearest_tails(counts[far], pool))


def _with_null(curves: Curves, far: Bools, null_tails: Floats) -> Curves:
    curves.null_tails[far] = null_tails
    curves.null_share[far] = _null_share(curves.counts[far], null_tails)
    return curves


def central_width(counts: Floats | Ints) -> Floats:
    """The standard deviation of the normal that fits each histogram's centre.

    Weighting N(0, s^2) by a normal density of variance t leaves the variance v = s^2 t / (s^2 + t),
    which is solved for s. Genes far out in the tails get next to no weight.
    """
    variance = counts @ CENTRES**2 / counts.sum(axis=1)
    for _ in range(4):
        t = _WINDOW**2 * variance
        weights = counts * np.exp(-(CENTRES**2) / (2 * t[:, None]))
        v = weights @ CENTRES**2 / weights.sum(axis=1)
        variance = v * t / (t - v)
    return np.sqrt(variance)


def _nearest_tails(counts: Ints, pool: Ints) -> Floats:
    """Those of the mean of the permuted histograms that are nearest by equation 21."""
    y, others = counts.astype(float), pool.astype(float)
    distances = y @ (others * others).T - 2 * (y * y) @ others.T  # less a constant for each row
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEAREST]
    null = others[nearest].sum(axis=1)
    null /= null.sum(axis=1, keepdims=True)
    # An empirical tail reaches 0, which would make any gene beyond it a certain discovery.
    return np.maximum(tails(null), normal_tails(np.sqrt(null @ CENTRES**2)))


def _null_share(counts: Ints, null_tails: Floats) -> Floats:
    """Equation 5: twice the share of corrected p-values above 0.5, interpolated within its bin."""
    genes = counts.sum(axis=1)
    observed, rows = tails(counts / genes[:, None]), np.arange(len(counts))
    last = np.minimum((null_tails > 0.5).sum(axis=1), null_tails.shape[1] - 1) - 1
    drop = np.maximum(null_tails[rows, last] - null_tails[rows, last + 1], 1e-12)
    step = np.minimum((null_tails[rows, last] - 0.5) / drop, 1)
    beyond = observed[rows, last] * (1 - step) + observed[rows, last + 1] * step
    return np.clip(2 * (1 - beyond), 2 / genes, 1)
