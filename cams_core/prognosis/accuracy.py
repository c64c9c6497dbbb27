"""How well a risk orders patients: the AUC and Harrell's concordance."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.labelings import orthonormal
from cams_core.outcome import Outcome
from cams_core.stages import checkpoint

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Concordance:
    """The share of comparable pairs in the right order; a tie in risk counts half.

    Attributes:
        null_variance: The variance that it would have if the risks were dealt at random.
    """

    value: float
    patients: int
    pairs: int
    null_variance: float

    def interval(self, inflation: float = 1.0) -> tuple[float, float]:
        """Wilson's 95% interval, taking the variance at c to be 4 c (1 - c) times the null's.

        It is right at 0.5, where claims are decided, and keeps a width when every pair is right.
        """
        k = 4 * Z_95**2 * inflation * self.null_variance
        half = np.sqrt(k * self.value * (1 - self.value) + k**2 / 4)
        low, high = np.clip((self.value + k / 2 + np.array([-half, half])) / (1 + k), 0, 1)
        return float(low), float(high)


def _agreement(risk: Floats | None, outcome: Outcome, blocks: Ints | None) -> Floats:
    """Shape (2, patients): over the pairs in which a patient fares worse, and those in which they
    fare better, how many have the risks in that order less how many in the other.

    Without a `risk`, the numbers of pairs. Two ranks of the outcome first differ in one bit, so
    each bit's pairs are counted by sorting, and no table of patients by patients is made.
    """
    time, event = outcome.family.order(outcome.values, outcome.time)
    count, together = len(time), [codes for codes in (blocks, outcome.strata) if codes is not None]
    ranks = _ranks(2 * _ranks(time) + ~event)
    groups = reduce(lambda left, right: _ranks(left * count + _ranks(right)), together, 0 * ranks)
    places, bits = _ranks(-ranks if risk is None else risk), int(ranks.max(initial=0)).bit_length()
    sums = np.zeros((2, count))
    for bit in range(bits):
        checkpoint()
        starts, later = ((groups << bits | ranks) >> bit + 1) * count, ranks >> bit & 1 == 1
        worse = event & ~later
        for own, others, total in (worse, later, sums[0]), (later, worse, sums[1]):
            keys, start = np.sort((starts + places)[others]), starts[own]
            total[own] += keys.searchsorted(start + places[own]) - keys.searchsorted(start)
            above = keys.searchsorted(start + places[own], "right")
            total[own] -= keys.searchsorted(start + count) - above
    return sums * [[1], [-1]]


def _ranks(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def rank_scores(outcome: Outcome) -> Floats:
    """Gehan's scores: the share of a patient's stratum known to fare better, less that known to
    fare worse. A risk that follows them has a high concordance."""
    worse, better = _agreement(None, outcome, None)
    strata = np.zeros(len(worse), int) if outcome.strata is None else outcome.strata
    return (worse - better) / np.bincount(strata)[strata]


def concordance(risk: Floats, outcome: Outcome, blocks: Ints | None = None) -> Concordance | None:
    """Compare pairs within a block and a stratum. None if there is no such pair.

    `risk` and `blocks` have shape (patients,). scikit-learn's AUC knows no strata or censoring.
    """
    worse, better = _agreement(None, outcome, blocks)
    if not (pairs := int(worse.sum())):
        return None
    # Signs of random risks have covariance 1/3 when two pairs share a patient.
    null_variance = float(pairs + np.square(worse - better).sum()) / 3 / (2 * pairs) ** 2
    agreement = _agreement(risk, outcome, blocks)[0].sum()
    return Concordance(0.5 + agreement / (2 * pairs), len(risk), pairs, null_variance)


def concordance_gain(
    risk: Floats, other: Floats, outcome: Outcome, blocks: Ints | None = None
) -> tuple[float, float]:
    """One concordance less another, and its error by the infinitesimal jackknife. Needs a pair."""
    own, others, pairs = (_agreement(r, outcome, blocks).sum(axis=0) for r in (risk, other, None))
    gains = (own - others) / 2
    gain = gains.sum() / pairs.sum()
    return float(gain), float(2 * np.linalg.norm(gains - gain * pairs) / pairs.sum())


def beyond_covariates(risk: Floats, outcome: Outcome) -> Floats:
    """The part of a risk that the covariates do not explain, so genes get no credit for age."""
    if outcome.covariates is None or not len(risk):
        return risk
    strata = np.zeros(len(risk)) if outcome.strata is None else outcome.strata
    centred = outcome.covariates - outcome.covariates.mean(axis=0)
    basis = orthonormal(np.hstack([strata[:, None] == np.unique(strata), centred]))
    return risk - basis @ (basis.T @ risk) if np.ptp(risk) else risk


def adjusted_concordance(risk: Floats, outcome: Outcome) -> Concordance | None:
    return concordance(beyond_covariates(risk, outcome), outcome)
