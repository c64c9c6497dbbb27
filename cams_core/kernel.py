"""The correlation kernel: every gene against every labeling, one matrix product per tile.

Within a group of patients, genes and labelings are freed of the nuisance terms (at least the mean)
and scaled to unit length, so their inner product is the correlation r. The t-statistic is monotone
in r, so no t or p-value is computed per cell. The matrix is stored in tiles of `TILE` genes, and
each tile's product becomes histograms or top lists while it is still in cache.
"""

from collections.abc import Iterator

import numpy as np

from cams_core.arrays import Floats, Ints, kernel
from cams_core.stages import checkpoint

TILE = 256
TOP = 10
"""A score is the mean z^2 of this many genes."""

_STRIDE = 16
_CELLS = 16384
_EDGE_CELL = 255
# A gene whose residuals hold less than this share of its sum of squares is rounding error.
_CONSTANT = 1e-9


def to_tiles(values: Floats) -> Floats:
    """Genes by patients, rearranged as tiles by patients by `TILE` and padded with zero genes."""
    genes, patients = values.shape
    tiles = np.zeros((-(-genes // TILE), patients, TILE), np.float32)
    for index, start in enumerate(range(0, genes, TILE)):
        block = values[start : start + TILE]
        tiles[index, :, : len(block)] = block.T
    return tiles


@kernel
def _unit_tile(tile: Floats, patients: Ints, basis: Floats, out: Floats) -> int:
    """Fill `out` with the patients' unit-length residuals. Returns how many genes are constant."""
    raw = np.zeros(TILE, np.float32)
    work = np.zeros(TILE, np.float32)
    for i in range(len(patients)):
        source, row = tile[patients[i]], out[i]
        for g in range(TILE):
            row[g] = source[g]
            raw[g] += source[g] * source[g]
    for k in range(basis.shape[1]):
        for i in range(len(patients)):
            weight, row = basis[i, k], out[i]
            for g in range(TILE):
                work[g] += weight * row[g]
        for i in range(len(patients)):
            weight, row = basis[i, k], out[i]
            for g in range(TILE):
                row[g] -= weight * work[g]
        work[:] = 0
    scale = _unit_scale(out, np.ones(len(out), np.float32))
    for g in range(TILE):
        if np.float32(_CONSTANT) * raw[g] * scale[g] * scale[g] >= 1:
            scale[g] = 0
    for i in range(len(patients)):
        row = out[i]
        for g in range(TILE):
            row[g] *= scale[g]
    return TILE - int(np.count_nonzero(scale))


@kernel
def _unit_scale(block: Floats, weights: Floats) -> Floats:
    """1 / sqrt(sum w x^2) for each gene of a tile, or 0 for a gene of zeros."""
    scale = np.zeros(TILE, np.float32)
    for i in range(len(block)):
        weight, row = weights[i], block[i]
        for g in range(TILE):
            scale[g] += weight * row[g] * row[g]
    for g in range(TILE):
        scale[g] = np.float32(1) / np.sqrt(scale[g]) if scale[g] > 0 else np.float32(0)
    return scale


@kernel
def _whiten_tile(whitening: Floats, unit: Floats, out: Floats) -> Floats:
    """Fill `out` with the whitened genes. Returns the factors that give them unit length."""
    np.dot(whitening, unit, out)
    return _unit_scale(out, np.ones(len(out), np.float32))


@kernel
def keep_top(product: Floats, scale: Floats, top: Floats, floor: Floats) -> None:
    """Merge a tile's scaled |r| into each labeling's ascending row of `top`.

    `floor` repeats the first column of `top`. A vectorised maximum over `_STRIDE` genes shows
    that most of them need no closer look.
    """
    labelings = product.shape[1]
    best = np.empty(labelings, np.float32)
    for start in range(0, TILE, _STRIDE):
        best[:] = 0
        for g in range(start, start + _STRIDE, 4):
            r0, r1, r2, r3 = product[g], product[g + 1], product[g + 2], product[g + 3]
            s0, s1, s2, s3 = scale[g], scale[g + 1], scale[g + 2], scale[g + 3]
            for j in range(labelings):
                left = max(abs(r0[j]) * s0, abs(r1[j]) * s1)
                right = max(abs(r2[j]) * s2, abs(r3[j]) * s3)
                best[j] = max(best[j], max(left, right))
        for j in range(labelings):
            if best[j] > floor[j]:
                for g in range(start, start + _STRIDE):
                    value = abs(product[g, j]) * scale[g]
                    if value > floor[j]:
                        for k in range(TOP - 1):
                            top[j, k] = min(top[j, k + 1], max(top[j, k], value))
                        top[j, TOP - 1] = max(top[j, TOP - 1], value)
                        floor[j] = top[j, 0]


@kernel
def gram(tiles: Floats, patients: Ints, basis: Floats) -> tuple[Floats, int]:
    """Z'Z of the patients' unit-length genes, and the number of genes that vary."""
    size = len(patients)
    unit = np.empty((size, TILE), np.float32)
    part = np.empty((size, size), np.float32)
    total = np.zeros((size, size))
    varying = 0
    for t in range(len(tiles)):
        varying += TILE - _unit_tile(tiles[t], patients, basis, unit)
        np.dot(unit, unit.T, part)
        for i in range(size):
            for j in range(size):
                total[i, j] += part[i, j]
    return total, varying


def unit_tiles(tiles: Floats, patients: Ints, basis: Floats) -> Iterator[Floats]:
    """Each tile's unit-length residuals among the patients, in a buffer that the next reuses."""
    unit = np.empty((len(patients), TILE), np.float32)
    for tile in tiles:
        checkpoint()
        _unit_tile(tile, patients, basis, unit)
        yield unit


def to_unit_length(tile: Floats) -> Floats:
    """A tile's genes, scaled."""
    return tile * _unit_scale(tile, np.ones(len(tile), np.float32))


@kernel
def top_standardised(tiles: Floats, labelings: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each labeling's `TOP` largest |x'y| / sqrt(sum w x^2), and every gene's with the first.

    `labelings` is patients by labelings. With weights of 1 and unit labelings this is r.
    """
    count = labelings.shape[1]
    product = np.empty((TILE, count), np.float32)
    top, floor = np.zeros((count, TOP), np.float32), np.zeros(count, np.float32)
    first = np.empty((len(tiles), TILE), np.float32)
    for t in range(len(tiles)):
        scale = _unit_scale(tiles[t], weights)
        np.dot(tiles[t].T, labelings, product)
        keep_top(product, scale, top, floor)
        for g in range(TILE):
            first[t, g] = product[g, 0] * scale[g]
    return top, first.ravel()


@kernel
def top_plain_and_whitened(
    tiles: Floats, patients: Ints, basis: Floats, whitening: Floats, labelings: Floats
) -> tuple[Floats, Floats]:
    """As `top_standardised` within a group, for the plain and then the whitened genes.

    `labelings[0]` holds the unit labelings y and `labelings[1]` holds W^2 y / |Wy|, since the
    whitened correlation (Wz)'(Wy) / (|Wz| |Wy|) is z' of that over |Wz|.
    """
    count = labelings.shape[2]
    unit = np.empty((len(patients), TILE), np.float32)
    whitened = np.empty_like(unit)
    product = np.empty((TILE, count), np.float32)
    top, floor = np.zeros((2, count, TOP), np.float32), np.zeros((2, count), np.float32)
    first = np.empty((2, len(tiles), TILE), np.float32)
    ones = np.ones(TILE, np.float32)
    for t in range(len(tiles)):
        _unit_tile(tiles[t], patients, basis, unit)
        for score in range(2):
            scale = _whiten_tile(whitening, unit, whitened) if score else ones
            np.dot(unit.T, labelings[score], product)
            keep_top(product, scale, top[score], floor[score])
            for g in range(TILE):
                first[score, t, g] = product[g, 0] * scale[g]
    return top, first.reshape(2, -1)


@kernel
def correlations(tiles: Floats, patients: Ints, basis: Floats, labelings: Floats) -> Floats:
    """Genes by labelings, in full. A gene that is constant in the group gets NaN."""
    unit = np.empty((len(patients), TILE), np.float32)
    out = np.empty((len(tiles), TILE, labelings.shape[1]), np.float32)
    for t in range(len(tiles)):
        constant = _unit_tile(tiles[t], patients, basis, unit)
        np.dot(unit.T, labelings, out[t])
        if constant:
            for g in range(TILE):
                if not unit[:, g].any():
                    out[t, g] = np.nan
    return out.reshape(-1, labelings.shape[1])


@kernel
def _cell(r: float) -> np.int32:
    """The place of r in a fine grid over -1 to 1. It never falls as r rises."""
    return np.int32(r * np.float32(_CELLS) + np.float32(_CELLS + 2))


@kernel
def _bin_table(edges: Floats) -> Ints:
    """The bin of each cell of the grid, or `_EDGE_CELL` for the few that an edge runs through."""
    table = np.empty(2 * _CELLS + 4, np.uint8)
    start = 0
    for index in range(len(edges)):
        cell = int(_cell(edges[index]))
        table[start:cell], table[cell] = index, _EDGE_CELL
        start = cell + 1
    table[start:] = len(edges)
    return table


@kernel
def _bin_near(edges: Floats, table: Ints, cell: int, r: float) -> int:
    """The bin of an r in a cell with an edge, counted up from the nearest cell without."""
    while table[cell] == _EDGE_CELL:
        cell -= 1
    found = int(table[cell])
    while found < len(edges) and r >= edges[found]:
        found += 1
    return found


@kernel
def histograms(
    tiles: Floats, patients: Ints, basis: Floats, labelings: Floats, edges: Floats
) -> tuple[Ints, Floats]:
    """Each labeling's counts of r between the ascending inner `edges`, and the first's r.

    Genes that are constant in the group are not counted, and have r = 0.
    """
    count = labelings.shape[1]
    table = _bin_table(edges)
    unit = np.empty((len(patients), TILE), np.float32)
    product = np.empty((TILE, count), np.float32)
    values, cells = product.ravel(), np.empty(_STRIDE * count, np.uint16)
    counts = np.zeros((count, len(edges) + 1), np.int32)
    # Neighbouring values belong to different labelings, so one count never waits for another.
    tally = counts.ravel()
    offsets = (np.arange(len(cells)) % count * counts.shape[1]).astype(np.uint32)
    first = np.empty((len(tiles), TILE), np.float32)
    constant = 0
    for t in range(len(tiles)):
        constant += _unit_tile(tiles[t], patients, basis, unit)
        np.dot(unit.T, labelings, product)
        first[t] = product[:, 0]
        for start in range(0, len(values), len(cells)):
            r = values[start : start + len(cells)]
            for i in range(len(r)):
                cells[i] = _cell(r[i])
            for i in range(len(r)):
                found = table[cells[i]]
                if found == _EDGE_CELL:
                    found = np.uint8(_bin_near(edges, table, int(cells[i]), r[i]))
                tally[offsets[i] + found] += 1
    counts[:, np.searchsorted(edges, 0, side="right")] -= constant
    return counts, first.ravel()
