"""The specificity test's kernel: the genes whose z is largest on the least favourable scale.

Patient i belongs to bundle i modulo their number, and a bundle's patients share one sign. A gene is
reduced to its sum with the contrast in each bundle, and one more with the membership. Its product
with any flipped contrast, freed of the membership, is a weighted sum of those.
"""

import numpy as np

from cams_core.arrays import Floats
from cams_core.compiling import loop
from cams_core.kernel import TILE, TOP, insert, inverse_lengths
from cams_core.stages import checkpoint


def top_least(
    tiles: Floats, other_scales: Floats, terms: Floats, flips: Floats
) -> tuple[Floats, Floats, Floats]:
    """With z = x'f / sqrt(sum c^2 x^2), each flip's `TOP` largest of the genes' least z.

    The other scales are looked at only where the first puts a gene among the largest so far.

    Args:
        tiles: The genes on the first scale.
        other_scales: Shape (genes, scales, patients).
        terms: Shape (2, patients): the contrast c, and the membership.
        flips: Shape (flips, bundles + 1): the weights that make each f of those.

    Returns:
        The largest, ascending, shape (flips, TOP); each flip's sum of z^2 on the first scale; and
        for the first flip every gene's least z, or 0 if it was never among them.
    """
    top, first = np.zeros((len(flips), TOP), np.float32), np.zeros(len(other_scales), np.float32)
    floor, squares = np.zeros((2, len(flips)), np.float32)
    columns = np.ascontiguousarray(flips.T)
    others = np.empty((other_scales.shape[1], len(columns)), np.float32)
    for index, tile in enumerate(tiles):
        checkpoint()
        genes = slice(index * TILE, (index + 1) * TILE)
        sums = np.zeros((len(columns) + 1, TILE), np.float32)
        _reduce_tile(tile, terms, sums)
        z = (sums[:-1] * inverse_lengths(sums[-1])).T @ columns
        kept = top, floor, squares, first[genes]
        _keep_least(z, other_scales[genes], terms, flips, others, kept)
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


@loop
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
    other_scales: Floats,
    terms: Floats,
    flips: Floats,
    others: Floats,
    kept: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """Merge one tile's genes into what is `kept`. `floor` repeats the first column of `top`."""
    top, floor, squares, first = kept
    for gene in range(len(other_scales)):
        z, above = products[gene], 0
        for j in range(len(z)):
            squares[j] += z[j] * z[j]
            above += abs(z[j]) > floor[j]
        if not above:
            continue
        for scale in range(len(others)):
            _reduce_gene(other_scales[gene, scale], terms, others[scale])
        for j in range(len(z)):
            least, scale = abs(z[j]), 0
            while least > floor[j] and scale < len(others):
                other, sums, flip = np.float32(0), others[scale], flips[j]
                for b in range(len(flip)):
                    other += sums[b] * flip[b]
                other = other if z[j] > 0 else -other
                least, scale = other if other < least else least, scale + 1
            if least > floor[j]:
                floor[j] = insert(top[j], least)
                if j == 0:
                    first[gene] = least
