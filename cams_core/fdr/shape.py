"""What the genes' correlations say about a group's null, before any outcome is permuted."""

from dataclasses import dataclass
from math import comb

import numpy as np
from scipy.special import chdtri

from cams_core.arrays import Floats
from cams_core.cohort import Cohort, Group
from cams_core.kernel import unit_tiles
from cams_core.lowrank import leading_span

_TOO_WIDE = 0.05
"""Where the paper's null stops on average: the middle of the widest 5 of 50 permutations."""
_QUANTILES = (np.arange(8) + 0.5) / 8
_PAIRED_GENES, _COMPONENTS = 150, 4
_PATIENTS = 500
"""The shape is that of the genes' true correlations, which so many patients show well enough."""


@dataclass(frozen=True)
class NullShape:
    """How the histogram of z can look if no gene is related to the outcome.

    Attributes:
        widest: The standard deviation that 95% of permuted outcomes stay below.
        deviations: Shape (8,), quantiles of the genes' own standard deviations when the histogram
            is narrow, relative to its width. It is narrow when the outcome misses the first
            principal component, and a gene then keeps only the variance that this leaves it.
    """

    widest: float
    deviations: Floats


def null_shape(cohort: Cohort, group: Group) -> NullShape:
    """From the leading principal components of evenly spaced genes and patients, for any seed."""
    if len(group.patients) > _PATIENTS:
        spaced = group.patients[np.linspace(0, len(group.patients) - 1, _PATIENTS).astype(int)]
        group = Group(spaced, cohort.design.basis(spaced))
    d, units = group.degrees_of_freedom + 1, unit_tiles(cohort.spaced, *group.for_kernel)
    genes = np.vstack([unit.T[scale > 0] for unit, scale in units])
    if len(genes) < _PAIRED_GENES or d <= _COMPONENTS:
        return NullShape(np.inf, np.ones(len(_QUANTILES)))
    paired = genes[:: len(genes) // _PAIRED_GENES]
    start = paired[:: len(paired) // _COMPONENTS][:_COMPONENTS].T
    axes = leading_span(lambda span: genes.T @ (genes @ span), start, 3)
    loadings = genes @ axes
    shares, turn = np.linalg.eigh(loadings.T @ loadings / len(genes))
    rest = paired - paired @ axes @ axes.T
    pairs = np.square(np.triu(rest @ rest.T, 1)).sum() / comb(len(rest), 2)
    squares = np.sum(shares**2) + pairs + (1 - shares.sum()) ** 2 / len(cohort.prepared.genes)
    widest = _widest(squares - 1 / d, np.sum((shares - 1 / d) ** 3), d)
    return NullShape(widest, _deviations((loadings @ turn[:, -1]) ** 2, d))


def _widest(squares: float, cubes: float, d: int) -> float:
    """From the sums of powers of each component's share of the variance, less the even share 1 / d.

    An outcome y has a mean z^2 of about d sum(share y^2). For y uniform on the unit sphere in d
    dimensions, that has mean 1 and the cumulants below, to which a chi-squared is matched.
    """
    variance = max(2 * d / (d + 2) * squares, 1e-12)
    skewness = 8 * d**2 / ((d + 2) * (d + 4)) * cubes / variance**1.5
    k = 8 / max(skewness, 0.01) ** 2
    return float(np.sqrt(1 + (chdtri(k, _TOO_WIDE) - k) * np.sqrt(variance / (2 * k))))


def _deviations(explained: Floats, d: int) -> Floats:
    """From each gene's R^2 with the first component, less the spread that sampling gives it."""
    noise = np.mean(4 * explained * (1 - explained) ** 2) / d
    real = np.sqrt(max(1 - noise / max(explained.var(), 1e-12), 0))
    left = 1 - np.sort(explained)[(_QUANTILES * len(explained)).astype(int)].clip(max=0.999)
    return np.sqrt(1 + real * (left / left.mean() - 1))
