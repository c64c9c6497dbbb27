"""Follow-up times: which columns hold them, and whether they are durations at all."""

import re

import numpy as np

from cams.reading.cells import plain
from cams.reading.columns import column_categories, column_numbers
from cams.reading.dataset import Dataset
from cams.reading.events import plain_event
from cams.reading.headings import (
    has_word,
    names_duration,
    names_follow_up,
    names_labels,
    names_quantity,
)
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice
from cams.wording import counted, listing, quoted
from cams_core.arrays import Bools, Floats
from cams_core.errors import InputError

# As the GDC, its older Biotab files and Xena name the two halves of overall survival.
_DEATH = re.compile(r"(days|months|years)todeath|death(days|months|years)to")
_LAST_SEEN = re.compile(r"(days|months|years)tolast(?:followup|contact)|lastcontact(days)to")
_DATE = re.compile(r"\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{1,4}([ T].*)?")
_CALENDARS = (
    ("calendar years", 1900, 2100),
    ("a spreadsheet's dates", 25_000, 60_000),
    ("dates", 19_000_000, 21_000_000),
)
ENOUGH_TIMES = 10
"""Fewer durations than this can look like anything by chance."""


def follow_up(
    dataset: Dataset, choice: OutcomeChoice, events: Bools, notes: list[str]
) -> tuple[Floats, str, str | None]:
    """Each sample's time, the column of the events' times, and that of the others' if it differs.

    Zero is a time like any other: the patient is at risk at the start.
    """
    assert choice.time is not None
    name, second = choice.time, choice.censor_time
    paired = None if second else _death_and_last_seen(dataset, name, events)
    name, second = paired or (name, second)
    times = _numbers(dataset, name)
    if second is not None:
        last_seen = _numbers(dataset, second)
        # A last visit stands in for a lost date of death, but says nothing of when a relapse was.
        known = np.where(np.isnan(times), last_seen, times) if paired else times
        times = np.where(events, known, np.fmax(times, last_seen))
        notes.append(
            f"The time is {quoted(name)} for the events, and {quoted(second)} for the others."
        )
    if len(negative := np.flatnonzero(times < 0)):
        raise InputError(
            f"The time {listing(filter(None, (name, second)))} is negative for "
            f"{counted(len(negative), 'sample')}: "
            f"{listing(dataset.sample_ids[index] for index in negative)} (the first is "
            f"{times[negative[0]]:g}). Correct them, or empty them to leave the patients out."
        )
    if not (times > 0).any():
        raise InputError(f"The time {quoted(name)} is zero or missing for every sample.")
    for column in filter(None, (name, second)):
        if held := _other_than_durations(column, times[np.isfinite(times)]):
            raise _no_durations(dataset, column, held)
    return times, name, second


def _numbers(dataset: Dataset, name: str) -> Floats:
    column = dataset.clinical[name]
    if column.dtype.kind == "m":
        return np.asarray(column.dt.total_seconds() / 86400, float)
    if any(map(_DATE.fullmatch, column_categories(dataset, name).levels[:1])):
        raise _no_durations(dataset, name, "dates")
    return column_numbers(dataset, name)


def _death_and_last_seen(dataset: Dataset, name: str, events: Bools) -> tuple[str, str] | None:
    """The two columns over which a table splits overall survival, if `name` is one of them."""
    own = _DEATH.search(plain(name)) or _LAST_SEEN.search(plain(name))
    if own is None:
        return None
    filled = dataset.clinical.count()
    partners = [
        other
        for other in dataset.clinical.columns
        if (match := (_LAST_SEEN if own.re is _DEATH else _DEATH).search(plain(other)))
        and (match[1] or match[2]) == (own[1] or own[2])
        and filled[other]
    ]
    if not partners:
        return None
    partner = min(partners, key=lambda other: (-filled[other], len(other)))
    death, last_seen = (name, partner) if own.re is _DEATH else (partner, name)
    # The event may be a relapse, whose time is in neither.
    dated = dataset.clinical[death].notna().to_numpy()
    return (death, last_seen) if 2 * (dated & events).sum() > events.sum() else None


def _other_than_durations(name: str, times: Floats) -> str | None:
    """What a column holds, if that cannot be the patients' follow-up."""
    if not names_duration(name) and (names_quantity(name) or names_labels(name)):
        return "something else, by its name"
    distinct = np.unique(times)
    for what, first, last in _CALENDARS:
        if 2 * len(times) >= ENOUGH_TIMES and first <= distinct[0] and distinct[-1] <= last:
            return f"{what} ({distinct[0]:.0f} to {distinct[-1]:.0f})"
    if len(times) < ENOUGH_TIMES:
        return None
    whole = (distinct % 1 == 0).all()
    codes = whole and len(distinct) <= min(6, len(times) / 4) and not names_duration(name)
    if codes or len(distinct) <= 2:
        return f"only the values {', '.join(f'{value:g}' for value in distinct)}"
    if not names_duration(name):
        if whole and len(distinct) == len(times) == np.ptp(distinct) + 1:
            return "a running number"
        if distinct[0] > distinct[-1] / 4:
            return f"values that never come near zero ({distinct[0]:g} to {distinct[-1]:g})"
    return None


def _no_durations(dataset: Dataset, name: str, held: str) -> InputError:
    likely = [
        other
        for other in dataset.clinical.columns
        if other != name
        and names_follow_up(other)
        and (column := column_categories(dataset, other)).numeric
        and len(column.levels) > 2
    ]
    example = f", such as {listing(likely, 3)}" if likely else ""
    return InputError(
        f"The time {quoted(name)} holds {held}, and not how long each patient was followed. "
        f"Give {option('time')} a column of durations{example}. To make one from dates, "
        "subtract the start from the end. If it does hold durations, give it a name that says so, "
        "such as 'months'."
    )


def check_not_follow_up(dataset: Dataset, name: str) -> None:
    """Refuse a follow-up time as a number to predict: a short one need not mean an event."""
    if (column_numbers(dataset, name) < 0).any():
        return
    statuses = [
        other
        for other in dataset.clinical.columns
        if len(levels := column_categories(dataset, other).levels) == 2
        and (plain_event(other, levels) or has_word(other, r"status|cens\w*"))
    ]
    telling = [
        other for other in statuses if has_word(other, r"status|event|delta|dea(d|th)|cens\w*")
    ]
    if names_follow_up(name) or (telling and (names_duration(name) or plain(name) in ("t", "y"))):
        example = f" (perhaps {listing(telling or statuses, 3)})" if statuses else ""
        raise InputError(
            f"{quoted(name)} looks like a follow-up time. As a number, it would count patients "
            f"who were followed briefly as early events. For a survival analysis, give it as "
            f"{option('time')}, and the column of events as the outcome{example}. If nobody is "
            f"censored, or it is no such time, set {option('outcome_type')} to continuous."
        )
