"""Whether genes share noise, which the mixtures would pool as if it were evidence.

The model of independent noise sees a gene's residuals only through their length W. If it is right,
their directions are uniform and independent of the clustering and of every probability, so they
can test it without disturbing what the test protects.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from cams_core.arrays import Floats, Ints, random_stream
from cams_core.mixture.similarity import overlaps, spaced

LEVEL = 0.01
"""How often independent noise is taken for shared. Such a mistake costs power only."""

TESTS = 3
DRAWS = 40
PROBES = 32


def sphericity_p(directions: Floats, expected: Floats, degrees: int) -> float:
    """Bingham's test that unit vectors favour no axis of a space with `degrees` dimensions.

    `directions` has shape (vectors, n), and `expected`, shape (n, n), is their scatter matrix if
    they do not. Zero vectors are ignored.
    """
    directions = directions.astype(float)
    excess = np.sum((directions.T @ directions - expected) ** 2)
    statistic = degrees * (degrees + 2) / 2 * excess / np.trace(expected)
    return float(chdtrc(degrees * (degrees + 1) / 2 - 1, statistic))


def _companions(vectors: Floats, draws: Ints, weights: Floats) -> Floats:
    """A times `vectors`, where A_ij = w_i w_j p_ij and the diagonal is zero."""
    total = np.zeros(vectors.shape)
    for labels in draws:
        members = csr_array((weights, (labels, np.arange(len(labels)))))
        total += members.T @ (members @ vectors)
    return total / len(draws) - weights[:, None] ** 2 * vectors


def _co_clustered_p(residuals: Floats, draws: Ints, weights: Floats, degrees: int) -> float:
    """Test the sum of A_ij r_i.r_j, against the chi-squared with its first three cumulants.

    Those are 0, 2 tr(A^2) / f and 8 tr(A^3) / f^2. The last trace is estimated with random probes.
    """
    weights = weights * residuals.any(axis=1)
    squares = overlaps(draws, weights**2).mean() - np.sum(weights**4)
    if squares < 1e-9:
        return 1.0
    probes = random_stream(0).choice([-1.0, 1.0], (len(weights), PROBES))
    once = _companions(probes, draws, weights)
    cubes = np.sum(once * _companions(once, draws, weights)) / PROBES
    degrees_of_freedom = degrees / np.clip(max(cubes, 0) ** 2 / squares**3, 1e-6, 1)
    total = np.sum(residuals * _companions(residuals, draws, weights))
    return float(
        chdtrc(
            degrees_of_freedom,
            max(degrees_of_freedom + total * np.sqrt(degrees_of_freedom * degrees / squares), 0),
        )
    )


def independence_p(
    residuals: Floats, degrees: int, sphericity: float, draws: Ints, probabilities: Floats
) -> float:
    """Combine three tests: across all genes, within clusters, and within the likely calls.

    The last finds a small module of shared noise that would be lost among many clean genes.
    `residuals` has shape (genes, samples), and `draws` (draws, genes).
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
    total = np.sum(residuals * _companions(residuals, clusters[None], np.ones(len(clusters))))
    return float(total / pairs) if pairs else None
