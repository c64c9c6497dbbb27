"""The specificity test's kernel: the genes whose z is largest on the least favourable scale.

Patient i belongs to bundle i modulo their number, and a bundle's patients share one sign. A gene is
reduced to its sum with the contrast in each bundle, and one more with the membership. Its product
with any flipped contrast, freed of the membership, is a weighted sum of those.
"""

from typing import NamedTuple

import numpy as np

from cams_core.arrays import Floats
from cams_core.compiling import loop, step
from cams_core.kernel import TILE, TOP, insert, inverse_lengths
from cams_core.stages import checkpoint


class Scales(NamedTuple):
    """The genes on further scales.

    Attributes:
        values: Shape (genes, scales, patients).
        terms: Shape (scales, 2, patients): the contrast and the membership on each.
        limits: Shape (scales, 2): a gene's z counts up to the first times its z on that scale,
            plus the second.
    """

    values: Floats
    terms: Floats
    limits: Floats


def top_least(
    tiles: Floats, terms: Floats, flips: Floats, scales: Scales, checked: int
) -> tuple[Floats, Floats, Floats]:
    """With z = x'f / sqrt(sum c^2 x^2), each flip's `TOP` largest of the genes' least z.

    Args:
        tiles: The genes on the first scale.
        terms: Shape (2, patients): the contrast c, and the membership.
        flips: Shape (flips, bundles + 1): the weights that make each f of those.
        scales: Looked at only where the first puts a gene among the largest so far.
        checked: How many flips, from the first on, take them into account.

    Returns:
        The largest, ascending, shape (flips, TOP); each flip's sum of z^2 on the first scale; and
        for the first flip every gene's least z, or 0 if it was never among them.
    """
    top, first = np.zeros((len(flips), TOP), np.float32), np.zeros(len(scales.values), np.float32)
    floor, squares = np.zeros((2, len(flips)), np.float32)
    columns = np.ascontiguousarray(flips.T)
    others = np.empty((len(scales.limits), len(columns)), np.float32)
    for index, tile in enumerate(tiles):
        checkpoint()
        genes = slice(index * TILE, (index + 1) * TILE)
        sums = np.zeros((len(columns) + 1, TILE), np.float32)
        _reduce_tile(tile, terms, sums)
        z = (sums[:-1] * inverse_lengths(sums[-1])).T @ columns
        own, kept = (scales.values[genes], *scales[1:]), (top, floor, squares, first[genes])
        _keep_least(z, own, flips[:checked], others, kept)
    return top, squares, first


@loop
def _reduce_tile(tile: Floats, terms: Floats, sums: Floats) -> None:
    """Add to a row for each bundle, one for the membership, and one for sum c^2 x^2."""
    bundles = len(sums) - 2
    along, squares = sums[bundles], sums[bundles + 1]
    for i in range(len(tile)):
        row, bundle, c, m = tile[i], sums[i % bundles], terms[0, i], terms[1, i]
        for g in range(TILE):
            term = c * row[g]
            bundle[g] += term
            along[g] += m * row[g]
            squares[g] += term * term


@step
def _reduce_gene(values: Floats, terms: Floats, sums: Floats) -> None:
    """The same for one gene, divided by the root of the last."""
    bundles, along, squares = len(sums) - 1, np.float32(0), np.float32(1e-30)
    for b in range(bundles):
        sums[b] = 0
    for start in range(0, len(values), bundles):
        x, c, m = values[start : start + bundles], terms[0][start:], terms[1][start:]
        for b in range(len(x)):
            term = c[b] * x[b]
            sums[b] += term
            along += m[b] * x[b]
            squares += term * term
    sums[bundles], scale = along, np.float32(1) / np.sqrt(squares)
    for b in range(len(sums)):
        sums[b] *= scale


@loop
def _keep_least(
    products: Floats,
    scales: tuple[Floats, Floats, Floats],
    checked: Floats,
    others: Floats,
    kept: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """Merge one tile's genes into what is `kept`. `floor` repeats the first column of `top`."""
    values, terms, limits = scales
    top, floor, squares, first = kept
    for gene in range(len(values)):
        z, above, reduced = products[gene], 0, 0
        for j in range(len(z)):
            squares[j] += z[j] * z[j]
            above += abs(z[j]) > floor[j]
        for j in range(len(z) if above else 0):
            least, scale = abs(z[j]), 0
            while least > floor[j] and j < len(checked) and scale < len(others):
                other, sums, flip = np.float32(0), others[scale], checked[j]
                if scale == reduced:
                    _reduce_gene(values[gene, scale], terms[scale], sums)
                    reduced += 1
                for b in range(len(flip)):
                    other += sums[b] * flip[b]
                other = limits[scale, 0] * (other if z[j] > 0 else -other) + limits[scale, 1]
                least, scale = other if other < least else least, scale + 1
            if least > floor[j]:
                floor[j] = insert(top[j], least)
                if j == 0:
                    first[gene] = least
