"""Whether the genes of a set rank above or below the others, given that they are correlated.

This is the rank form of CAMERA (Wu and Smyth, 2012, Nucleic Acids Research 40:e133): a
Wilcoxon-Mann-Whitney test whose variance grows with the mean correlation of the set's residuals.
That correlation is one of the noise, so here it counts only for the noise's share of the t
statistics. CAMERA counts it whole, and then finds nothing where most genes differ strongly.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import stdtr, stdtrit

from cams_core.arrays import Floats, Ints

_FIXED_CORRELATION = 0.01
"""What limma's `camera` assumes by default. No larger correlation is discounted below it."""


@dataclass(frozen=True)
class RankedSets:
    """One entry for each set; NaN for one that holds none of the ranked genes, or all.

    Attributes:
        correlation: The mean correlation of two of its genes' residuals.
        auc: The chance that one of its genes has a larger statistic than one of the others.
        p: Two-sided.
    """

    correlation: Floats
    auc: Floats
    p: Floats


def noise_share(statistics: Floats, degrees: float) -> float:
    """The share of the t statistics' variance that is noise, judging by their quartiles."""
    usual = 2 * stdtrit(degrees, 0.75)
    return float(usual / max(usual, scipy.stats.iqr(statistics) if len(statistics) else 0)) ** 2


def ranked_sets(
    statistics: Floats, sets: Sequence[Ints], noise: Sequence[tuple[Floats, int]]
) -> RankedSets:
    """Test each set, which lists places in the t `statistics`. Genes whose t is NaN are ignored.

    Args:
        noise: The genes' residuals at unit length, shape (genes, samples), with their degrees of
            freedom. Of several strata, the largest correlation and the fewest degrees count.
    """
    known = np.isfinite(statistics)
    places, starts = np.concatenate(sets), np.cumsum([0, *map(len, sets)])
    shape = len(sets), len(known)
    members = scipy.sparse.csr_array((known[places].astype(np.float32), places, starts), shape)
    genes, inside = float(known.sum()), members @ np.ones(len(known))
    inside[(inside == 0) | (inside == genes)] = np.nan
    outside = genes - inside
    squares = np.max([np.square(members @ unit, dtype=float).sum(axis=1) for unit, _ in noise], 0)
    correlation = (squares / inside - 1) / np.where(inside > 1, inside - 1, np.nan)

    ranks = np.zeros(len(known))
    ranks[known] = scipy.stats.rankdata(statistics[known])
    pairs = inside * outside
    auc = (members @ ranks - inside * (inside + 1) / 2) / pairs
    degrees = max(min(genes - 2, *(degrees for _, degrees in noise)), 1)
    rho = np.nan_to_num(correlation).clip(0, 1)
    rho = np.maximum(rho * noise_share(statistics[known], degrees), rho.clip(0, _FIXED_CORRELATION))
    # The covariance of two comparisons of normal variables is the arcsine of their correlation
    # over 2 pi. Two comparisons share both genes, the set's gene, neither, or the other gene.
    arcs = np.pi / 2 + (outside - 1) * np.pi / 6
    arcs += (inside - 1) * ((outside - 1) * np.arcsin(rho / 2) + np.arcsin((1 + rho) / 2))
    ties = np.unique(ranks[known], return_counts=True)[1].astype(float)
    untied = 1 - np.sum(ties**3 - ties) / max(genes**3 - genes, 1)
    deviation = np.sqrt(pairs * arcs / (2 * np.pi) * max(untied, 1e-12))
    excess = np.maximum(pairs * np.abs(auc - 0.5) - 0.5, 0)
    return RankedSets(correlation, auc, 2 * stdtr(degrees, -excess / deviation))
