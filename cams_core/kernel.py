"""The correlation kernel: every gene against every labeling, one matrix product per tile.

Within a group of patients, genes and labelings are freed of the nuisance terms (at least the mean)
and scaled to unit length, so their inner product is the correlation r. The t-statistic is monotone
in r, so no t or p-value is computed per cell. The matrix is stored in tiles of `TILE` genes, and
each tile's product becomes histograms or top lists while it is still in cache.
"""

from collections.abc import Iterator

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import loop, step
from cams_core.lanes import LANES, Lanes, above, lane, load, lowest, magnitude, spread
from cams_core.stages import checkpoint

TILE = 256
STRIPS = TILE // LANES
TOP = 10
"""A score is the mean z^2 of this many genes."""

Products = Iterator[tuple[Floats, Floats]]
"""Each tile's correlations, genes by labelings, and its genes' scales: 0 for a constant one."""

_CELLS = 16384
_EDGE_CELL = 255
# A gene whose residuals hold less than this share of its sum of squares is rounding error.
_CONSTANT = 1e-9


def to_tiles(values: Floats, patients: Ints | slice = slice(None)) -> Floats:
    """Genes by patients, rearranged as tiles by patients by `TILE` and padded with zero genes."""
    starts = range(0, len(values), TILE)
    tiles = np.zeros((len(starts), len(values[0, patients]), TILE), np.float32)
    for tile, start in zip(tiles, starts, strict=True):
        checkpoint()
        block = values[start : start + TILE, patients]
        tile[:, : len(block)] = block.T
    return tiles


def unit_tiles(tiles: Floats, patients: Ints, basis: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Each tile's unit-length residuals among the patients, and the scales that made them so.

    A constant gene has zeros in both. The next tile overwrites them.
    """
    unit, work = np.empty((len(patients), TILE), np.float32), np.empty((3, TILE), np.float32)
    for tile in tiles:
        checkpoint()
        _unit_tile(tile, patients, basis, unit, work)
        yield unit, work[2]


@loop
def _unit_tile(tile: Floats, patients: Ints, basis: Floats, out: Floats, work: Floats) -> None:
    """`basis` has at least one column. Each pass also takes the sums that the next one needs."""
    raw, along, sums = work[0], work[1], work[2]
    for g in range(TILE):
        raw[g] = sums[g] = 0
    for i in range(len(patients)):
        source, row, weight = tile[patients[i]], out[i], basis[i, 0]
        for g in range(TILE):
            row[g] = source[g]
            raw[g] += source[g] * source[g]
            sums[g] += weight * source[g]
    terms = basis.shape[1]
    for k in range(terms):
        for g in range(TILE):
            along[g], sums[g] = sums[g], 0
        for i in range(len(patients)):
            weight, row, last = basis[i, k], out[i], k + 1 == terms
            following = weight if last else basis[i, k + 1]
            for g in range(TILE):
                left = row[g] = row[g] - weight * along[g]
                sums[g] += (left if last else following) * left
    for g in range(TILE):
        varies = sums[g] > np.float32(_CONSTANT) * raw[g]
        sums[g] = np.float32(1) / np.sqrt(sums[g]) if varies else np.float32(0)
    for i in range(len(patients)):
        row = out[i]
        for g in range(TILE):
            row[g] *= sums[g]


def inverse_lengths(squares: Floats) -> Floats:
    """1 / sqrt of sums of squares, or 0 for a gene of zeros."""
    return 1 / np.sqrt(np.where(squares > 0, squares, np.inf))


def unit_scale(tile: Floats) -> Floats:
    """What gives each gene of a tile unit length."""
    return inverse_lengths(np.einsum("ij,ij->j", tile, tile))


class Leaders:
    """Each labeling's `TOP` largest values, over the tiles so far.

    Attributes:
        top: Their sizes, ascending, shape (labelings, TOP).
    """

    def __init__(self, labelings: int) -> None:
        self.top = np.zeros((labelings, TOP), np.float32)
        self._floor = np.zeros(labelings, np.float32)
        self._first: list[Floats] = []

    def add(self, product: Floats, scale: Floats) -> None:
        """Labelings by a tile's genes, and each gene's factor."""
        _keep_top(product, scale, self.top, self._floor)
        self._first.append(product[0] * scale)

    @property
    def first(self) -> Floats:
        """Every gene's value with the first labeling."""
        return np.concatenate(self._first)


@loop
def _keep_top(product: Floats, scale: Floats, top: Floats, floor: Floats) -> None:
    for j in range(len(product)):
        for strip in range(STRIPS):
            keep_largest(load(product, j * STRIPS + strip) * load(scale, strip), top, floor, j)


@step
def keep_largest(values: Lanes, top: Floats, floor: Floats, row: int) -> None:
    """Merge the values' sizes into a row of `top`. `floor` repeats the first column of that."""
    sizes = magnitude(values)
    larger = above(sizes, spread(floor, row))
    while larger:
        floor[row] = insert(top[row], lane(sizes, lowest(larger)))
        larger &= (larger - 1) & above(sizes, spread(floor, row))


@step
def insert(top: Floats, value: np.float32) -> np.float32:
    """Put a value into an ascending list in place of its smallest. Returns the new smallest."""
    for k in range(TOP - 1):
        raised = _larger(top[k], value)
        top[k] = raised if raised < top[k + 1] else top[k + 1]
    top[TOP - 1] = _larger(top[TOP - 1], value)
    return top[0]


@step
def _larger(a: np.float32, b: np.float32) -> np.float32:
    """One instruction, where `max` takes care of NaN."""
    return a if a > b else b


def gram(tiles: Floats, patients: Ints, basis: Floats) -> tuple[Floats, int]:
    """Z'Z of the patients' unit-length genes, and the number of genes that vary."""
    total, varying = np.zeros((len(patients), len(patients))), 0
    for unit, scale in unit_tiles(tiles, patients, basis):
        total += unit @ unit.T
        varying += int(np.count_nonzero(scale))
    return total, varying


def top_plain_and_whitened(
    tiles: Floats, patients: Ints, basis: Floats, whitening: Floats, labelings: Floats
) -> tuple[Leaders, Leaders]:
    """The correlations within a group, of the plain and then the whitened genes.

    `labelings[0]` holds the unit labelings y and `labelings[1]` holds W^2 y / |Wy|, since the
    whitened correlation (Wz)'(Wy) / (|Wz| |Wy|) is z' of that over |Wz|.
    """
    count = labelings.shape[2]
    plain, whitened = Leaders(count), Leaders(count)
    product, ones = np.empty((count, TILE), np.float32), np.ones(TILE, np.float32)
    for unit, _ in unit_tiles(tiles, patients, basis):
        plain.add(np.dot(labelings[0].T, unit, product), ones)
        whitened.add(np.dot(labelings[1].T, unit, product), unit_scale(whitening @ unit))
    return plain, whitened


def unit_products(tiles: Floats, patients: Ints, basis: Floats, labelings: Floats) -> Products:
    for unit, scale in unit_tiles(tiles, patients, basis):
        yield np.dot(unit.T, labelings), scale


def correlations(products: Products) -> Floats:
    """Genes by labelings, in full. A gene that is constant in the group gets NaN."""
    return np.vstack([np.where(scale[:, None] > 0, r, np.nan) for r, scale in products])


def histograms(products: Products, labelings: int, edges: Floats) -> tuple[Ints, Floats]:
    """Each labeling's counts of r between the ascending inner `edges`, and the first's r.

    Genes that are constant in the group are not counted, and have r = 0.
    """
    # The bin of each cell of a fine grid over -1 to 1, but for the few that an edge runs through.
    crossed = (edges.astype(np.float32) * _CELLS + (_CELLS + 2)).astype(int)
    widths = np.diff(crossed, prepend=0, append=2 * _CELLS + 4)
    table = np.repeat(np.arange(len(edges) + 1, dtype=np.uint8), widths)
    table[crossed] = _EDGE_CELL

    counts, first = np.zeros((labelings, len(edges) + 1), np.int32), []
    cells = np.empty(labelings, np.uint16)
    for product, scale in products:
        _count(product, scale, edges, table, cells, counts)
        first.append(product[:, 0].copy())
    return counts, np.concatenate(first)


@loop
def _count(
    product: Floats, scale: Floats, edges: Floats, table: Ints, cells: Ints, counts: Ints
) -> None:
    """Neighbouring values belong to different labelings, so one count never waits for another."""
    for g in range(TILE):
        if scale[g] == 0:
            continue
        r = product[g]
        for j in range(len(r)):
            # Rounding can take the r of a nearly constant gene beyond 1.
            within = -_larger(-_larger(r[j], np.float32(-1)), np.float32(-1))
            cells[j] = np.int32(within * np.float32(_CELLS) + np.float32(_CELLS + 2))
        for j in range(len(r)):
            found = table[cells[j]]
            if found == _EDGE_CELL:  # Count up from the nearest cell without an edge.
                cell = np.int64(cells[j])
                while table[cell] == _EDGE_CELL:
                    cell -= 1
                found = table[cell]
                while found < len(edges) and r[j] >= edges[found]:
                    found = np.uint8(found + 1)
            counts[j, found] += 1
