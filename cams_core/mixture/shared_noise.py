"""Whether genes share noise, which the mixtures would pool as if it were evidence.

The model of independent noise sees a gene's residuals only through their length W. If it is right,
their directions are uniform and independent of the clustering and of every probability, so they
can test it without disturbing what the test protects.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, ndtr

from cams_core.arrays import Floats, Ints
from cams_core.mixture.similarity import overlaps, spaced

LEVEL = 0.01
"""How often independent noise is taken for shared. Such a mistake costs power only."""

TESTS = 3
DRAWS = 40


def sphericity_p(directions: Floats, expected: Floats, degrees: int) -> float:
    """Bingham's test that unit vectors favour no axis of a space with `degrees` dimensions.

    `expected` is their scatter matrix if they do not. Zero vectors are ignored.
    """
    directions = directions.astype(float)
    excess = np.sum((directions.T @ directions - expected) ** 2)
    statistic = degrees * (degrees + 2) / 2 * excess / np.trace(expected)
    return float(chdtrc(degrees * (degrees + 1) / 2 - 1, statistic))


def _pair_sum(residuals: Floats, labels: Ints) -> float:
    """The sum of inner products over ordered pairs of different genes in one cluster."""
    members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return float(np.sum((members @ residuals) ** 2) - np.sum(residuals**2))


def _co_clustered_p(residuals: Floats, draws: Ints, weights: Floats, degrees: int) -> float:
    """Test the sum over pairs of w_i w_j p_ij r_i.r_j, whose terms are uncorrelated."""
    weights = weights * residuals.any(axis=1)
    weighted = residuals * weights[:, None]
    total = np.mean([_pair_sum(weighted, labels) for labels in draws])
    variance = 2 * (overlaps(draws, weights**2).mean() - np.sum(weights**4)) / degrees
    return float(ndtr(-total / np.sqrt(variance))) if variance > 1e-9 else 1.0


def independence_p(
    residuals: Floats, degrees: int, sphericity: float, draws: Ints, probabilities: Floats
) -> float:
    """Combine three tests: across all genes, within clusters, and within the likely calls.

    The last finds a small module of shared noise that would be lost among many clean genes.
    """
    draws = spaced(draws, DRAWS)
    tests = [
        _co_clustered_p(residuals, draws, weights, degrees)
        for weights in (np.ones(len(residuals)), probabilities)
    ]
    return min(1.0, TESTS * min(sphericity, *tests))


def cluster_correlation(residuals: Floats, clusters: Ints) -> float | None:
    """The mean correlation of two genes' residuals in one cluster; None if all are alone."""
    sizes = np.bincount(clusters)
    pairs = int(np.sum(sizes * (sizes - 1)))
    return _pair_sum(residuals.astype(float), clusters) / pairs if pairs else None
