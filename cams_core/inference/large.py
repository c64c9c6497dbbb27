"""Association scores in a large cohort, whose genes are whitened once and not within each group.

Both scores are then correlations with a fixed matrix, and all that they need is a sum over
patients. The sums are taken over the smaller side of a split, for whole cosets of permutations at
once, and the other side's are the cohort's less those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort
from cams_core.compiling import loop
from cams_core.convolution import (
    CONSTANT,
    Work,
    convolve,
    correlation,
    standardise,
    strips_of,
)
from cams_core.cosets import MOVES, Cosets, Spectra
from cams_core.kernel import STRIPS, TOP, inverse_lengths, keep_largest
from cams_core.labelings import Labelings
from cams_core.lanes import LANES, lanes, load, store
from cams_core.overlap import distinct_splits
from cams_core.products import product
from cams_core.whitening import MIN_DEGREES_OF_FREEDOM, mean_top, score_genes


class _Sides(NamedTuple):
    """The smaller side of each split and then its complement, on the first axis of each array.

    Attributes:
        to_basis: From sums with the cohort's nuisance terms to those with an orthonormal basis of
            them among the side's patients, with rows of zeros to spare.
        along: Shape (sides, labelings, terms): each labeling's sums with that basis.
    """

    to_basis: Floats
    along: Floats


class _Kept(NamedTuple):
    """What the tiles so far gave each side.

    Attributes:
        top: Shape (sides, labelings, TOP): the largest products, ascending.
        floor: The first of those.
        varying: The number of genes that are not constant.
    """

    top: Floats
    floor: Floats
    varying: Ints


class SplitScores:
    """Scores groups on one block of labelings: the cosets', and then any `further` ones.

    Those get the whitened score only, and an outcome that they hide takes the cohort's mean.
    """

    def __init__(self, cohort: Cohort, cosets: Cosets, further: Labelings | None = None) -> None:
        everyone, permuted = cohort.group(), cosets.labelings()
        alone = further.within(*everyone.for_kernel) if further else permuted.scores[:0]
        columns = np.vstack([cosets.design.scores[cosets.bases], everyone.basis.T, alone])
        self.labelings = permuted + further if further else permuted
        self._cohort, self._cosets, self._terms = cohort, cosets, everyone.basis
        self._scores, shared = np.vstack([permuted.scores, alone]), len(columns) - len(alone)
        rows = np.append(cosets.members, MOVES * np.arange(shared, len(columns)))
        self._plain = cosets.orbits.spectra(columns[:shared]), cosets.members
        self._whitened = cosets.orbits.spectra(columns), rows

    def __call__(self, groups: Sequence[Bools | None]) -> list[tuple[Floats, Ints]]:
        """As `association_scores`, for masks over all patients; None is the whole cohort."""
        tested = self._cohort.tested
        everyone = np.ones(len(tested), bool)
        inside = np.array([everyone if group is None else group[tested] for group in groups])
        is_smaller = 2 * inside.sum(axis=1) + inside[:, 0] <= len(tested)
        first, split = distinct_splits(inside)
        scored = self._both_sides((inside == is_smaller[:, None])[first])
        return [scored[side] for side in 2 * split + ~is_smaller]

    def _both_sides(self, smaller: Bools) -> list[tuple[Floats, Ints]]:
        sides, scale, freedom = self._sides(smaller)
        orbits, cohort = self._cosets.orbits, self._cohort
        masks = np.vstack([orbits.counted, smaller.take(orbits.patients, axis=1) * orbits.counted])
        plain, genes, varying = self._top(cohort.tiles, *self._plain, masks, sides)
        whitened, others, _ = self._top(cohort.flattened, *self._whitened, masks, sides)
        top = np.stack([plain, whitened], axis=1) * scale[:, None, :, None]
        genes = np.where(scale[:, :1, None] > 0, np.stack([genes, others], axis=1), -1)
        return [*zip(map(mean_top, top, freedom, varying), genes, strict=True)]

    def _sides(self, smaller: Bools) -> tuple[_Sides, Floats, Ints]:
        """Also each labeling's factor, or 0 if it is not scored, and the degrees of freedom."""
        members = np.stack([smaller, ~smaller], axis=1).reshape(-1, smaller.shape[1])
        masks, terms = np.vstack([np.ones(smaller.shape[1]), smaller]), self._terms

        def summed(rows: Floats, weights: Floats | float = 1) -> Floats:
            sums = product(masks * weights, rows.T)
            return np.stack([sums[1:], sums[:1] - sums[1:]], axis=1).reshape(len(members), -1)

        sizes, vectors = np.linalg.eigh(np.stack([summed(terms.T, t) for t in terms.T], axis=1))
        present = sizes > 1e-12
        to_basis = vectors / np.sqrt(np.where(present, sizes, np.inf))[:, None]
        along = np.stack([summed(self._scores, term) for term in terms.T], axis=2) @ to_basis
        squares = summed(np.square(self._scores))
        left = squares - np.square(along).sum(axis=2)
        freedom = members.sum(axis=1) - present.sum(axis=1) - 1
        scored = self.labelings.enough_in(members) & (left > CONSTANT * squares)
        scored &= freedom[:, None] >= MIN_DEGREES_OF_FREEDOM
        sides = _Sides(*(np.ascontiguousarray(a, np.float32) for a in (to_basis.mT, along)))
        return sides, inverse_lengths(left * scored), freedom

    def _top(
        self, tiles: Floats, spectra: Spectra, rows: Ints, masks: Floats, sides: _Sides
    ) -> tuple[Floats, Ints, Ints]:
        """Each side's largest products, the first labeling's genes, and how many genes vary."""
        count, labelings, terms = sides.along.shape
        top = np.zeros((count, labelings, TOP), np.float32)
        kept = _Kept(top, top[..., 0].copy(), np.zeros(count, int))
        work, first = Work.of(spectra, terms), lanes(len(tiles), count, STRIPS)
        fixed = masks, spectra, work, lanes(len(work.sums)), rows, len(self._cosets.bases)
        every = strips_of(tiles, self._cosets.orbits.patients, len(self._cohort.prepared.genes))
        for strips, observed in zip(every, first, strict=True):
            _score_tile(strips, *fixed, sides, kept, observed)
        genes = np.array([score_genes(first[:, side].ravel()) for side in range(count)])
        return top, genes, kept.varying


@loop
def _score_tile(
    strips: Floats,
    masks: Floats,
    spectra: Spectra,
    work: Work,
    totals: Floats,
    rows: Ints,
    first_term: int,
    sides: _Sides,
    kept: _Kept,
    observed: Floats,
) -> None:
    """The first mask is everyone's. `observed` gets the products with the first labeling."""
    sums, loadings = work[1], work[2]
    for strip in range(len(strips)):
        for split in range(len(masks)):
            convolve(strips[strip], masks[split], spectra, work)
            if split == 0:
                for row in range(len(sums)):
                    store(totals, row, load(sums, row))
                continue
            for side in range(2 * split - 2, 2 * split):
                is_rest, along = side % 2 == 1, sides.along[side]
                for row in range(len(sums) * is_rest):
                    store(sums, row, load(totals, row) - load(sums, row))
                whole = totals if is_rest else sums
                standardise(sums, first_term, sides.to_basis[side], whole, loadings)
                for g in range(LANES):
                    kept.varying[side] += loadings[len(loadings) - 1, g] > 0
                store(observed[side], strip, correlation(sums, rows[0], loadings, along, 0))
                top, floor = kept.top[side], kept.floor[side]
                for j in range(len(rows)):
                    keep_largest(correlation(sums, rows[j], loadings, along, j), top, floor, j)
