"""Is the relation between genes and outcome different inside this group than outside it?

The cohort-wide relation is regressed out of every gene, and what is left is tested against the
contrast between inside and outside. Permuting outcomes would not give that test's null: a gene
whose variance differs between the classes would pass for an interaction. So each gene is
standardised by its own residuals under the contrast, and the null comes from flipping the signs of
patients' residuals (a wild bootstrap), which keeps every patient's class, group and variance.
"""

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort
from cams_core.genes import gene_tests
from cams_core.inference.least import Scales, top_least
from cams_core.kernel import TILE, TOP, inverse_lengths, to_tiles
from cams_core.labelings import orthonormal, unit_residuals
from cams_core.ranks import normal_scores
from cams_core.stages import checkpoint
from cams_core.whitening import LARGE_COHORT, strongest, whitened_cohort

CONTRAST = "contrast"
"""The name of this test's score."""

_FEWEST = 6
"""A contrast must rest on this many patients in effect, or there are too few signs to flip."""
_BUNDLES = 64
_LIMITS = (1, 0), (1, 0), (2, 1.25)
"""As in `Scales`: for the data's own scale, for equal variances, and for genes not whitened."""


def bundle_count(patients: int) -> int:
    """How many signs a flip has. In a large cohort, bundles of patients share one.

    Such flips are a subgroup of all flips, so the test is as valid, and each costs a fixed time.
    """
    return patients if patients <= LARGE_COHORT else _BUNDLES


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
        self.other_scales = np.empty((len(genes), 3, len(levels)), np.float32)
        for block in np.split(genes, range(TILE, len(genes), TILE)):
            checkpoint()
            plain = self._residuals(block)
            spread = np.sqrt((plain**2 @ classes.T / classes.sum(axis=1)) @ classes)
            equalised = unit_residuals(plain / np.maximum(spread, 1e-12), self.removed)
            for scale, values in enumerate((plain, equalised)):
                self.other_scales[block, scale] = values.astype(np.float32) @ self.whiten
            self.other_scales[block, 2] = plain

    def _residuals(self, genes: Ints) -> Floats:
        values = self.cohort.prepared.values[genes].take(self.cohort.tested, axis=1).astype(float)
        # Rounding keeps the ties of the data, such as zero counts, as ties.
        return unit_residuals(values, self.removed).round(12)

    def scores(self, members: Bools, signs: Floats, observed: bool) -> tuple[Floats, Ints]:
        """The score under `signs`, shape (flips, bundles). With `observed`, the first are all 1.

        Also returns the genes behind the observed score, padded with -1.
        """
        genes = np.full(TOP, -1, np.int32)
        plain, contrast, membership = self._contrast(members)
        weights = contrast**2
        if not 0 < weights @ weights <= 1 / _FEWEST:
            return np.zeros(len(signs)), genes
        every = signs if observed else np.vstack([np.ones(signs.shape[1]), signs])
        flips = self._flips(contrast, membership, every)
        terms = np.array([*2 * [(contrast, membership)], (plain, 0 * plain)], np.float32)
        scales = Scales(self.other_scales, terms, np.array(_LIMITS, np.float32))
        checked = int(observed) if self.cautious else len(flips)
        top, totals, z = top_least(self.tiles, terms[0], flips, scales, checked)
        best = strongest(z, min(TOP, int(np.count_nonzero(z))))
        genes[: len(best)] = best
        squares = np.square(top, dtype=float)
        if not self.cautious:
            # Whitening leans the contrast towards the axes on which genes vary least, and flipping
            # signs undoes that. So a flip is held to the data's mean z^2, unless signal raised it.
            squares /= np.maximum(totals / max(totals[0], 1e-30), 1)[:, None]
        squares = squares[-len(signs) :]
        # A z that rests on few patients is bounded; this restores its normal tail to second order.
        return (squares * (1 + squares * (weights @ weights) / 2)).mean(axis=1), genes

    def _flips(self, contrast: Floats, membership: Floats, signs: Floats) -> Floats:
        """The flipped contrasts' unit-length residuals, as `top_least` takes them.

        The genes are free of the removed terms already, so those only change the length.
        """
        basis = np.column_stack([self.removed, membership])
        bundles = np.arange(len(basis)) % signs.shape[1]
        along = signs @ np.transpose([np.bincount(bundles, contrast * term) for term in basis.T])
        left = 1 - np.square(along).sum(axis=1, keepdims=True)
        flips = np.column_stack([signs, -along[:, -1]]) * inverse_lengths(left * (left > 1e-10))
        return flips.astype(np.float32)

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
