"""Kaplan-Meier curves, the log-rank test and the hazard ratio of two groups."""

from dataclasses import dataclass

import numpy as np
import scipy

from cams_core.arrays import Bools, Floats, Ints
from cams_core.prognosis.accuracy import Z_95
from cams_core.survival import fit_cox


@dataclass(frozen=True)
class KaplanMeier:
    """One entry per distinct time. The band is Greenwood's on the log scale, as in R's survfit."""

    time: Floats
    survival: Floats
    low: Floats
    high: Floats
    censored: Ints

    @property
    def median(self) -> float | None:
        """Where the curve passes one half; the middle of the step if it rests there."""
        reached = self.time[self.survival <= 0.5 + 1e-9]
        passed = self.time[self.survival < 0.5 - 1e-9]
        if not len(reached):
            return None
        return float(reached[0] + (passed[0] if len(passed) else reached[0])) / 2


def at_risk(time: Floats, when: Floats) -> Ints:
    return len(time) - np.searchsorted(np.sort(time), when)


def kaplan_meier(time: Floats, event: Floats) -> KaplanMeier:
    """Arrays have shape (patients,). SciPy has no band on the log scale, so that is ours."""
    curve = scipy.stats.ecdf(scipy.stats.CensoredData.right_censored(time, event == 0)).sf
    times, survival, risk = curve.quantiles, curve.probabilities, at_risk(time, curve.quantiles)
    events = np.bincount(np.searchsorted(times, time), event)
    factor = np.exp(Z_95 * np.sqrt(np.cumsum(events / risk / np.maximum(risk - events, 1))))
    high = np.minimum(survival * factor, 1)
    return KaplanMeier(
        times, survival, survival / factor, high, -np.diff(risk, append=0) - events.astype(int)
    )


def log_rank(time: Floats, event: Floats, group: Bools, strata: Ints | None = None) -> float | None:
    """The chi-square on one degree of freedom; None if no event has both groups at risk.

    Arrays have shape (patients,). SciPy's test knows no strata.
    """
    strata = np.zeros(len(time), int) if strata is None else strata
    excess = variance = 0.0
    for stratum in np.unique(strata):
        here = strata == stratum
        times, events = np.unique(time[here & (event > 0)], return_counts=True)
        risk = at_risk(time[here], times)
        share = at_risk(time[here & group], times) / risk
        excess += event[here & group].sum() - events @ share
        variance += np.sum(events * share * (1 - share) * (risk - events) / (risk - 1).clip(1))
    return excess**2 / variance if variance > 0 else None


def hazard_ratio(
    time: Floats,
    event: Floats,
    group: Bools,
    covariates: Floats | None = None,
    strata: Ints | None = None,
) -> tuple[float, float, float] | None:
    """The group's hazard ratio with Wald's 95% interval; None unless it is finite and above 0."""
    terms = [group] if covariates is None else [group, covariates]
    fit = fit_cox(time, event, np.column_stack(terms).astype(float), strata)
    estimate, error = fit.coefficients[0], np.sqrt(fit.covariance[0, 0])
    if abs(estimate) > 12 or not 1e-6 < error < 30:
        return None
    ratio, low, high = np.exp(estimate + Z_95 * error * np.array([0, -1, 1]))
    return float(ratio), float(low), float(high)
