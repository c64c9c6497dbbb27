"""Cox, logistic and normal likelihoods, with each stratum's baseline profiled out.

They evaluate many models of the same patients at once. Linear predictors are models by 1 by
patients and terms are models by terms by patients, both in the order of `Likelihood.patients`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, logit

from cams_core.arrays import Floats, Ints


@dataclass(frozen=True)
class Evaluation:
    """A likelihood at some linear predictors.

    Attributes:
        log_likelihood: One for each model.
        residuals: Its derivative in each patient's predictor; models by 1 by patients.
        weights: The diagonal part of the negative second derivative, in the same shape.
        mass: Each patient's weight in the means of a risk set or a stratum, in the same shape.
        totals: The mass of each risk set or stratum; models by 1 by sets.
    """

    log_likelihood: Floats
    residuals: Floats
    weights: Floats
    mass: Floats
    totals: Floats


Roots = tuple[Floats, Floats]
"""Of some terms: the roots of their information, and of the part that the baselines take."""


def information(left: Roots, right: Roots) -> Floats:
    """Models by the left terms by the right ones."""
    return left[0] @ right[0].mT - left[1] @ right[1].mT


class Likelihood(ABC):
    """The likelihood of an outcome in which every patient is tested.

    Attributes:
        patients: The outcome's patients in the order that all arrays follow.
    """

    def __init__(self, values: Floats, time: Floats | None, strata: Ints | None) -> None:
        strata = np.zeros(len(values), int) if strata is None else strata
        self.patients: Ints = np.lexsort((*self._order(values, time), strata))
        self._values = values[self.patients].astype(float)
        _, self._starts, self._stratum, self._sizes = np.unique(
            strata[self.patients], return_index=True, return_inverse=True, return_counts=True
        )

    @abstractmethod
    def at(self, predictors: Floats, fitted: int = 0) -> Evaluation:
        """`fitted` is the degrees of freedom that the predictors have taken."""

    def information_roots(self, at: Evaluation, terms: Floats) -> Roots:
        return terms * np.sqrt(at.weights), self._between(at, terms)

    def score_residuals(self, at: Evaluation, terms: Floats) -> Floats:
        """Each patient's share of each term's score, from which a sandwich variance is made."""
        means = self._by_stratum(terms * at.mass) / at.totals
        return (terms - means[..., self._stratum]) * at.residuals

    def _order(self, values: Floats, time: Floats | None) -> list[Floats]:
        """The keys that sort patients within a stratum, the last one first."""
        return []

    def _between(self, at: Evaluation, terms: Floats) -> Floats:
        return self._by_stratum(terms * at.mass) / np.sqrt(at.totals)

    def _by_stratum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _centred(self, values: Floats) -> Floats:
        return values - (self._by_stratum(values) / self._sizes)[..., self._stratum]


class NormalLikelihood(Likelihood):
    """Least squares, with the variance profiled out too."""

    def at(self, predictors: Floats, fitted: int = 0) -> Evaluation:
        errors = self._centred(self._values - predictors)
        count = max(len(self._values) - len(self._sizes) - fitted, 1)
        variance = np.square(errors).sum(axis=-1, keepdims=True) / count
        variance += 1e-12 * self._values.var() + 1e-300
        weights = np.broadcast_to(1 / variance, errors.shape)
        log_likelihood = -count / 2 * np.log(variance[:, 0, 0])
        return Evaluation(
            log_likelihood, errors / variance, weights, weights, self._sizes / variance
        )


class LogisticLikelihood(Likelihood):
    def at(self, predictors: Floats, fitted: int = 0) -> Evaluation:
        # A stratum with one class only would have an infinite intercept.
        events = self._by_stratum(self._values).clip(1e-9, self._sizes - 1e-9)
        log_odds = self._centred(predictors) + logit(events / self._sizes)[self._stratum]
        for _ in range(50):
            chance = expit(log_odds)
            weights = chance * (1 - chance) + 1e-15
            totals = self._by_stratum(weights)
            step = (events - self._by_stratum(chance)) / totals
            if (np.square(step) * totals).max() < 1e-14:
                break
            log_odds += step.clip(-1, 1)[..., self._stratum]
        fitted = np.abs(1 - self._values - chance).clip(1e-300)
        log_likelihood = np.log(fitted).sum(axis=(1, 2))
        return Evaluation(log_likelihood, self._values - chance, weights, weights, totals)


class CoxLikelihood(Likelihood):
    """The partial likelihood with Efron's ties. Only the order of the times matters.

    Within a stratum times fall, and tied events come last, so each risk set is a running sum.
    """

    def __init__(self, values: Floats, time: Any, strata: Ints | None) -> None:
        super().__init__(values, time, strata)
        self._events = np.flatnonzero(self._values)
        when = np.array([self._stratum, time[self.patients]])[:, self._events]
        new = np.logical_or(*np.diff(when, prepend=np.nan))
        self._first, self._tie = np.flatnonzero(new), np.cumsum(new) - 1
        self._tied = np.bincount(self._tie)
        # The share of a tie that has left the risk set, for each of its events in turn.
        self._gone = (np.arange(len(new)) - self._first[self._tie]) / self._tied[self._tie]
        self._last = (self._events[self._first] + self._tied - 1)[self._tie]
        self._spans = [slice(*ends) for ends in pairwise([*self._starts, len(self._values)])]

    def at(self, predictors: Floats, fitted: int = 0) -> Evaluation:
        highest = np.maximum.reduceat(predictors, self._starts, axis=-1)
        log_hazard = np.maximum(predictors - highest.repeat(self._sizes, axis=-1), -300)
        hazard = np.exp(log_hazard)
        totals = self._over_risk_sets(hazard)
        expected = hazard * self._while_at_risk(1 / totals)
        log_likelihood = (log_hazard.take(self._events, axis=-1) - np.log(totals)).sum(axis=(1, 2))
        return Evaluation(log_likelihood, self._values - expected, expected.clip(0), hazard, totals)

    def score_residuals(self, at: Evaluation, terms: Floats) -> Floats:
        means = self._between(at, terms)
        shares = terms * at.residuals + at.mass * self._while_at_risk(means / at.totals)
        shares[..., self._events] -= self._over_ties(means) / self._tied[self._tie]
        return shares

    def _between(self, at: Evaluation, terms: Floats) -> Floats:
        return self._over_risk_sets(terms * at.mass) / at.totals

    def _order(self, values: Floats, time: Any) -> list[Floats]:
        return [values, -time]

    def _over_ties(self, by_events: Floats) -> Floats:
        if len(self._first) == len(self._events):
            return by_events
        return np.add.reduceat(by_events, self._first, axis=-1)[..., self._tie]

    def _over_risk_sets(self, by_patients: Floats) -> Floats:
        """For each event, the sum over those at risk."""
        running = np.empty_like(by_patients)
        for span in self._spans:
            np.cumsum(by_patients[..., span], axis=-1, out=running[..., span])
        at_risk, tied = running.take(self._last, axis=-1), np.flatnonzero(self._gone)
        first = self._events[self._first[self._tie[tied]]]
        own = at_risk[..., tied] - running[..., first] + by_patients[..., first]
        at_risk[..., tied] -= self._gone[tied] * own
        return at_risk

    def _while_at_risk(self, by_events: Floats) -> Floats:
        """For each patient, the sum over the events at which they were at risk."""
        sums = np.zeros((*by_events.shape[:-1], len(self._values)))
        sums[..., self._last] = self._over_ties(by_events)
        for span in self._spans:
            backwards = sums[..., span][..., ::-1]
            np.cumsum(backwards, axis=-1, out=backwards)
        if self._gone.any():
            sums[..., self._events] -= self._over_ties(by_events * self._gone)
        return sums
