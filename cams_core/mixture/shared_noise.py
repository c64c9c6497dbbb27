"""Whether genes share noise, which the mixtures would pool as if it were evidence.

The chains see a gene's residuals only through their length W. If noise is independent between
genes, the residuals' directions are therefore uniform and independent of the clustering and of
every probability, so they can test that assumption without disturbing what it protects.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, ndtr

from cams_core.arrays import Floats, Ints
from cams_core.mixture.reduction import Fits
from cams_core.mixture.similarity import overlaps, spaced

LEVEL = 0.01
"""How often independent noise is taken for shared. Such a mistake costs power only."""

DRAWS = 40
MOST_AXES = 10


@dataclass(frozen=True)
class NoiseCheck:
    """The mean residual correlation in the reported clusters, and the test of independence."""

    correlation: float | None
    p: float

    @property
    def shared(self) -> bool:
        return self.p < LEVEL


def _scatter(fits: Fits) -> Floats:
    residuals = fits.residuals.astype(float)
    return residuals.T @ residuals


def sphericity_p(fits: Fits, degrees: int) -> float:
    """Rayleigh-Bingham test that the residuals favour no direction, as array-wide factors do."""
    expected = np.sum(1 - 1 / fits.degrees[fits.within > 0])
    freedom = degrees * (degrees + 1) / 2 - 1
    excess = np.sum((_scatter(fits) - fits.residual_scatter) ** 2)
    return float(chdtrc(freedom, freedom * excess / expected)) if expected else 1.0


def co_expression_axes(fits: Fits, degrees: int) -> Floats:
    """The residuals' principal axes that stand above the Marchenko-Pastur edge."""
    spreads, axes = np.linalg.eigh(_scatter(fits))
    edge = (1 + np.sqrt(np.count_nonzero(fits.within) / degrees)) ** 2
    count = min(np.count_nonzero(spreads > edge), MOST_AXES, degrees // 2)
    return axes[:, ::-1][:, :count]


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


def check_noise(
    residuals: Floats,
    degrees: int,
    sphericity: float,
    draws: Ints,
    clusters: Ints,
    probabilities: Floats,
) -> NoiseCheck:
    """Combine three tests: across all genes, within clusters, and within the likely calls.

    The last finds a small module of shared noise that would be lost among many clean genes.
    """
    draws = spaced(draws, DRAWS)
    tests = [
        _co_clustered_p(residuals, draws, weights, degrees)
        for weights in (np.ones(len(residuals)), probabilities)
    ]
    sizes = np.bincount(clusters)
    pairs = np.sum(sizes * (sizes - 1))
    correlation = _pair_sum(residuals.astype(float), clusters) / pairs if pairs else None
    return NoiseCheck(correlation, min(1.0, 3 * min(sphericity, *tests)))
