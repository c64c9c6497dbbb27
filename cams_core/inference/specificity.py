"""Is the relation between genes and outcome different inside this group than outside it?

The cohort-wide relation is regressed out of every gene, and what is left is tested against the
contrast between inside and outside. Permuting outcomes would not give that test's null: a gene
whose variance differs between the classes would pass for an interaction. So each gene is
standardised by its own residuals under the contrast, and the null comes from flipping the signs of
patients' residuals (a wild bootstrap), which keeps every patient's class, group and variance.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort
from cams_core.cosets import HADAMARD, MOVES, PER_COSET, random_members
from cams_core.genes import gene_tests
from cams_core.inference.bundles import top_least_in_bundles
from cams_core.inference.least import Scales, top_least
from cams_core.kernel import TILE, TOP, inverse_lengths, to_tiles
from cams_core.labelings import orthonormal, unit_residuals
from cams_core.once import once
from cams_core.ranks import normal_scores
from cams_core.stages import checkpoint
from cams_core.whitening import LARGE_COHORT, strongest, whitened_cohort

CONTRAST = "contrast"
"""The name of this test's score."""

_FEWEST = 6
"""A contrast must rest on this many patients in effect, or there are too few signs to flip."""
_LIMITS = (1, 0), (1, 0), (2, 1.25)
"""As in `Scales`: for the data's own scale, for equal variances, and for genes not whitened."""


@dataclass(frozen=True)
class Flips:
    """Signs for the patients' residuals, the first of which are all 1.

    Attributes:
        signs: Shape (flips, patients), or in a large cohort (flips, bundles). Flips of whole
            bundles are a subgroup of all flips, so the test is as valid.
        cosets: What those are made of in a large cohort, as `top_least_in_bundles` takes it.
    """

    signs: Floats
    cosets: tuple[Floats, Ints] | None = None

    @classmethod
    def drawn(cls, patients: int, count: int, random: np.random.Generator, first: bool) -> "Flips":
        """`count` random ones. In the `first` round, the unflipped data belong to their cosets."""
        if patients <= LARGE_COHORT:
            return cls(
                np.vstack([np.ones(patients), random.choice([-1.0, 1.0], (count, patients))])
            )
        members = random_members(count + first, PER_COSET, random)
        members = members if first else np.append(0, MOVES + members)
        bases = random.choice([-1, 1], (members[-1] // MOVES + 1, MOVES)).astype(np.float32)
        bases[0] = 1
        return cls(bases[members // MOVES] * HADAMARD[members % MOVES], (bases, members))


class Contrasts:
    """The cohort's genes with the outcome regressed out, as normal scores, whitened once.

    Normal scores make the residuals symmetric, which flipping signs assumes, and tame outliers.
    But they bend a gene's scale, which can turn two main effects into an interaction; so can a
    class that stretches all of a gene's deviations. A gene therefore counts with its smallest z on
    three scales: these, the data's own, and that on which the classes' variances are equal.

    Whitening takes from each gene what the others predict of it. If a class stretches some markers
    of a subtype, that gives the other markers an interaction which they do not have. So a gene's z
    also counts only so far beyond that of its residuals as they are.

    With `cautious`, the flips are scored on the first scale alone and as they are, which makes the
    p-values too large. The preset `paper` does so.
    """

    def __init__(self, cohort: Cohort, cautious: bool = False) -> None:
        self.cohort, self.cautious = cohort, cautious
        design, everyone = cohort.design, cohort.group()
        self.removed = orthonormal(np.column_stack([everyone.basis, design.scores]))
        genes = np.arange(len(cohort.prepared.genes))
        tiles = np.empty_like(cohort.tiles)
        for index in range(len(tiles)):
            checkpoint()
            block = genes[index * TILE : (index + 1) * TILE]
            tiles[index] = to_tiles(normal_scores(self._residuals(block)))[0]
        self.whiten, self.tiles = whitened_cohort(tiles, self.removed)
        levels = design.family.classes(design.scores, design.events)
        classes = levels == np.unique(levels)[:, None]
        self.other_scales: Floats = np.empty((len(_LIMITS), *tiles.shape), np.float32)
        for index, block in enumerate(np.split(genes, range(TILE, len(genes), TILE))):
            checkpoint()
            plain = self._residuals(block)
            spread = np.sqrt((plain**2 @ classes.T / classes.sum(axis=1)) @ classes)
            equalised = unit_residuals(plain / np.maximum(spread, 1e-12), self.removed)
            whitened = (values.astype(np.float32) @ self.whiten for values in (plain, equalised))
            for scale, values in zip(self.other_scales, (*whitened, plain), strict=True):
                scale[index] = to_tiles(values)[0]

    def _residuals(self, genes: Ints) -> Floats:
        values = self.cohort.prepared.values[genes].take(self.cohort.tested, axis=1).astype(float)
        # Rounding keeps the ties of the data, such as zero counts, as ties.
        return unit_residuals(values, self.removed).round(12)

    def scores(
        self, splits: Sequence[Bools], flips: Flips, observed: bool
    ) -> list[tuple[Floats, Ints]]:
        """Each split's score under the flips; under the first only if `observed`.

        Also returns the genes behind the observed score, padded with -1.
        """
        contrasts = np.array([self._contrast(members) for members in splits])
        uneven = np.sum(contrasts[:, 1] ** 4, axis=1)
        usable = np.flatnonzero((uneven > 0) & (uneven <= 1 / _FEWEST))
        nothing: tuple[Floats, Ints] = np.zeros(len(flips.signs)), np.full(TOP, -1, np.int32)
        found = [nothing] * len(splits)
        checked = int(observed) if self.cautious else len(flips.signs)
        tops = self._top_least(contrasts[usable], flips, checked) if len(usable) else []
        for split, top in zip(usable, tops, strict=True):
            found[split] = self._score(*top, uneven[split])
        return [(scores[not observed :], genes) for scores, genes in found]

    def _top_least(
        self, contrasts: Floats, flips: Flips, checked: int
    ) -> Iterable[tuple[Floats, Floats, Floats]]:
        """`contrasts` has those of `_contrast` for each split."""
        weights = np.array([self._weights(c, m, flips.signs) for _, c, m in contrasts], np.float32)
        terms = contrasts[:, [[1, 2], [1, 2], [1, 2], [0, 0]]].astype(np.float32, order="C")
        terms[:, -1, 1] = 0
        limits, genes = np.array(_LIMITS, np.float32), len(self.cohort.prepared.genes)
        if flips.cosets:
            scales = self.tiles, *self.other_scales
            return top_least_in_bundles(
                scales, genes, terms, weights, flips.cosets, limits, checked
            )
        return (
            top_least(
                self.tiles,
                own[0],
                np.column_stack([flips.signs * weight[:, :1], weight[:, 1]]).astype(np.float32),
                Scales(self._by_gene[:genes], own[1:], limits),
                checked,
            )
            for own, weight in zip(terms, weights, strict=True)
        )

    @once
    def _by_gene(self) -> Floats:
        """The other scales of a small cohort, as `Scales` has them."""
        values, self.other_scales = self.other_scales.transpose(1, 3, 0, 2), np.zeros(0)
        return np.ascontiguousarray(values).reshape(-1, *values.shape[2:])

    def _score(self, top: Floats, totals: Floats, z: Floats, uneven: float) -> tuple[Floats, Ints]:
        """From what `top_least` gives, and the contrast's sum of fourth powers."""
        genes, best = np.full(TOP, -1, np.int32), strongest(z, min(TOP, int(np.count_nonzero(z))))
        genes[: len(best)] = best
        squares = np.square(top, dtype=float)
        if not self.cautious:
            # Whitening leans the contrast towards the axes on which genes vary least, and flipping
            # signs undoes that. So a flip is held to the data's mean z^2, unless signal raised it.
            squares /= np.maximum(totals / max(totals[0], 1e-30), 1)[:, None]
        # A z that rests on few patients is bounded; this restores its normal tail to second order.
        return (squares * (1 + squares * uneven / 2)).mean(axis=1), genes

    def _weights(self, contrast: Floats, membership: Floats, signs: Floats) -> Floats:
        """Shape (flips, 2): how much of the flipped contrast, and of membership, its residual has.

        The genes are free of the removed terms already, so those only change the length.
        """
        basis = np.column_stack([self.removed, membership])
        bundles = np.arange(len(basis)) % signs.shape[1]
        along = signs @ np.transpose([np.bincount(bundles, contrast * term) for term in basis.T])
        left = 1 - np.square(along).sum(axis=1, keepdims=True)
        return np.insert(-along[:, -1:], 0, 1, axis=1) * inverse_lengths(left * (left > 1e-10))

    def _contrast(self, members: Bools) -> tuple[Floats, Floats, Floats]:
        """The unit contrast (zero if there is none), that whitened, and the same of membership."""
        design, membership = self.cohort.design, members[self.cohort.tested]
        contrast: Floats = np.zeros(len(membership))
        sides = self.cohort.group(members), self.cohort.group(~members)
        if all(design.observed.enough(side.patients)[0] for side in sides):
            for sign, side in zip((1, -1), sides, strict=True):
                scores = design.scores[side.patients]
                contrast[side.patients] = sign * (scores - side.basis @ (side.basis.T @ scores))
        # Before whitening too, whose rounding would leave something of a contrast that vanishes.
        contrast = unit_residuals(
            contrast, orthonormal(np.column_stack([self.removed, membership]))
        )
        # W leaves the span of the removed terms as it is, so they need no whitening.
        whitened = unit_residuals((self.whiten @ membership).astype(float), self.removed)
        basis = np.column_stack([self.removed, whitened])
        return contrast, unit_residuals(contrast @ self.whiten, basis), whitened

    def larger_effect(self, members: Bools, genes: Ints) -> Bools:
        """Whether most of the genes have the larger effect inside, and whether most do outside.

        A group and its complement have the same contrast up to sign; this tells them apart.
        """
        genes = genes[genes >= 0]
        effects = np.abs(
            [
                gene_tests(self.cohort, self.cohort.group(side), genes).effect
                for side in (members, ~members)
            ]
        )
        return 2 * (effects > effects[::-1]).sum(axis=1) > len(genes)
