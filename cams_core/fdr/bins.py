"""The histogram of z, and the FDR curve that a null distribution gives it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

from cams_core.arrays import Floats, Ints

WIDTH = 0.1
HALF = 80
EDGES = np.arange(-HALF, HALF + 1) * WIDTH
"""The end bins also take what lies beyond them."""
CENTRES = EDGES[:-1] + WIDTH / 2
THRESHOLDS = EDGES[HALF:-1]
"""The values of |z| at which a curve is taken."""
LEVEL = 0.1
"""N01 counts the genes with an FDR below this."""

_NEAR = np.exp(-0.5 * ((CENTRES[:, None] - CENTRES) / 0.7) ** 2)
_SMOOTHER = _NEAR / _NEAR.sum(axis=0)


def correlation_at(z: Floats, degrees_of_freedom: int) -> Floats:
    """The r whose t-statistic has the normal score z, for z of at least 0."""
    t = -stdtrit(degrees_of_freedom, ndtr(-z))
    return t / np.sqrt(degrees_of_freedom + t * t)


@lru_cache(maxsize=4096)
def correlation_edges(degrees_of_freedom: int) -> Floats:
    """The inner bin edges on the scale of r."""
    upper = correlation_at(THRESHOLDS[1:], degrees_of_freedom)
    return np.concatenate([-upper[::-1], [0], upper]).astype(np.float32)


def tails(histograms: Floats | Ints) -> Floats:
    """What lies at or beyond each threshold, on both sides together."""
    return np.cumsum(histograms[..., :HALF] + histograms[..., : HALF - 1 : -1], -1, float)[
        ..., ::-1
    ]


def normal_tails(deviation: Floats) -> Floats:
    return 2 * ndtr(-THRESHOLDS / deviation[..., None])


def alternative_shape(residuals: Floats) -> Floats:
    """f1: what the null leaves unexplained, smoothed (bandwidth 0.7) and clipped at 0."""
    return np.maximum(residuals @ _SMOOTHER, 0)


@dataclass(frozen=True)
class Curves:
    """FDR estimates for histograms, with any leading axes.

    Attributes:
        counts: The genes in each bin of z.
        null_tails: The null's two-sided tail probability at each threshold (equation 19).
        null_share: pi0.
    """

    counts: Ints
    null_tails: Floats
    null_share: Floats

    @property
    def fdr(self) -> Floats:
        """Equation 20 at each threshold, made monotone."""
        called = tails(self.counts)
        expected = called[..., :1] * self.null_share[..., None] * self.null_tails
        ratios = np.divide(expected, called, out=np.ones_like(called), where=called > 0)
        return np.minimum.accumulate(np.minimum(ratios, 1), axis=-1)

    def _bins(self) -> tuple[Ints, Floats, Floats]:
        """For each bin of |z|: its genes, the FDR at its outer edge, and the rise per gene.

        Giving all of a bin's genes the FDR of its inner edge would overstate it, by as much as
        0.06 where the null is narrow.
        """
        genes = self.counts[..., HALF:] + self.counts[..., HALF - 1 :: -1]
        inner = self.fdr
        outer = np.concatenate([inner[..., 1:], inner[..., -1:]], axis=-1)
        return genes, outer, (inner - outer) / np.maximum(genes, 1)

    @property
    def n01(self) -> Ints:
        genes, outer, rise = self._bins()
        room = np.ceil((LEVEL - outer) / np.maximum(rise, 1e-100)) - 1
        return np.clip(room, 0, genes).sum(axis=-1).astype(int)

    def fdr_by_rank(self) -> Floats:
        """For one histogram, each gene's FDR by falling |z|, interpolated within its bin."""
        genes, outer, rise = self._bins()
        place = np.repeat(np.cumsum(genes), genes) - np.arange(genes.sum())
        return (np.repeat(outer, genes) + np.repeat(rise, genes) * place)[::-1]

    def null_counts(self) -> Floats:
        """For one histogram, the null genes expected in each bin."""
        half = -np.diff(self.null_tails, append=0) / 2
        return np.concatenate([half[::-1], half]) * self.null_share * self.counts.sum()
