"""Absolute risks at one time, their calibration, and the AUC over time."""

from dataclasses import replace

import numpy as np
import scipy

from cams.model.measures import round_times
from cams.model.remark.added import compared, inflation
from cams.model.remark.documents import AbsoluteRisk, CalibrationGroup, TimedAuc
from cams.reading.options import option
from cams_core.arrays import Floats
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS
from cams_core.prognosis.absolute import (
    brier_score,
    censoring_weights,
    held_out_risks,
    median_follow_up,
    observed_risk,
    weighted_auc,
)
from cams_core.prognosis.accuracy import Z_95
from cams_core.prognosis.added import HeldOut
from cams_core.prognosis.models import fit_terms

_MOST_GROUPS, _GROUP_SIZE = 10, 40


def _span(outcome: Outcome) -> tuple[float, float]:
    """From the first until before the second, enough patients have had the event and not."""
    assert outcome.time is not None
    events = np.sort(outcome.time[outcome.values > 0])
    if len(events) < MIN_CLASS:
        return 0.0, 0.0
    return float(events[MIN_CLASS - 1]), float(np.sort(outcome.time)[-MIN_CLASS])


def check_risk_time(when: float | None, outcome: Outcome) -> None:
    """`outcome` is that of the patients who are tested."""
    if when is None:
        return
    if not outcome.family.timed:
        raise InputError(f"Only a survival outcome takes {option('risk_time')}.")
    first, last = _span(outcome)
    if not first <= when < last:
        here = f"Here {option('risk_time')} can be from {first:g} to below {last:g}."
        raise InputError(
            f"A risk at time {when:g} needs {MIN_CLASS} events by then and {MIN_CLASS} patients "
            f"who are followed for longer. {here if first < last else 'No time has both here.'}"
        )


def _times(outcome: Outcome, chosen: float | None) -> tuple[float | None, Floats]:
    """The time of the risks, or None if it is out of reach, and the times of the AUC."""
    assert outcome.time is not None
    first, last = _span(outcome)
    if first >= last:
        return None, np.zeros(0)
    times = round_times(last, 12)
    times = times[(times >= first) & (times < last)]
    if chosen is None:
        reach = median_follow_up(outcome.time, outcome.values) or np.median(outcome.time)
        chosen = float(times[times <= max(reach, times[0])][-1]) if len(times) else first
    return (chosen, np.union1d(times, chosen)) if first <= chosen < last else (None, times)


def _observed(outcome: Outcome, when: float | None) -> tuple[float, float, float] | None:
    if when is not None and outcome.time is not None:
        return observed_risk(outcome.time, outcome.values, when)
    test = scipy.stats.binomtest(int(outcome.values.sum()), len(outcome.values))
    return test.statistic, *test.proportion_ci(method="wilson")


def _calibration(risks: Floats, outcome: Outcome, when: float | None) -> list[CalibrationGroup]:
    count = int(np.clip(len(risks) // _GROUP_SIZE, 2, _MOST_GROUPS))
    place = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
    groups = []
    for group in np.unique(place)[:, None] == place:
        observed, lower, upper = _observed(outcome.take(group), when) or (None,) * 3
        groups.append(
            CalibrationGroup(
                patients=group.sum(),
                predicted=risks[group].mean(),
                observed=observed,
                lower=lower,
                upper=upper,
            )
        )
    return groups


def _aucs(held: HeldOut, outcome: Outcome, times: Floats) -> list[TimedAuc]:
    assert outcome.time is not None
    rows = []
    for time in times:
        weights = censoring_weights(outcome.time, outcome.values, time)
        for model, scores in compared(held).items():
            auc, error = weighted_auc(scores, *weights)
            reach = Z_95 * error * np.sqrt(inflation(held))
            ends = {"lower": max(auc - reach, 0), "upper": min(auc + reach, 1)}
            rows.append(TimedAuc(model=model, time=time, auc=auc, **ends))
    return rows


def absolute_risk(
    held: HeldOut, outcome: Outcome, samples: np.ndarray, chosen: float | None
) -> AbsoluteRisk | None:
    """None for a continuous outcome, and where too few events or patients reach the time."""
    family = outcome.family
    when, times = _times(outcome, chosen) if family.timed else (None, np.zeros(0))
    if not family.has_events or (family.timed and when is None):
        return None
    aucs = _aucs(held, outcome, times) if family.timed else []
    risks = held_out_risks(held.combined, outcome, held.folds, when or 0)
    if not (known := np.isfinite(risks)).any():
        return None
    risks, outcome = risks[known], replace(outcome, covariates=None).take(known)
    if (overall := _observed(outcome, when)) is None:
        return None
    weights = outcome.values, 1 - outcome.values
    if when is not None and outcome.time is not None:
        weights = censoring_weights(outcome.time, outcome.values, when)
    slope = fit_terms(outcome, held.combined[None, None, known])
    return AbsoluteRisk(
        time=when,
        observed=overall[0],
        predicted=risks.mean(),
        slope=slope.coefficients[0, 0] if slope.errors[0, 0] < 100 else None,
        brier=brier_score(risks, *weights),
        brier_null=brier_score(overall[0], *weights),
        calibration=_calibration(risks, outcome, when),
        auc=aucs,
        risks=dict(zip(samples[known], risks.tolist(), strict=True)),
    )
