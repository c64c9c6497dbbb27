"""The specificity test's kernel: the genes whose z is largest on the least favourable scale.

A gene is reduced to each patient's term of its sum with the contrast, and its sum with the
membership. Its product with a flipped contrast, freed of the membership, is a weighted sum of them.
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
        flips: Shape (flips, patients + 1): the weights that make each f of those.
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
    """Fill a row for each patient; add to one for the membership, and one for sum c^2 x^2."""
    along, squares = sums[len(tile)], sums[len(tile) + 1]
    for i in range(len(tile)):
        row, own, c, m = tile[i], sums[i], terms[0, i], terms[1, i]
        for g in range(TILE):
            own[g] = c * row[g]
            along[g] += m * row[g]
            squares[g] += own[g] * own[g]


@step
def _reduce_gene(values: Floats, terms: Floats, sums: Floats) -> None:
    """The same for one gene, divided by the root of the last."""
    along, squares, c, m = np.float32(0), np.float32(1e-30), terms[0], terms[1]
    for i in range(len(values)):
        sums[i] = c[i] * values[i]
        along += m[i] * values[i]
        squares += sums[i] * sums[i]
    sums[len(values)], scale = along, np.float32(1) / np.sqrt(squares)
    for i in range(len(sums)):
        sums[i] *= scale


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
