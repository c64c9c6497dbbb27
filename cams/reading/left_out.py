"""Patients who are left out of the tests, and whether that depends on their outcome.

If it does, the rest are a biased sample, and neither a finding nor its absence can be trusted.
"""

from collections.abc import Mapping

import numpy as np
import scipy

from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice
from cams.wording import quoted
from cams_core.arrays import Bools, Floats, Ints
from cams_core.errors import InputError
from cams_core.outcome import Outcome

_FAILED = "have a sample that was dropped as mostly missing or constant"
MOST_CHANCE = 0.005
LEAST_RETENTION = 0.85
"""A run stops if one class keeps less than this times the other's share, beyond chance."""


def check_left_out(
    outcome: Outcome, reasons: Mapping[str, Bools], failed: Floats, choice: OutcomeChoice
) -> None:
    """Stop if the patients lost for one reason, or for all together, differ in their outcome.

    Args:
        outcome: Of all patients, before any are left out, with the studies as its strata.
        reasons: Masks of shape (patients,), each under words such as "have no 'stage'".
        failed: The outcome's values for the samples that the reader dropped as failed.
    """
    own, studies = len(outcome.values), outcome.strata
    time = None if outcome.time is None else np.append(outcome.time, failed * np.nan)
    outcome = Outcome(outcome.kind, np.append(outcome.values, failed), time)
    reasons = {why: np.pad(lost, (0, len(failed))) for why, lost in reasons.items()}
    reasons[_FAILED] = np.arange(len(outcome.values)) >= own
    known = np.isfinite(outcome.values)
    reasons = {why: lost for why, lost in reasons.items() if (lost & known).any()}
    if choice.allow_informative_missing or not reasons:
        return
    reasons[" or ".join(reasons)] = np.any([*reasons.values()], axis=0)
    for why, lost in reasons.items():
        for classes in _classes(outcome, known):
            totals = np.array([members.sum() for members in classes.values()])
            gone = np.array([(members & lost).sum() for members in classes.values()])
            kept = 1 - gone / np.maximum(totals, 1)
            if kept.min() >= LEAST_RETENTION * kept.max():
                continue
            p = scipy.stats.fisher_exact([gone, totals - gone]).pvalue
            if studies is not None and why != _FAILED:
                one, other = classes.values()
                p = max(p, _within_studies(one[:own], other[:own], lost[:own], studies))
            if p < MOST_CHANCE:
                first, second = (
                    f"{count:,} of the {total:,} {who}"
                    for count, total, who in zip(gone, totals, classes, strict=True)
                )
                raise InputError(
                    f"Who would be left out depends on the outcome {quoted(choice.outcome)}: "
                    f"{first} {why}, against {second}. The rest would give a biased answer. "
                    f"{_way_out(why, choice)} To test the rest all the same, set "
                    f"{option('allow_informative_missing')}."
                )


def _within_studies(first: Bools, second: Bools, lost: Bools, studies: Ints) -> float:
    """Mantel and Haenszel's p-value: studies may differ both in their events and in their gaps."""
    either = first | second
    total, ones, gone, both = (
        np.bincount(studies, weights=among)
        for among in (either, first, either & lost, first & lost)
    )
    total = np.maximum(total, 1)
    excess = (both - ones * gone / total).sum()
    spread = ones * (total - ones) * gone * (total - gone) / (total**2 * np.maximum(total - 1, 1))
    return float(scipy.stats.chi2.sf(excess**2 / spread.sum(), 1)) if spread.any() else 1.0


def _classes(outcome: Outcome, known: Bools) -> list[dict[str, Bools]]:
    """Ways to divide the patients in two by their outcome."""
    if not outcome.family.has_events:
        high = outcome.values > np.median(outcome.values[known])
        return [{"patients above the median": high, "others": known & ~high}]
    events = outcome.values == 1
    classes = [{"patients with the event": events, "without it": outcome.values == 0}]
    if outcome.time is not None and len(times := outcome.time[events & np.isfinite(outcome.time)]):
        # Where nearly all die, only the time tells them apart.
        middle = np.median(times)
        early, late = events & (outcome.time <= middle), known & (outcome.time > middle)
        classes.append(
            {f"patients with the event by time {middle:g}": early, "followed longer": late}
        )
    return classes


def _way_out(why: str, choice: OutcomeChoice) -> str:
    if why == _FAILED:
        return f"Check those samples, or see {option('max_missing')}."
    if why.startswith("have no time") and choice.censor_time is None:
        return (
            "If the events and the last follow-up have a column of times each, name the first "
            f"with {option('time')} and the second with {option('censor_time')}."
        )
    return "Fill in what is missing, or do without that column."
