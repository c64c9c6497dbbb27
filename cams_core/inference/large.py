"""Association scores in a large cohort, whose genes are whitened once and not within each group.

Both scores are then correlations with a fixed matrix, and all that they need is a sum over
patients. The sums are taken over the smaller side of a split; the other side's are the cohort's
less those; and the whitened genes differ from the plain ones only along a few axes. So one product
gives both scores of a group and of its complement.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort
from cams_core.compiling import loop
from cams_core.kernel import TILE, Leaders, inverse_lengths
from cams_core.labelings import Labelings, as_columns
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

    def add(self, products: Floats, moments: Floats, whole: Floats, both: list[Leaders]) -> int:
        """Give each score's leaders a tile's residual sums. Returns how many of its genes vary."""
        loadings = self.to_basis @ moments[:, 1:]
        left = moments[:, 0] - np.square(loadings).sum(axis=1)
        scales = inverse_lengths(left * (left > _CONSTANT * whole)).astype(np.float32)
        for score, leaders in enumerate(both):
            _subtract_product(products[score], loadings[score], self.along)
            leaders.add(products[score], scales[score])
        return int(np.count_nonzero(scales[0]))


class SplitScores:
    """Scores groups on one block of labelings, and remembers their complements' scores.

    A hidden outcome takes the mean of the cohort's known ones.
    """

    def __init__(self, cohort: Cohort, labelings: Labelings) -> None:
        everyone = cohort.group()
        self._cohort, self._labelings = cohort, labelings
        self._terms = np.ascontiguousarray(everyone.basis)
        self._columns = as_columns(labelings.within(everyone.patients, everyone.basis))
        self._totals = list(self._gene_sums(everyone.patients, self._columns))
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
        smaller, larger = self._both_sides(inside == is_smaller)
        self._complements[np.packbits(~inside).tobytes()] = larger if is_smaller else smaller
        return smaller if is_smaller else larger

    def _gene_sums(self, patients: Ints, columns: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each tile, sums over the patients, for the plain and then the whitened genes x.

        Those of x y have shape (2, TILE, labelings). Those of x^2, and then of x times each
        nuisance term, have shape (2, 1 + terms, TILE).
        """
        flat, rows = self._cohort.flattened, np.empty((len(patients), TILE), np.float32)
        along_axes = flat.axes[patients].T @ columns
        for index, tile in enumerate(self._cohort.tiles):
            checkpoint()
            products = np.empty((2, TILE, columns.shape[1]), np.float32)
            moments = np.zeros((2, 1 + self._terms.shape[1], TILE))
            _gather(flat.tiles[index], patients, self._terms, rows, moments[1])
            _gather(tile, patients, self._terms, rows, moments[0])
            np.dot(rows.T, columns, products[0])
            np.dot(flat.loadings[index], along_axes, products[1])
            products[1] += products[0]
            yield products, moments

    def _label_sums(self, patients: Ints, columns: Floats) -> list[Floats]:
        terms, exact = self._terms[patients], columns.astype(float)
        return [
            terms.T @ terms,
            terms.T @ exact,
            np.einsum("ij,ij->j", exact, exact),
        ]

    def _side(self, patients: Ints, sums: Sequence[Floats]) -> _Side:
        products, with_terms, squares = sums
        sizes, vectors = np.linalg.eigh(products)
        present = sizes > 1e-12
        to_basis = (vectors / np.sqrt(np.where(present, sizes, np.inf))).T.copy()
        along = to_basis @ with_terms
        left = squares - np.square(along).sum(axis=0)
        degrees_of_freedom = int(len(patients) - present.sum() - 1)
        scored = self._labelings.enough(patients) & (left > _CONSTANT * squares)
        scored &= degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM
        scale = 1 / np.sqrt(np.where(scored, left, np.inf))
        return _Side(to_basis, along.astype(np.float32), scale, degrees_of_freedom)

    def _both_sides(self, members: Bools) -> list[tuple[Floats, Ints]]:
        """The scores and genes of these tested patients, and then those of the others."""
        patients = np.flatnonzero(members)
        columns = self._columns[patients]
        own = self._label_sums(patients, columns)
        others = [total - part for total, part in zip(self._label_totals, own, strict=True)]
        sides = self._side(patients, own), self._side(np.flatnonzero(~members), others)
        leaders = [[Leaders(columns.shape[1]) for _ in range(2)] for _ in sides]
        varying = [0, 0]
        tiles = zip(self._gene_sums(patients, columns), self._totals, strict=True)
        for (products, moments), (all_products, all_moments) in tiles:
            others_products, others_moments = all_products - products, all_moments - moments
            varying[0] += sides[0].add(products, moments, moments[:, 0], leaders[0])
            # A difference is only as exact as the totals that it came from.
            varying[1] += sides[1].add(
                others_products, others_moments, all_moments[:, 0], leaders[1]
            )
        return [
            (
                mean_top(
                    np.stack([each.top for each in both]) * side.scale[:, None],
                    side.degrees_of_freedom,
                    count,
                ),
                np.stack([score_genes(each.first * side.scale[0]) for each in both]),
            )
            for side, both, count in zip(sides, leaders, varying, strict=True)
        ]


@loop
def _gather(tile: Floats, patients: Ints, terms: Floats, rows: Floats, moments: Floats) -> None:
    """Copy the patients to `rows`, and add their squares and products with terms to `moments`."""
    for i in range(len(patients)):
        source, row = tile[patients[i]], rows[i]
        weight, squares, sums = terms[patients[i], 0], moments[0], moments[1]
        for g in range(TILE):
            value = np.float64(source[g])
            row[g] = source[g]
            squares[g] += value * value
            sums[g] += weight * value
        for k in range(1, terms.shape[1]):
            weight, sums = terms[patients[i], k], moments[1 + k]
            for g in range(TILE):
                sums[g] += weight * row[g]


@loop
def _subtract_product(out: Floats, left: Floats, right: Floats) -> None:
    """`out -= left.T @ right`, which NumPy is slow at when they have few rows."""
    for g in range(len(out)):
        row = out[g]
        for k in range(len(right)):
            weight, term = np.float32(left[k, g]), right[k]
            for j in range(len(row)):
                row[j] -= weight * term[j]
