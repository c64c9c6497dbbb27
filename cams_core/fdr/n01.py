"""N01, the number of genes with an FDR below 0.1, with its permutation p-value (section 6)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erfc

from cams_core.arrays import Floats, Ints
from cams_core.cohort import Cohort, Group
from cams_core.convolution import coset_products
from cams_core.cosets import MOVES, Cosets, Orbits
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
from cams_core.kernel import Products, correlations, histograms, unit_products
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
    products = _products(cohort, group, labelings.scores)
    return histograms(products, len(labelings.scores), correlation_edges(group.degrees_of_freedom))


def _products(cohort: Cohort, group: Group, scores: Floats) -> Products:
    columns = as_columns(unit_residuals(scores, group.basis))
    return unit_products(cohort.tiles, *group.for_kernel, columns)


def _permuted(
    cohort: Cohort, group: Group, permutations: int, pool: int, random: np.random.Generator
) -> Callable[[], Products]:
    """With the outcome, its permutations within the group, and then the pool."""
    design = cohort.design.take(group.patients)
    if len(cohort.tested) > LARGE_COHORT and len(group.patients) >= 2 * MOVES:
        orbits, count = Orbits(design.strata, random), 1 + permutations + pool
        cosets = Cosets.drawn(design, orbits, count, MOVES, random, observed=True)
        genes = len(cohort.prepared.genes)
        return lambda: coset_products(cohort.tiles, genes, group.patients, group.basis, cosets)
    orders = [design.permutations(count, random) for count in (permutations, pool)]
    scores = np.vstack([design.scores, design.scores[np.vstack(orders)]])
    return lambda: _products(cohort, group, scores)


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
    # On real data some labeling nearly always needs the pool, so it shares their product.
    pool = POOL if published else 0
    products = _permuted(cohort, group, permutations, pool, random)
    if len(cohort.prepared.genes) >= MIN_HISTOGRAM:
        edges = correlation_edges(group.degrees_of_freedom)
        counts, r = histograms(products(), 1 + permutations + pool, edges)
        if counts[0].sum() >= MIN_HISTOGRAM:
            if published:
                curves = published_curves(counts[:-POOL], counts[-POOL:])
            else:
                curves = corrected_curves(counts, null_shape(cohort, group))
            curve = Curves(counts[0], curves.null_tails[0], curves.null_share[0])
            return N01(curves.n01, _ratio(r, counts[0].sum(), group), curve)
    found = _standard_n01(correlations(products())[:, : 1 + permutations], group)
    return None if found and skip and found.counts[0] <= 2 else found


def _standard_n01(every: Floats, group: Group) -> N01 | None:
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
