"""How well a risk orders patients: the AUC and Harrell's concordance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.labelings import orthonormal
from cams_core.outcome import Outcome
from cams_core.stages import checkpoint

Z_95 = 1.959963984540054
_ROWS = 512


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


def _comparable(outcome: Outcome, blocks: Ints | None) -> Iterator[tuple[slice, Bools]]:
    """Some patients at a time, and by all patients whether theirs is the worse outcome."""
    time, event = outcome.family.order(outcome.values, outcome.time)
    together = [codes for codes in (blocks, outcome.strata) if codes is not None]
    for start in range(0, len(time), _ROWS):
        checkpoint()
        rows = np.s_[start : start + _ROWS, None]
        worse = event[rows] & ((time[rows] < time) | ((time[rows] == time) & ~event))
        for codes in together:
            worse &= codes[rows] == codes
        yield rows[0], worse


def rank_scores(outcome: Outcome) -> Floats:
    """Gehan's scores: the share of a patient's stratum known to fare better, less that known to
    fare worse. A risk that follows them has a high concordance."""
    scores = np.zeros(len(outcome.values))
    for rows, worse in _comparable(outcome, None):
        scores[rows] += worse.sum(axis=1)
        scores -= worse.sum(axis=0)
    strata = np.zeros(len(scores), int) if outcome.strata is None else outcome.strata
    return scores / np.bincount(strata)[strata]


def concordance(risk: Floats, outcome: Outcome, blocks: Ints | None = None) -> Concordance | None:
    """Compare pairs within a block and a stratum. None if there is no such pair.

    `risk` and `blocks` have shape (patients,). scikit-learn's AUC knows no strata or censoring.
    """
    count = len(risk)
    pairs, agreement, balance = 0, 0.0, np.zeros(count)
    for rows, worse in _comparable(outcome, blocks):
        pairs += int(worse.sum())
        agreement += np.sign(risk[rows, None] - risk)[worse].sum()
        balance[rows] += worse.sum(axis=1)
        balance -= worse.sum(axis=0)
    if not pairs:
        return None
    # Signs of random risks have covariance 1/3 when two pairs share a patient.
    null_variance = float(pairs + balance @ balance) / 3 / (2 * pairs) ** 2
    return Concordance(0.5 + agreement / (2 * pairs), count, pairs, null_variance)


def concordance_gain(
    risk: Floats, other: Floats, outcome: Outcome, blocks: Ints | None = None
) -> tuple[float, float]:
    """One concordance less another, and its error by the infinitesimal jackknife. Needs a pair."""
    gains, pairs = np.zeros((2, len(risk)))
    for rows, worse in _comparable(outcome, blocks):
        ahead = worse * (np.sign(risk[rows, None] - risk) - np.sign(other[rows, None] - other)) / 2
        for sums, table in (gains, ahead), (pairs, worse):
            sums[rows] += table.sum(axis=1)
            sums += table.sum(axis=0)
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
