"""The matrix that the search works on. Nothing here sees an outcome."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError
from cams_core.stages import checkpoint

MAX_MISSING = 0.2
MIN_GENES = 5
MAX_VALUE = 1e12
"""Sums of squares must fit in float32."""
_BLOCK = 2048


@dataclass(frozen=True)
class KeptGenes:
    """All that preparing decides, which a saved result keeps.

    Attributes:
        genes: Each kept gene's row in the input, shape (kept genes,).
        means: What is subtracted from each kept gene.
        constant: Genes left out because they do not vary.
        sparse: Genes left out because more than `MAX_MISSING` of their values are missing.
    """

    genes: Ints
    means: Floats
    constant: int
    sparse: int


@dataclass(frozen=True)
class Prepared(KeptGenes):
    """With `values`, shape (kept genes, patients): float32, centred, and 0 where missing."""

    values: Floats


def keep_genes(expression: Floats, max_missing: float = MAX_MISSING) -> KeptGenes:
    """The usable genes of `expression`, shape (genes, patients)."""
    total, patients = expression.shape
    genes, means = [], []
    sparse = 0
    for start in range(0, total, _BLOCK):
        checkpoint()
        block = np.ascontiguousarray(expression[start : start + _BLOCK], dtype=np.float32)
        known = np.isfinite(block)
        block = np.where(known, block, np.nan)
        counts = known.sum(axis=1)
        dense = (patients - counts <= max_missing * patients) & (counts > 0)
        keep = dense & (np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1))
        block = np.where(known[keep], block[keep], 0)
        if np.abs(block).max(initial=0) > MAX_VALUE:
            raise InputError(
                f"The matrix holds values beyond {MAX_VALUE:g}, so it is not on a log scale. "
                "Correct them, or let the reader find the scale."
            )
        genes.append(start + np.flatnonzero(keep))
        means.append(block.sum(axis=1, dtype=float) / counts[keep])
        sparse += int((~dense).sum())
    kept = sum(map(len, genes))
    constant = total - kept - sparse
    if kept < MIN_GENES:
        raise InputError(
            f"Only {kept} of the {total} genes can be used, and a search needs {MIN_GENES}: "
            f"{constant} are constant and {sparse} are more than {MAX_MISSING:.0%} missing."
        )
    return KeptGenes(np.concatenate(genes), np.concatenate(means), constant, sparse)


def prepare(expression: Floats, kept: KeptGenes | None = None) -> Prepared:
    """Filter and centre genes. Uncentred, Euclidean clustering would sort them by brightness."""
    kept = kept or keep_genes(expression)
    values = np.empty((len(kept.genes), expression.shape[1]), np.float32)
    for start in range(0, len(values), _BLOCK):
        checkpoint()
        rows = slice(start, start + _BLOCK)
        block = np.asarray(expression[kept.genes[rows]], np.float32)
        values[rows] = np.where(np.isfinite(block), block - kept.means[rows, None], 0)
    return Prepared(**vars(kept), values=values)
