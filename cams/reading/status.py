"""Which values of an outcome column count as the event, and which as none."""

from dataclasses import dataclass

import numpy as np

from cams.reading.cells import level_key
from cams.reading.columns import Categories
from cams.reading.events import plain_event, plainly_censored, same_answer
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice
from cams.wording import counted, listing, quoted
from cams_core.arrays import Floats
from cams_core.errors import InputError


@dataclass(frozen=True)
class Status:
    """The labels of each class. The first of each is the one that results name."""

    events: list[str]
    non_events: list[str]

    def indicator(self, column: Categories) -> Floats:
        """(samples,) 1 for an event, 0 for none and NaN for any other value."""
        value = dict.fromkeys(self.events, 1) | dict.fromkeys(self.non_events, 0)
        return np.array([*map(value.get, column.levels), None], float)[column.codes]


def read_status(column: Categories, choice: OutcomeChoice, timed: bool, notes: list[str]) -> Status:
    """`timed` says whether a patient without the event is censored, and not just another class."""
    levels = column.levels
    event, reference = (
        None if wanted is None else levels[find_level(wanted, column, choice.outcome)]
        for wanted in (choice.event, choice.reference)
    )
    if event is not None and event == reference:
        raise InputError(f"The event and the reference are both {quoted(event)}.")
    if event is None and (len(levels) == 2 or choice.others == "event"):
        event = _inferred(column, reference, choice, notes)
    rest = [level for level in levels if level not in (event, reference)]
    others = choice.others
    if event is None:
        raise _too_many_values(column, choice, timed)
    if len(levels) == 2:
        return Status([event], [reference or rest[0]])
    if others == "auto" and timed and plainly_censored(event, rest):
        others = "censor"
    if (others == "auto" and timed) or (reference is None and others != "censor"):
        raise _too_many_values(column, choice, timed)
    if others == "censor":
        notes.append(f"Counted as {'censored' if timed else 'no event'}: {listing(rest)}.")
        rest.sort(key=lambda level: -column.counts[levels.index(level)])
        return Status([event], [*filter(None, [reference]), *rest])
    assert reference is not None
    if others == "event":
        notes.append(f"Counted as the event too: {listing(rest)}.")
        return Status([event, *rest], [reference])
    dropped = sum(int(column.counts[levels.index(level)]) for level in rest)
    notes.append(f"Left out of the tests: {counted(dropped, 'patient')} with another value.")
    return Status([event], [reference])


def _inferred(
    column: Categories, reference: str | None, choice: OutcomeChoice, notes: list[str]
) -> str:
    if reference is not None:
        return next(level for level in column.levels if level != reference)
    event = plain_event(choice.outcome, column.levels)
    if event is None:
        raise InputError(
            f"It is not plain which value of {quoted(choice.outcome)} is the event: "
            f"{tally(column)}. Name the unfavourable one with {option('event')}: patients who are "
            "likely to have it are called the poor group."
        )
    notes.append(f"{quoted(event)} was taken as the event of {quoted(choice.outcome)}.")
    return event


def _too_many_values(column: Categories, choice: OutcomeChoice, timed: bool) -> InputError:
    found = (
        f"The outcome {quoted(choice.outcome)} has {len(column.levels)} values: {tally(column)}."
    )
    if timed:
        return InputError(
            f"{found} Name the event with {option('event')}, and set {option('others')} to censor, "
            f"to censor all the rest. Or also name the censored value with {option('reference')}, "
            "and set others to event or to drop."
        )
    numbers = f", or set {option('outcome_type')} to continuous" if column.numeric else ""
    return InputError(
        f"{found} Pick the two to compare with {option('event')} and {option('reference')}, or "
        f"compare the event with all the rest by setting {option('others')} to censor"
        f"{'' if choice.time else numbers}."
    )


def find_level(wanted: str, column: Categories, name: str, role: str = "outcome") -> int:
    """The code of the value that the user means, in the column `name`."""
    if wanted in column.levels:
        return column.levels.index(wanted)
    key = level_key(wanted)
    keys = [level_key(level) for level in column.levels]
    if key in keys:
        return keys.index(key)
    # 1 and DECEASED both name 1:DECEASED, and a JSON true names TRUE, Yes or 1.
    alike = [
        index
        for index, level in enumerate(keys)
        if any(key == part.strip() or same_answer(key, part) for part in level.split(":", 1))
    ]
    if (
        len(alike) == 1
        and (len(key) > 1 or key.isdigit())
        and not _is_initial(keys[alike[0]], keys)
    ):
        return alike[0]
    raise InputError(
        f"The {role} {quoted(name)} has no value {quoted(wanted)}. Its values are {tally(column)}."
    )


def _is_initial(level: str, levels: list[str]) -> bool:
    """Whether T or F stands for something else than true or false, as beside B or M."""
    return level in {"t", "f", "y", "n"} and set(levels) not in ({"t", "f"}, {"y", "n"})


def tally(column: Categories, limit: int = 12) -> str:
    pairs = list(zip(column.levels, column.counts, strict=True))
    shown = ", ".join(f"{quoted(level)} ({count})" for level, count in pairs[:limit])
    return shown if len(pairs) <= limit else f"{shown} and {len(pairs) - limit:,} more"
