"""Tests of a group against categories, numbers and gene sets.

They use scipy.special alone, since importing scipy.stats takes longer than a small follow-up.
"""

import numpy as np
from scipy.special import chdtrc, gammaln, ndtr

from cams_core.arrays import Bools, Floats, Ints

_RARE = 5


def _overlap_probabilities(total: int, first: int, second: int) -> Floats:
    """The hypergeometric probability of each overlap of two sets, from 0 up."""
    both = np.arange(min(first, second) + 1)
    cells = np.array([both, first - both, second - both, total - first - second + both])
    log = -gammaln(np.maximum(cells + 1, 0)).sum(axis=0)
    probabilities = np.exp(log - log.max())
    return probabilities / probabilities.sum()


def overlap_p(overlaps: Ints, sizes: Ints, chosen: int, total: int) -> Floats:
    """For each set, the chance that `chosen` of `total` genes overlap it at least this much."""
    p = np.empty(len(sizes))
    for size in np.unique(sizes):
        tail = np.cumsum(_overlap_probabilities(total, size, chosen)[::-1])[::-1]
        p[sizes == size] = tail[overlaps[sizes == size]]
    return p.clip(0, 1)


def table_test(inside: Ints, outside: Ints) -> tuple[float, float]:
    """Cramér's V and the p-value: Fisher's for two levels, else the chi-square's.

    With more than two levels, rare ones are pooled and V is freed of its bias (Bergsma 2013).
    """
    table = np.array([inside, outside])
    total, members = int(table.sum()), int(inside.sum())
    rare = table.sum(axis=0) < _RARE
    if len(inside) > 2 and rare.any() and not rare.all():
        table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1)])
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / total
    chi_square, degrees_of_freedom = ((table - expected) ** 2 / expected).sum(), table.shape[1] - 1
    if len(inside) > 2:
        strength = np.sqrt(max(chi_square - degrees_of_freedom, 0) / (total - degrees_of_freedom))
        return min(float(strength), 1.0), float(chdtrc(degrees_of_freedom, chi_square))
    chances = _overlap_probabilities(total, int(table[:, 0].sum()), members)
    p = chances[chances <= chances[table[0, 0]] * (1 + 1e-7)].sum()
    return min(float(np.sqrt(chi_square / total)), 1.0), min(float(p), 1.0)


def rank_sum_test(values: Floats, members: Bools) -> tuple[float, float]:
    """The size of the rank-biserial correlation, and Wilcoxon's p by the normal approximation."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    total, pairs = len(values), int(members.sum()) * int((~members).sum())
    ranks = (np.cumsum(counts) - (counts + total) / 2)[level]
    excess = abs(ranks[members].sum())
    deviation = np.sqrt(pairs * (ranks @ ranks) / (total * (total - 1)))
    return float(2 * excess / pairs), float(2 * ndtr(-max(excess - 0.5, 0) / deviation))
