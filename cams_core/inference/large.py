"""Association scores in a large cohort, whose genes are whitened once and not within each group.

Both scores are then correlations with a fixed matrix, and all that they need is a sum over
patients. The sums are taken over the smaller side of a split; the other side's are the cohort's
less those; and the whitened genes differ from the plain ones only along a few axes. So one product
gives both scores of a group and of its complement, and a few splits share that product.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort
from cams_core.compiling import loop
from cams_core.inference.atoms import Atoms, groups_at_once
from cams_core.kernel import TILE, Leaders, inverse_lengths
from cams_core.labelings import Labelings, as_columns
from cams_core.overlap import distinct_splits
from cams_core.stages import checkpoint
from cams_core.whitening import MIN_DEGREES_OF_FREEDOM, mean_top, score_genes

# Residuals that hold less than this share of a sum of squares are lost in float32's rounding.
_CONSTANT = 1e-6


class _Side:
    """One side of a split, which is given its genes' sums a tile at a time."""

    def __init__(self, size: int, sums: Sequence[Floats], enough: Bools) -> None:
        """`sums` are those of `SplitScores._label_sums` among its patients."""
        products, with_terms, squares = sums
        sizes, vectors = np.linalg.eigh(products)
        present = sizes > 1e-12
        # From sums with the cohort's nuisance terms to those with an orthonormal basis of them
        # among these patients, with rows of zeros to spare.
        self._to_basis = (vectors / np.sqrt(np.where(present, sizes, np.inf))).T.copy()
        along = self._to_basis @ with_terms
        left = squares - np.square(along).sum(axis=0)
        self._degrees_of_freedom = int(size - present.sum() - 1)
        scored = enough & (left > _CONSTANT * squares)
        scored &= self._degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM
        self._along, self._scale = along.astype(np.float32), inverse_lengths(left * scored)
        self._leaders, self._varying = [Leaders(len(left)) for _ in range(2)], 0

    def add(self, products: Sequence[Floats], moments: Floats, whole: Floats) -> None:
        """The sums of `SplitScores._gene_sums`, of which the products are overwritten.

        `whole` is the sums of squares that the moments' rounding is in proportion to.
        """
        loadings = self._to_basis @ moments[:, 1:]
        left = moments[:, 0] - np.square(loadings).sum(axis=1)
        scales = inverse_lengths(left * (left > _CONSTANT * whole)).astype(np.float32)
        for score, leaders in enumerate(self._leaders):
            _subtract_product(products[score], loadings[score], self._along)
            leaders.add(products[score], scales[score])
        self._varying += int(np.count_nonzero(scales[0]))

    def scores(self) -> tuple[Floats, Ints]:
        top = np.stack([each.top for each in self._leaders]) * self._scale[:, None]
        return (
            mean_top(top, self._degrees_of_freedom, self._varying),
            np.stack([score_genes(each.first * self._scale[0]) for each in self._leaders]),
        )


class SplitScores:
    """Scores groups on one block of labelings.

    A hidden outcome takes the mean of the cohort's known ones.
    """

    def __init__(self, cohort: Cohort, labelings: Labelings) -> None:
        everyone = cohort.group()
        self._cohort, self._labelings = cohort, labelings
        self._terms = np.ascontiguousarray(everyone.basis)
        self._columns = as_columns(labelings.within(everyone.patients, everyone.basis))
        whole = Atoms(np.ones((1, len(self._terms)), bool))
        self._totals = [*self._gene_sums(whole, self._columns)]
        self._label_totals = self._label_sums(whole, self._columns)

    def __call__(self, groups: Sequence[Bools | None]) -> list[tuple[Floats, Ints]]:
        """As `association_scores`, for masks over all patients; None is the whole cohort."""
        tested = self._cohort.tested
        everyone = np.ones(len(tested), bool)
        inside = np.array([everyone if group is None else group[tested] for group in groups])
        is_smaller = 2 * inside.sum(axis=1) + inside[:, 0] <= len(tested)
        first, split = distinct_splits(inside)
        smaller, size = (inside == is_smaller[:, None])[first], groups_at_once(len(tested))
        batches = np.split(smaller, range(size, len(smaller), size))
        sides = [both for batch in batches for both in self._both_sides(batch)]
        return [sides[at][not own].scores() for at, own in zip(split, is_smaller, strict=True)]

    def _gene_sums(self, atoms: Atoms, columns: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each tile, sums over the patients of one group after another.

        They are those of x y for the plain and for the whitened genes x, each of shape
        (TILE, labelings); and the moments, of shape (2, 1 + terms, TILE), which for both kinds of
        genes are the sums of x^2 and then of x times each nuisance term.
        """
        flat, patients = self._cohort.flattened, atoms.patients
        along_axes = atoms.products(flat.axes[patients], columns)
        rows = np.empty((len(patients), TILE), np.float32)
        work = np.empty((len(atoms), TILE, columns.shape[1]), np.float32)
        for index, tile in enumerate(self._cohort.tiles):
            checkpoint()
            moments = np.zeros((len(atoms), 2, 1 + self._terms.shape[1], TILE))
            _gather(flat.tiles[index], patients, atoms.labels, self._terms, rows, moments, 1)
            _gather(tile, patients, atoms.labels, self._terms, rows, moments, 0)
            sums = atoms.products(rows, columns, work), along_axes, atoms.in_groups(moments)
            for plain, along, own_moments in zip(*sums, strict=True):
                whitened = flat.loadings[index] @ along
                whitened += plain
                yield plain, whitened, own_moments

    def _label_sums(self, atoms: Atoms, columns: Floats) -> list[Floats]:
        """For each group, the sums of terms by terms, terms by labelings, and labelings squared."""
        terms, exact = self._terms[atoms.patients], columns.astype(float)
        sums = [atoms.products(terms, terms), atoms.products(terms, exact)]
        return [*sums, atoms.products(np.ones((len(terms), 1)), np.square(exact, out=exact))[:, 0]]

    def _both_sides(self, groups: Bools) -> list[tuple[_Side, _Side]]:
        """For each group of tested patients, its own side and that of the others."""
        atoms = Atoms(groups)
        columns = self._columns[atoms.patients]
        own = self._label_sums(atoms, columns)
        others = [total - part for total, part in zip(self._label_totals, own, strict=True)]
        members = np.vstack([groups, ~groups])
        sums = zip(*map(np.concatenate, zip(own, others, strict=True)), strict=True)
        sides = [*map(_Side, members.sum(axis=1), sums, self._labelings.enough_in(members))]
        pairs = [*zip(sides[: len(groups)], sides[len(groups) :], strict=True)]
        gene_sums = self._gene_sums(atoms, columns)
        for all_plain, all_whitened, all_moments in self._totals:
            for inside, outside in pairs:
                plain, whitened, moments = next(gene_sums)
                rest = all_plain - plain, all_whitened - whitened
                inside.add((plain, whitened), moments, moments[:, 0])
                outside.add(rest, all_moments - moments, all_moments[:, 0])
        return pairs


@loop
def _gather(
    tile: Floats, patients: Ints, atom: Ints, terms: Floats, rows: Floats, out: Floats, kind: int
) -> None:
    """Copy the patients to `rows`, and add each one's moments to `out[atom, kind]`."""
    for i in range(len(patients)):
        source, row, moments = tile[patients[i]], rows[i], out[atom[i], kind]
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
