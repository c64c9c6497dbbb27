"""What the values of a matrix show about their scale, beyond their range.

Each function takes evenly spread rows of the matrix, shape (genes, samples), NaN where missing.
"""

import math
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats

BASES = (2, math.e, 10)


@dataclass(frozen=True)
class Logarithm:
    """How counts were logged: log(count + pseudocount)."""

    base: float = 2
    pseudocount: float = 1

    def __str__(self) -> str:
        name = "ln" if self.base == math.e else f"log{self.base}"
        return f"{name}(count + {self.pseudocount:g})"

    def undone(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.maximum(np.power(self.base, values, dtype=float) - self.pseudocount, 0)


def logarithm_of_counts(some: Floats) -> Logarithm | None:
    """The logarithm that, once undone, leaves far more whole numbers than chance would."""
    cells = some[:: 1 + some.size // 30_000]
    cells = cells[np.abs(cells) < 64]
    least = float(cells.min(initial=10))
    zeros = (cells == least).sum() > len(cells) / 200
    cells = cells[cells > least][:: 1 + len(cells) // 4000].astype(float)
    decimals = next((d for d in range(6) if np.allclose(cells, cells.round(d), 2e-7, 0)), 6)
    for base in BASES:
        # A least value that many cells share is that of no reads.
        floor = round(base**least, 2)
        for pseudocount in dict.fromkeys(
            [floor if zeros and 0 < floor <= 5 else 1, 1, 0.5, 0.25, 0.1, 0.01]
        ):
            logarithm = Logarithm(base, pseudocount)
            counts = logarithm.undone(cells)
            rounding = 0.51 * 10.0**-decimals + 2e-7 * np.abs(cells)
            slack = (counts + pseudocount) * math.log(base) * rounding
            telling = (slack < 0.1) & (counts > 0.5)
            whole = telling & (np.abs(counts - np.rint(counts)) <= slack)
            by_chance = 2 * slack[telling].sum()
            # RSEM and Salmon share out some reads, so not all need be whole.
            most = whole.sum() - by_chance > 0.3 * telling.sum()
            if most and len(np.unique(cells[whole])) >= 15:
                return logarithm
    return None


def sample_levels(logs: Floats) -> Floats:
    """How far each sample's median gene lies above that gene's mean, shape (samples,)."""
    seen = np.isfinite(logs)
    # A gene that is missing in some samples is missing where it is low, so it is the last resort.
    complete = seen.all(axis=1)
    rows = logs[complete if complete.sum() >= 10 else seen.any(axis=1)]
    residuals = np.ma.masked_invalid(rows - np.nanmean(rows, axis=1, keepdims=True))
    return np.asarray(np.ma.median(residuals, axis=0).filled(0))


def log2_depths(linear: Floats) -> Floats:
    """The sample levels of unlogged values, judged by the more abundant genes."""
    amounts = np.fmax(linear, 0).sum(axis=1)
    abundant = linear[amounts >= np.median(amounts)]
    return sample_levels(np.log2(np.where(abundant > 0, abundant, np.nan)))


def follows_depth(linear: Floats, spread: float) -> bool:
    """Whether a sample's total and its typical gene rise together, as they do with its depth.

    Args:
        spread: The standard deviation over samples, in log2, that both must exceed.
    """
    totals = np.fmax(linear, 0).sum(axis=0, dtype=float)
    if len(totals) < 3 or not totals.all() or (sizes := np.log2(totals)).std() <= spread:
        return False
    depths = log2_depths(linear)
    return bool(depths.std() > spread and np.corrcoef(sizes, depths)[0, 1] > 0.8)


def vary_as_unlogged(some: Floats) -> bool:
    """Whether values that are small enough to be logarithms vary as unlogged ones do.

    Unlogged expression has a spread in proportion to a gene's mean, and a long tail above it. So
    the normal likelihood of the values is compared with that of their logarithms (Box and Cox,
    1964). The highest genes count most, since near zero log(x + 1) is much like x.
    """
    some = some[:: 1 + len(some) // 1000, :: 1 + some.shape[1] // 200]
    some = some[np.isfinite(some).sum(axis=1) >= max(4, some.shape[1] / 2)].astype(float)
    some = some[np.nanmax(some, axis=1, initial=0) > np.nanmin(some, axis=1, initial=np.inf)]
    if len(some) < 3:
        return False
    low, high = np.nanquantile(some, [0.01, 0.99])
    if high < 4 * low:  # Unlogged, genes and samples together would span more than that.
        return False
    some = some[np.argsort(-np.nanmean(some, axis=1))]
    highest = some[: np.clip(len(some) // 4, 16, 100)]
    variation = np.nanstd(highest, axis=1, ddof=1) / np.nanmean(highest, axis=1)
    if np.median(variation[: max(8, len(highest) // 2)]) < 0.1:  # As arrays vary in log2.
        return False
    by_tails, by_spread = _gains_from_logs(highest)
    if by_spread <= 2 or by_tails + by_spread / 2 <= 4:
        return False
    # A subtype's raised genes have long tails too, but leave the others' spread as it is.
    calmer = some[np.argsort(np.nanvar(some, axis=1))[: max(8, 2 * len(some) // 3)]]
    return _gains_from_logs(calmer)[1] > 0


def _gains_from_logs(values: Floats) -> tuple[float, float]:
    """Log likelihood ratios of logarithms to values: with a variance for each gene, and for all."""
    logs = np.log(values + np.nanmean(values, axis=1, keepdims=True) / 20)
    cells, levels = np.isfinite(values).sum(axis=1) - 1, np.nanmean(logs, axis=1)
    before, after = np.nanvar(values, axis=1), np.nanvar(logs, axis=1)
    ratios = before / after, before.mean() / after.mean()
    by_tails, by_spread = (float(cells @ (np.log(ratio) / 2 - levels)) for ratio in ratios)
    return by_tails, by_spread
