"""Association scores in a large cohort, whose genes are whitened once and not within each group.

Both scores are then correlations with a fixed matrix, and all that they need is a sum over
patients. The sums are taken over the smaller side of a split; the other side's are the cohort's
less those. One product so scores a group and its complement.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, kernel
from cams_core.cohort import Cohort
from cams_core.kernel import TILE, TOP, keep_top
from cams_core.labelings import Labelings, as_columns
from cams_core.outcome_families import MIN_CLASS
from cams_core.stages import checkpoint
from cams_core.whitening import MIN_DEGREES_OF_FREEDOM, mean_top, score_genes

# Residuals that hold less than this share of a sum of squares are lost in float32's rounding.
_CONSTANT = 1e-6


@dataclass(frozen=True)
class _Side:
    """The labelings among some patients.

    Attributes:
        to_basis: Turns sums with the cohort's nuisance terms into sums with an orthonormal basis
            of them among these patients. Shape (terms, terms), with rows of zeros to spare.
        along: The labelings in that basis, shape (terms, labelings).
        scale: What gives each labeling's residuals unit length; 0 if it cannot be scored.
    """

    to_basis: Floats
    along: Floats
    scale: Floats
    degrees_of_freedom: int


class SplitScores:
    """Scores groups on one block of labelings, and remembers their complements' scores.

    A hidden outcome takes the mean of the cohort's known ones.
    """

    def __init__(self, cohort: Cohort, labelings: Labelings) -> None:
        everyone = cohort.group()
        self._cohort, self._family = cohort, labelings.family
        self._terms = np.ascontiguousarray(everyone.basis)
        self._columns = as_columns(labelings.within(everyone.patients, everyone.basis))
        known = np.isfinite(labelings.scores)
        self._known, self._events = as_columns(known), as_columns(labelings.events * known)
        self._matrices = cohort.tiles, cohort.whitened_tiles
        self._totals = [
            [self._gene_sums(tile, everyone.patients, self._columns) for tile in tiles]
            for tiles in self._matrices
        ]
        self._label_totals = self._label_sums(everyone.patients, self._columns)
        self._complements: dict[bytes, tuple[Floats, Ints]] = {}

    def __call__(self, members: Bools | None) -> tuple[Floats, Ints]:
        """As `association_scores`, for a mask over all patients; None is the whole cohort."""
        tested = self._cohort.tested
        inside = np.ones(len(tested), bool) if members is None else members[tested]
        if found := self._complements.pop(np.packbits(inside).tobytes(), None):
            return found
        # The same side is summed whichever is asked for, so rounding does not depend on the order.
        is_smaller = 2 * inside.sum() + inside[0] <= len(inside)
        smaller, larger = self._both_sides(np.flatnonzero(inside == is_smaller))
        self._complements[np.packbits(~inside).tobytes()] = larger if is_smaller else smaller
        return smaller if is_smaller else larger

    def _gene_sums(self, tile: Floats, patients: Ints, columns: Floats) -> tuple[Floats, Floats]:
        checkpoint()
        return _tile_sums(tile, patients, self._terms, columns)

    def _label_sums(self, patients: Ints, columns: Floats) -> list[Floats]:
        terms, exact = self._terms[patients], columns.astype(float)
        return [
            np.array(len(patients), float),
            terms.T @ terms,
            terms.T @ exact,
            np.einsum("ij,ij->j", exact, exact),
            self._events[patients].sum(axis=0),
            self._known[patients].sum(axis=0),
        ]

    def _side(self, sums: Sequence[Floats]) -> _Side:
        patients, products, with_terms, squares, events, known = sums
        sizes, vectors = np.linalg.eigh(products)
        present = sizes > 1e-12
        to_basis = (vectors / np.sqrt(np.where(present, sizes, np.inf))).T.copy()
        along = to_basis @ with_terms
        left = squares - np.square(along).sum(axis=0)
        degrees_of_freedom = int(patients - present.sum() - 1)
        scored = self._family.enough(events, known, MIN_CLASS) & (left > _CONSTANT * squares)
        scored &= degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM
        scale = 1 / np.sqrt(np.where(scored, left, np.inf))
        return _Side(to_basis, along.astype(np.float32), scale, degrees_of_freedom)

    def _both_sides(self, patients: Ints) -> list[tuple[Floats, Ints]]:
        """The scores and genes of these patients, and then those of the others."""
        columns = self._columns[patients]
        own = self._label_sums(patients, columns)
        others = [total - part for total, part in zip(self._label_totals, own, strict=True)]
        sides = self._side(own), self._side(others)
        # By side, and then by score.
        top = np.zeros((2, 2, columns.shape[1], TOP), np.float32)
        first = np.empty((2, 2, len(self._matrices[0]), TILE), np.float32)
        varying = [0, 0]
        for score, tiles in enumerate(self._matrices):
            for t, (all_products, all_moments) in enumerate(self._totals[score]):
                products, moments = self._gene_sums(tiles[t], patients, columns)
                sums = (products, moments), (all_products - products, all_moments - moments)
                # A difference is only as exact as the totals that it came from.
                noise = _CONSTANT * moments[0], _CONSTANT * all_moments[0]
                for s, side in enumerate(sides):
                    count = _keep_residuals(
                        *sums[s],
                        noise[s],
                        side.to_basis,
                        side.along,
                        top[s, score],
                        first[s, score, t],
                    )
                    varying[s] += 0 if score else count
        return [
            (
                mean_top(top[s] * side.scale[:, None], side.degrees_of_freedom, varying[s]),
                np.stack([score_genes(r.ravel() * side.scale[0]) for r in first[s]]),
            )
            for s, side in enumerate(sides)
        ]


@kernel
def _tile_sums(
    tile: Floats, patients: Ints, terms: Floats, columns: Floats
) -> tuple[Floats, Floats]:
    """Sums over the patients: of x y, genes by labelings; and of x^2 and x times each term."""
    rows = np.empty((len(patients), TILE), np.float32)
    moments = np.zeros((1 + terms.shape[1], TILE))
    for i in range(len(patients)):
        source, row, squares = tile[patients[i]], rows[i], moments[0]
        for g in range(TILE):
            row[g] = source[g]
            squares[g] += np.float64(source[g]) * source[g]
        for k in range(terms.shape[1]):
            weight, sums = terms[patients[i], k], moments[1 + k]
            for g in range(TILE):
                sums[g] += weight * row[g]
    return np.dot(rows.T, columns), moments


@kernel
def _keep_residuals(
    products: Floats,
    moments: Floats,
    noise: Floats,
    to_basis: Floats,
    along: Floats,
    top: Floats,
    first: Floats,
) -> int:
    """Free `products` of the nuisance terms, in place, and merge them into `top` at unit length.

    Fills `first` with the first labeling's, and returns how many genes vary.
    """
    loadings = np.dot(to_basis, moments[1:])
    scale, varying = np.zeros(TILE, np.float32), 0
    for g in range(TILE):
        left, row = moments[0, g], products[g]
        for k in range(len(along)):
            left -= loadings[k, g] ** 2
            weight, term = np.float32(loadings[k, g]), along[k]
            for j in range(len(row)):
                row[j] -= weight * term[j]
        if left > noise[g]:
            scale[g] = 1 / np.sqrt(left)
            varying += 1
        first[g] = row[0] * scale[g]
    keep_top(products, scale, top, top[:, 0].copy())
    return varying
