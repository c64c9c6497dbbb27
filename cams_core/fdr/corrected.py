"""The estimate of section 5.2, whose null follows the histogram's own width."""

import numpy as np
from scipy.special import ndtr

from cams_core.arrays import Floats, Ints
from cams_core.fdr.bins import CENTRES, EDGES, Curves, alternative_shape, normal_tails, tails

NORMAL_LIMIT = 0.2
"""Up to this |b| the null is taken to be normal."""
NEAREST = 5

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


def corrected_curves(counts: Ints, pool: Ints) -> Curves:
    """The curves of several histograms. `pool` holds those of further permutations."""
    share, b = fit_mixture(counts)
    curves = normal_curves(counts, share, b)
    far = np.abs(b) >= NORMAL_LIMIT
    if far.any():
        curves.null_tails[far], curves.null_share[far] = _nearest_null(counts[far], pool)
    return curves


def _nearest_null(counts: Ints, pool: Ints) -> tuple[Floats, Floats]:
    """The mean of the permuted histograms nearest by equation 21, and pi0 by equation 5."""
    y, others = counts.astype(float), pool.astype(float)
    distances = y @ (others * others).T - 2 * (y * y) @ others.T  # less a constant for each row
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEAREST]
    null = others[nearest].sum(axis=1)
    null /= null.sum(axis=1, keepdims=True)
    # An empirical tail reaches 0, which would make any gene beyond it a certain discovery.
    null_tails = np.maximum(tails(null), normal_tails(np.sqrt(null @ CENTRES**2)))

    # The share of genes with a corrected p-value above 0.5, interpolated within its bin.
    observed = tails(y / y.sum(axis=1, keepdims=True))
    rows = np.arange(len(y))
    last = np.minimum((null_tails > 0.5).sum(axis=1), null_tails.shape[1] - 1) - 1
    drop = np.maximum(null_tails[rows, last] - null_tails[rows, last + 1], 1e-12)
    step = np.minimum((null_tails[rows, last] - 0.5) / drop, 1)
    beyond = observed[rows, last] * (1 - step) + observed[rows, last + 1] * step
    return null_tails, np.clip(2 * (1 - beyond), 2 / y.sum(axis=1), 1)
