"""Removing the hidden heterogeneity that many genes share, and scoring what is left."""

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.kernel import TOP, gram, unit_scale, unit_tiles
from cams_core.lowrank import LowRank, leading_axes
from cams_core.stages import checkpoint

LARGE_COHORT = 300
"""With more patients than this, no matrix of patients by patients is decomposed."""
MIN_DEGREES_OF_FREEDOM = 5
RANK = 128
"""How many axes of a large cohort are flattened."""
RIDGE = 0.2
"""Smaller values flatten more heterogeneity, but also a signal that many genes of few share."""
_LARGE_RIDGE = 3
"""The same in a large cohort, where flattening weak axes adds more noise than it removes."""


def whitening(
    tiles: Floats, patients: Ints, basis: Floats, ridge: float = RIDGE, least: float = 0
) -> tuple[Floats, int]:
    """W = U diag(1 / sqrt(w + ridge median w)) U' for Z'Z = U diag(w) U', and the genes that vary.

    The median leaves out eigenvalues that are zero but for rounding: with fewer genes than
    patients these are the majority. What it lacks of `least` is added to every eigenvalue too.
    """
    products, varying = gram(tiles, patients, basis)
    if not varying:
        return np.eye(len(patients), dtype=np.float32), 0
    values, vectors = np.linalg.eigh(products)
    median = np.median(values[values > 1e-6 * values[-1]])
    values = values.clip(0) + ridge * median + max(least - median, 0)
    return ((vectors / np.sqrt(values)) @ vectors.T).astype(np.float32), varying


def whitened_cohort(
    tiles: Floats, basis: Floats, ridge: float = RIDGE, least: float = 0
) -> tuple[Floats | LowRank, Floats]:
    """W for all the patients of `tiles`, and those, whitened in place and at unit length.

    In a large cohort only the leading axes are flattened, and the mean of the other eigenvalues
    stands in for the median.
    """
    everyone = np.arange(tiles.shape[1]), np.ascontiguousarray(basis, np.float32)
    whiten: Floats | LowRank
    if tiles.shape[1] <= LARGE_COHORT:
        whiten = whitening(tiles, *everyone, ridge, least)[0]
    else:
        products = leading_axes(tiles, *everyone, RANK)
        whiten = products.power(-0.5, ridge * products.rest + max(least - products.rest, 0))
    for tile, (unit, _) in zip(tiles, unit_tiles(tiles, *everyone), strict=True):
        tile[:] = whiten @ unit
        tile *= unit_scale(tile)
    return whiten, tiles


def flatten_axes(tiles: Floats, patients: Ints, basis: Floats) -> Floats:
    """The genes times W^2, up to a factor."""
    products = leading_axes(tiles, patients, basis, RANK)
    squared = products.power(-1, _LARGE_RIDGE * products.rest)
    flattened = np.empty_like(tiles)
    for index, tile in enumerate(tiles):
        checkpoint()
        flattened[index] = squared @ tile / squared.rest
    return flattened


def z_squared(r: Floats, degrees_of_freedom: float) -> Floats:
    """The squared normal score of a correlation whose t has this many degrees of freedom."""
    return -(degrees_of_freedom - 0.5) * np.log1p(-np.minimum(np.square(r, dtype=float), 1 - 1e-6))


def mean_top(top: Floats, degrees_of_freedom: float, varying: int) -> Floats:
    """The score: the mean z^2 of the kernel's top list, or of all genes if there are fewer."""
    return z_squared(top, degrees_of_freedom).sum(axis=-1) / min(TOP, max(varying, 1))


def strongest(r: Floats, count: int) -> Ints:
    """The genes with the largest |r|, strongest first; ties go to the earlier gene."""
    size = np.abs(r)
    if count == 0:
        return np.zeros(0, int)
    if count >= len(r):
        return np.argsort(-size, kind="stable")
    above = np.flatnonzero(size >= np.partition(size, -count)[-count])
    return above[np.argsort(-size[above], kind="stable")[:count]]


def score_genes(r: Floats) -> Ints:
    """The `TOP` genes behind a score, padded with -1 where fewer genes vary."""
    genes = strongest(r, TOP)
    return np.where(r[genes] != 0, genes, -1).astype(np.int32)
