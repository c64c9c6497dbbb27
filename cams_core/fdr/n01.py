"""N01, the number of genes with an FDR below 0.1, with its permutation p-value (section 6)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfc

from cams_core.arrays import Floats, Ints
from cams_core.cohort import Cohort, Group
from cams_core.fdr.bins import LEVEL, Curves, correlation_at, correlation_edges, normal_tails
from cams_core.fdr.corrected import (
    corrected_curves,
    fit_mixture,
    normal_curves,
    published_curves,
)
from cams_core.fdr.shape import null_shape
from cams_core.fdr.standard import null_share, standard_calls
from cams_core.genes import two_sided_p
from cams_core.kernel import correlations, histograms
from cams_core.labelings import Labelings, as_columns, unit_residuals
from cams_core.whitening import LARGE_COHORT, z_squared

MIN_HISTOGRAM = 500
"""With fewer genes a histogram cannot carry the fit, and the standard estimate is used."""
POOL = 50
_Z_AT_P_02 = np.array(1.2815515655446004)


@dataclass(frozen=True)
class N01:
    """One group's result.

    Attributes:
        counts: N01 of the observed outcome, then of each permutation.
        ratio: Equation 22; below 1, small p-values are depleted.
        curve: The observed outcome's histogram and null.
    """

    counts: Ints
    ratio: float
    curve: Curves


def can_count(cohort: Cohort, group: Group) -> bool:
    """Whether a t-test is possible: two patients of each class, and an outcome that varies."""
    observed = cohort.design.observed
    return bool(
        group.degrees_of_freedom >= 2
        and observed.enough(group.patients, 2)[0]
        and observed.within(group.patients, group.basis).any()
    )


def z_histograms(cohort: Cohort, group: Group, labelings: Labelings) -> tuple[Ints, Floats]:
    """The histograms of z, shape (labelings, bins), and the first labeling's r for each gene."""
    return _histograms(cohort, group, as_columns(unit_residuals(labelings.scores, group.basis)))


def _histograms(cohort: Cohort, group: Group, columns: Floats) -> tuple[Ints, Floats]:
    edges = correlation_edges(group.degrees_of_freedom)
    return histograms(cohort.tiles, *group.for_kernel, columns, edges)


def count_n01(
    cohort: Cohort,
    group: Group,
    permutations: int,
    random: np.random.Generator,
    skip: bool = False,
    published: bool = False,
) -> N01 | None:
    """N01 for the outcome and for permutations of it within the group.

    None if the group cannot be tested or, with `skip`, if the normal null alone gives 2 or less.
    With `published`, the null comes from further permutations, as in the paper.
    """
    if not can_count(cohort, group):
        return None
    design = cohort.design.take(group.patients)
    if skip and _plainly_small(z_histograms(cohort, group, design.observed)[0]):
        return None
    orders = np.arange(len(group.patients)), design.permutations(permutations, random)
    # On real data some labeling nearly always needs the pool, so it shares their product.
    pool = design.permutations(POOL if published else 0, random)
    columns = as_columns(unit_residuals(design.scores[np.vstack([*orders, pool])], group.basis))
    if len(cohort.prepared.genes) >= MIN_HISTOGRAM:
        counts, r = _histograms(cohort, group, columns)
        if counts[0].sum() >= MIN_HISTOGRAM:
            if published:
                curves = published_curves(counts[:-POOL], counts[-POOL:])
            else:
                curves = corrected_curves(counts, null_shape(cohort, group))
            curve = Curves(counts[0], curves.null_tails[0], curves.null_share[0])
            return N01(curves.n01, _ratio(r, counts[0].sum(), group), curve)
    found = _standard_n01(cohort, group, columns[:, : 1 + permutations])
    return None if found and skip and found.counts[0] <= 2 else found


def _standard_n01(cohort: Cohort, group: Group, columns: Floats) -> N01 | None:
    every = correlations(cohort.tiles, *group.for_kernel, columns)
    r = every[np.isfinite(every[:, 0])].T
    if not r.size:
        return None
    edges = correlation_edges(group.degrees_of_freedom)
    counts = np.bincount(edges.searchsorted(r[0], "right"), minlength=len(edges) + 1)
    p_values = _p_values(r, group.degrees_of_freedom)
    curve = Curves(counts, normal_tails(np.array(1.0)), null_share(p_values[0]))
    return N01(standard_calls(p_values, LEVEL), _ratio(r[0], r.shape[1], group), curve)


def _ratio(r: Floats, genes: int, group: Group) -> float:
    small_p = np.abs(r) >= correlation_at(_Z_AT_P_02, group.degrees_of_freedom)
    return float(small_p.sum() / (0.2 * genes))


def _p_values(r: Floats, degrees_of_freedom: int) -> Floats:
    """In a large group the normal score stands in for t, which takes ten times as long."""
    if degrees_of_freedom <= LARGE_COHORT:
        return two_sided_p(r, degrees_of_freedom)
    return erfc(np.sqrt(z_squared(r, degrees_of_freedom) / 2))


def _plainly_small(counts: Ints) -> bool:
    """The paper's filter, for one histogram."""
    return bool(
        counts.sum() >= MIN_HISTOGRAM and normal_curves(counts, *fit_mixture(counts)).n01[0] <= 2
    )


def pooled_p_values(counts: Floats | Ints) -> Floats:
    """Equations 23 and 24, for `counts` of shape (subtypes, labelings), the observed first."""
    spread = counts.std(axis=1, ddof=1, keepdims=True)
    z = (counts - counts.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, np.inf)
    pool = np.sort(z[:, 1:], axis=None)
    return (1 + len(pool) - np.searchsorted(pool, z[:, 0] - 1e-9)) / (1 + len(pool))
