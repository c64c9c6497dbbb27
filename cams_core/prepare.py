"""The matrix that the search works on. Nothing here sees an outcome."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError

MAX_MISSING = 0.2
MIN_GENES = 5
MAX_VALUE = 1e12
"""Sums of squares must fit in float32."""
_BLOCK = 2048


@dataclass(frozen=True)
class Prepared:
    """The usable genes, centred, with gaps at the gene's mean.

    Attributes:
        values: Shape (kept genes, patients), float32.
        genes: Each kept gene's row in the input.
        means: What was subtracted from each kept gene.
        constant: Genes left out because they do not vary.
        sparse: Genes left out because more than `MAX_MISSING` of their values are missing.
    """

    values: Floats
    genes: Ints
    means: Floats
    constant: int
    sparse: int


def prepare(expression: Floats) -> Prepared:
    """Filter and centre genes. Uncentred, Euclidean clustering would sort them by brightness."""
    total, patients = expression.shape
    values = np.empty((total, patients), np.float32)
    genes, means = [], []
    kept = sparse = 0
    for start in range(0, total, _BLOCK):
        block = np.ascontiguousarray(expression[start : start + _BLOCK], dtype=np.float32)
        known = np.isfinite(block)
        block = np.where(known, block, np.nan)
        counts = known.sum(axis=1)
        dense = patients - counts <= MAX_MISSING * patients
        keep = dense & (np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1))
        block = np.where(known[keep], block[keep], 0)
        if np.abs(block).max(initial=0) > MAX_VALUE:
            raise InputError(
                f"The matrix holds values beyond {MAX_VALUE:g}, so it is not on a log scale. "
                "Correct them, or let the reader find the scale."
            )
        mean = block.sum(axis=1, dtype=float) / counts[keep]
        values[kept : kept + len(block)] = (block - mean[:, None]) * known[keep]
        genes.append(start + np.flatnonzero(keep))
        means.append(mean)
        kept += len(block)
        sparse += int((~dense).sum())
    constant = total - kept - sparse
    if kept < MIN_GENES:
        raise InputError(
            f"Only {kept} of the {total} genes can be used, and a search needs {MIN_GENES}: "
            f"{constant} are constant and {sparse} are more than {MAX_MISSING:.0%} missing."
        )
    return Prepared(values[:kept], np.concatenate(genes), np.concatenate(means), constant, sparse)
