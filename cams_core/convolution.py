"""The kernel that correlates genes with cosets of permutations, `LANES` genes at a time.

A strip holds those genes of every place of the orbits. Its sums have `MOVES` rows for each column
of the spectra, and a last one for the genes' squares. The nuisance terms are among the columns, and
only their move 0 is used.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import loop, step
from cams_core.cosets import AT_ONCE, MOVES, Cosets, Spectra
from cams_core.kernel import STRIPS, TILE, Products, correlations, inverse_lengths, to_tiles
from cams_core.lanes import LANES, Lanes, lanes, load, spread, store, zeros
from cams_core.stages import checkpoint

CONSTANT = 1e-5
"""Residuals that hold less than this share of a sum of squares are lost in float32's rounding."""


class Work(NamedTuple):
    """Room for a strip's transform and its sums, and for its genes' loadings and then scale."""

    coefficients: Floats
    sums: Floats
    loadings: Floats

    @classmethod
    def of(cls, spectra: Spectra, terms: int) -> "Work":
        places, columns = len(spectra.rows), len(spectra.weights) * AT_ONCE
        return cls(lanes(places + places // MOVES), lanes(columns * MOVES + 1), lanes(terms + 1))


def strips_of(tiles: Floats, patients: Ints, genes: int) -> Iterator[Floats]:
    """Each tile's strips, shape (strips, patients, LANES). The next tile overwrites them."""
    # The spare row spreads the strips over the sets of the cache.
    strips = lanes(min(STRIPS, -(-genes // LANES)), len(patients) + 1)
    for start, tile in zip(range(0, genes, TILE), tiles, strict=True):
        checkpoint()
        used = strips[: -(-(genes - start) // LANES)]
        _gather(tile, patients, used)
        yield used


@loop
def _gather(tile: Floats, patients: Ints, strips: Floats) -> None:
    for i in range(len(patients)):
        for strip in range(len(strips)):
            store(strips, strip * strips.shape[1] + i, load(tile, patients[i] * STRIPS + strip))


@step
def _butterfly(rows: Floats, at: int, gap: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> None:
    a, b, c, d = a + b, a - b, c + d, c - d
    store(rows, at, a + c)
    store(rows, at + gap, b + d)
    store(rows, at + 2 * gap, a - c)
    store(rows, at + 3 * gap, b - d)


@step
def transform(rows: Floats, start: int, width: int, gap: int) -> None:
    """The Walsh-Hadamard transform of `width` rows, in place, if runs of `gap` have had theirs."""
    while gap < width:
        for four in range(width >> 2):
            at = start + 4 * four - 3 * (four & gap - 1)  # The rows whose digit for `gap` is 0.
            a, b = load(rows, at), load(rows, at + gap)
            _butterfly(rows, at, gap, a, b, load(rows, at + 2 * gap), load(rows, at + 3 * gap))
        gap *= 4


@loop
def convolve(strip: Floats, mask: Floats, spectra: Spectra, work: Work) -> None:
    """Fill `work.sums` for the places where `mask` is 1."""
    widths, rows, starts, weights = spectra
    coefficients, sums, start, squares = work[0], work[1], 0, zeros()
    for orbit in range(len(widths)):
        # A row is left out after every `MOVES`, as one frequency's would share a set of the cache.
        gap, own = start // MOVES, zeros()
        for i in range(start, start + widths[orbit], 4):
            a = load(strip, i) * spread(mask, i)
            b = load(strip, i + 1) * spread(mask, i + 1)
            c = load(strip, i + 2) * spread(mask, i + 2)
            d = load(strip, i + 3) * spread(mask, i + 3)
            own += a * a + b * b + c * c + d * d
            _butterfly(coefficients, i + gap, 1, a, b, c, d)
        transform(coefficients, start + gap, widths[orbit], 4)
        start, squares = start + widths[orbit], squares + own
    store(sums, len(sums) - 1, squares)
    for block in range(len(weights)):
        first, columns = block * AT_ONCE * MOVES, weights[block]
        for frequency in range(MOVES):
            a = b = c = zeros()
            for slot in range(starts[frequency], starts[frequency + 1]):
                x = load(coefficients, rows[np.uint64(slot)])
                a += x * spread(columns, AT_ONCE * slot)
                b += x * spread(columns, AT_ONCE * slot + 1)
                c += x * spread(columns, AT_ONCE * slot + 2)
            store(sums, first + frequency, a)
            store(sums, first + MOVES + frequency, b)
            store(sums, first + 2 * MOVES + frequency, c)
        for column in range(AT_ONCE):
            transform(sums, first + column * MOVES, MOVES, 1)


@step
def standardise(sums: Floats, first: int, to_basis: Floats, whole: Floats, out: Floats) -> None:
    """The genes' loadings on a basis of the nuisance terms, then 1 / their residuals' length.

    Args:
        first: The column of the first term.
        to_basis: From the sums with the terms to those with the basis.
        whole: The sums that the rounding is in proportion to. A constant gene gets a scale of 0.
    """
    terms, left = len(to_basis), load(sums, len(sums) - 1)
    for k in range(terms):
        loading = zeros()
        for term in range(terms):
            loading += load(sums, (first + term) * MOVES) * spread(to_basis, k * terms + term)
        store(out, k, loading)
        left -= loading * loading
    store(out, terms, left)
    for g in range(LANES):
        varies = out[terms, g] > np.float32(CONSTANT) * whole[len(whole) - 1, g]
        out[terms, g] = np.float32(1) / np.sqrt(out[terms, g]) if varies else np.float32(0)


@step
def correlation(sums: Floats, row: int, loadings: Floats, along: Floats, labeling: int) -> Lanes:
    """The unit residuals' products with a labeling, whose loadings are a row of `along`."""
    value, terms = load(sums, row), along.shape[1]
    for k in range(terms):
        value -= load(loadings, k) * spread(along, labeling * terms + k)
    return value * load(loadings, terms)


def coset_products(
    tiles: Floats, genes: int, patients: Ints, basis: Floats, cosets: Cosets
) -> Products:
    """As `kernel.unit_products`, for cosets that permute these patients among themselves."""
    orbits, scores, count = cosets.orbits, cosets.design.scores, len(cosets.members)
    spectra, terms = orbits.spectra(np.vstack([scores[cosets.bases], basis.T])), basis.shape[1]
    fixed = orbits.counted, spectra, Work.of(spectra, terms), cosets.members, len(cosets.bases)

    def products(every: Iterator[Floats], along: Floats, factors: Floats) -> Products:
        identity, factors = np.eye(along.shape[1], dtype=np.float32), factors.astype(np.float32)
        for strips in every:
            product, scales = np.zeros((TILE, count), np.float32), np.zeros(TILE, np.float32)
            _products(strips, *fixed, identity, along, factors, product, scales)
            yield product, scales

    # The labelings' own loadings are the products with the terms, taken as genes.
    as_genes = strips_of(to_tiles(basis.T), orbits.patients, terms)
    found = products(as_genes, np.zeros((count, 0), np.float32), np.ones(count))
    along = np.ascontiguousarray(correlations(found)[:terms].T)
    left = scores @ scores - np.square(along, dtype=float).sum(axis=1)
    factors = inverse_lengths(left * (left > CONSTANT * (scores @ scores)))
    return products(strips_of(tiles, patients[orbits.patients], genes), along, factors)


@loop
def _products(
    strips: Floats,
    mask: Floats,
    spectra: Spectra,
    work: Work,
    members: Ints,
    first: int,
    to_basis: Floats,
    along: Floats,
    factors: Floats,
    out: Floats,
    scales: Floats,
) -> None:
    sums, loadings = work[1], work[2][: len(to_basis) + 1]
    for strip in range(len(strips)):
        convolve(strips[strip], mask, spectra, work)
        standardise(sums, first, to_basis, sums, loadings)
        store(scales, strip, load(loadings, len(to_basis)))
        for j in range(len(members)):
            r = correlation(sums, members[j], loadings, along, j) * spread(factors, j)
            store(sums, members[j], r)
        for g in range(LANES):
            row = out[strip * LANES + g]
            for j in range(len(members)):
                row[j] = sums[np.uint64(members[j]), g]
