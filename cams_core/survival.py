"""The Cox model without a penalty, with Efron's handling of ties and a baseline per stratum."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints

_MAX_SPREAD = 300.0
"""The widest range of log hazards. A covariate that orders the events perfectly stops here."""


@dataclass(frozen=True)
class CoxFit:
    """The maximum of the partial likelihood.

    Attributes:
        coefficients: Log hazard ratios. Collinear covariates share their effect.
        covariance: Their covariance, the pseudo-inverse of the information.
        expected: Each patient's expected number of events.
    """

    coefficients: Floats
    covariance: Floats
    expected: Floats


class _RiskSets:
    """One stratum's patients in order of time, and the ties among its events."""

    def __init__(self, patients: Ints, time: Floats, event: Floats) -> None:
        self.order = patients[np.argsort(time[patients], kind="stable")]
        times = time[self.order]
        self.events = np.flatnonzero(event[self.order])
        when = times[self.events]
        self.risk_start = np.searchsorted(times, when)
        self.passed = np.searchsorted(when, times, side="right")
        _, self.first, self.tie, counts = np.unique(
            when, return_index=True, return_inverse=True, return_counts=True
        )
        self.gone = (np.arange(len(when)) - self.first[self.tie]) / counts[self.tie]

    def _over_ties(self, by_events: Floats) -> Floats:
        return np.add.reduceat(by_events, self.first)[self.tie]

    def evaluate(self, x: Floats, log_hazard: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, the expected events in `order`, and each risk set's mean of x."""
        log_hazard = log_hazard[self.order] - log_hazard[self.order].max()
        hazard = np.exp(log_hazard)
        terms = hazard[:, None] * np.column_stack([np.ones(len(hazard)), x[self.order]])
        sums = np.cumsum(terms[::-1], axis=0)[::-1][self.risk_start]
        sums -= self.gone[:, None] * self._over_ties(terms[self.events])
        total = sums[:, 0]
        baseline = np.append(0, np.cumsum(1 / total))[self.passed]
        baseline[self.events] -= self._over_ties(self.gone / total)
        likelihood = log_hazard[self.events].sum() - np.log(total).sum()
        return likelihood, hazard * baseline, sums[:, 1:] / total[:, None]


def fit_cox(
    time: Floats, event: Floats, covariates: Floats | None = None, strata: Ints | None = None
) -> CoxFit:
    """Fit by Newton's method. Only the order of the times matters, so they may be 0.

    Arrays have shape (patients,), and `covariates` (patients, terms).
    """
    x = np.zeros((len(time), 0)) if covariates is None else covariates - covariates.mean(axis=0)
    scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    x = x / scale
    strata = np.zeros(len(time), int) if strata is None else strata
    risk_sets = [
        _RiskSets(np.flatnonzero(strata == stratum), time, event)
        for stratum in np.unique(strata[event > 0])
    ]

    def evaluate(beta: Floats) -> tuple[float, Floats, Floats]:
        likelihood, expected, between = 0.0, np.zeros(len(time)), np.zeros((len(beta),) * 2)
        for risk_set in risk_sets:
            part, expected[risk_set.order], means = risk_set.evaluate(x, x @ beta)
            likelihood += part
            between += means.T @ means
        values, vectors = np.linalg.eigh((x.T * expected) @ x - between)
        informed = values > 1e-11 * len(time)
        inverse = (vectors[:, informed] / values[informed]) @ vectors[:, informed].T
        return likelihood, expected, inverse

    beta = np.zeros(x.shape[1])
    likelihood, expected, inverse = evaluate(beta)
    for _ in range(40):
        gradient = x.T @ (event - expected)
        step = inverse @ gradient
        if gradient @ step < 1e-18:
            break
        for trial in beta + step * 0.5 ** np.arange(20)[:, None]:
            if np.ptp(x @ trial) < _MAX_SPREAD and (new := evaluate(trial))[0] > likelihood - 1e-9:
                beta, (likelihood, expected, inverse) = trial, new
                break
        else:
            break
    return CoxFit(beta / scale, inverse / np.outer(scale, scale), expected)
