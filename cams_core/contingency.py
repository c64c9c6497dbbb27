"""A group of patients against clinical columns, and a list of genes against gene sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy

from cams_core.arrays import Bools, Floats, Ints

_RARE = 5
_MOST_CODES = 8
"""More different numbers than this are taken as measurements."""
_MIRROR_STRENGTH = 0.5


@dataclass(frozen=True)
class ColumnTest:
    """A group against one column. `test` is None if the column cannot be tested.

    Attributes:
        table: Shape (2, levels): the counts inside and outside. None for measurements.
        strength: Cramér's V, or the size of the rank-biserial correlation.
        mirrors: Whether the group largely follows the column.
    """

    patients: int
    table: Ints | None
    test: Literal["fisher", "chi_square", "rank_sum"] | None = None
    strength: float | None = None
    p: float | None = None
    q: float | None = None
    mirrors: bool = False
    median_inside: float | None = None
    median_outside: float | None = None


def table_test(table: Ints) -> tuple[float, float]:
    """Cramér's V and the p-value of a table of shape (2, levels): Fisher's, or the chi-square's.

    With more than two levels, rare ones are pooled and V is freed of its bias (Bergsma 2013).
    """
    if table.shape[1] == 2:
        return scipy.stats.contingency.association(table), scipy.stats.fisher_exact(table).pvalue
    rare = table.sum(axis=0) < _RARE
    if rare.any() and not rare.all():
        table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1)])
    test = scipy.stats.chi2_contingency(table, correction=False)
    strength = np.sqrt(max(test.statistic - test.dof, 0) / (table.sum() - test.dof))
    return min(strength, 1.0), test.pvalue


def column_test(codes: Ints, levels: int, numbers: Floats | None, members: Bools) -> ColumnTest:
    """`codes`, shape (patients,), is -1 where unknown. `numbers` gives numeric levels' values."""
    codes, members = codes[codes >= 0], members[codes >= 0]
    table = np.array([np.bincount(codes[side], minlength=levels) for side in (members, ~members)])
    measured = numbers is not None and levels > _MOST_CODES
    repeats = levels <= len(codes) / (4 if measured else 2)
    found = ColumnTest(len(codes), table if repeats or not measured else None)
    if levels < 2 or members.all() or not members.any():
        return found
    if repeats or levels == 2:
        strength, p = table_test(table)
        found = replace(
            found, test="chi_square" if levels > 2 else "fisher", strength=strength, p=p
        )
    if numbers is None or not measured:
        return found
    inside, outside = numbers[codes[members]], numbers[codes[~members]]
    u, p = scipy.stats.mannwhitneyu(inside, outside, method="asymptotic")
    if found.p is None or p <= found.p:
        strength = abs(2 * u / (len(inside) * len(outside)) - 1)
        found = ColumnTest(len(codes), None, "rank_sum", strength)
    else:
        p = found.p
    # Numbers that repeat may be ages or plates, so both tests were tried and are paid for.
    p = min(1.0, 2 * p) if repeats else p
    medians = float(np.median(inside)), float(np.median(outside))
    return replace(found, p=p, median_inside=medians[0], median_outside=medians[1])


def with_fdr(tests: Sequence[ColumnTest]) -> list[ColumnTest]:
    """The tests with their Benjamini-Hochberg FDR over the columns."""
    p = {index: test.p for index, test in enumerate(tests) if test.p is not None}
    adjusted = list(tests)
    for index, q in zip(p, scipy.stats.false_discovery_control(list(p.values())), strict=True):
        mirrors = q <= 0.05 and (tests[index].strength or 0) >= _MIRROR_STRENGTH
        adjusted[index] = replace(tests[index], q=q, mirrors=bool(mirrors))
    return adjusted


@dataclass(frozen=True)
class Overlaps:
    """One entry per gene set: the chosen genes in it, their expected number, p and the FDR."""

    shared: list[Ints]
    expected: Floats
    p: Floats
    q: Floats


def over_representation(sets: Sequence[Ints], chosen: Bools) -> Overlaps:
    """The hypergeometric test of `chosen`, shape (genes,), against sets of positions in it."""
    shared = [genes[chosen[genes]] for genes in sets]
    sizes, overlaps = np.array([list(map(len, sets)), list(map(len, shared))])
    p = scipy.stats.hypergeom.sf(overlaps - 1, len(chosen), sizes, chosen.sum())
    return Overlaps(shared, sizes * chosen.mean(), p, scipy.stats.false_discovery_control(p))
