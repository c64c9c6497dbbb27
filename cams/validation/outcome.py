"""A new cohort's outcome, coded so that a validation tests what the search tested.

Names of columns are taken over from the search. Whatever depends on a cohort's codes or units is
taken over only where the new cohort shows that it means the same; otherwise the user is asked.
"""

from dataclasses import dataclass, replace
from typing import Any

from cams.model.portable import SearchedOutcome, SubtypeModel
from cams.model.searched import typical_time
from cams.reading.cells import level_key, number
from cams.reading.columns import column_categories, column_name
from cams.reading.dataset import Dataset
from cams.reading.events import plain_event, same_answer
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.reading.outcome_coding import FEWEST_CONTINUOUS_VALUES, read_outcome
from cams.reading.statement import adjustment_words, outcome_statement
from cams.wording import listing, quoted
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.outcome_families import BY_RISK_SCALE, OUTCOME_FAMILIES

_SAME_UNIT = 2
"""Typical times within this factor are in one unit. The nearest units differ by 4.3."""


@dataclass(frozen=True)
class NewOutcome:
    """The outcome of a validation's patients, and a `statement` of it for the user.

    It was read from `dataset` by `choice`.
    """

    outcome: Outcome
    reading: OutcomeReading
    statement: str
    dataset: Dataset
    choice: OutcomeChoice


def searched_by(model: SubtypeModel) -> SearchedOutcome | None:
    """The outcome that a model's risk was fitted to. Version 1 kept the user's choice alone."""
    if model.searched or model.risk is None:
        return model.searched
    event, reference = model.outcome.event, model.outcome.reference
    return SearchedOutcome(
        kind=BY_RISK_SCALE[model.risk.scale].name,
        event=event,
        reference=reference,
        levels=[event, reference] if event and reference else [],
    )


def find_column(dataset: Dataset, name: str | None) -> str | None:
    """The column of this name, whatever its case, if there is one."""
    try:
        return None if name is None else column_name(dataset, name)
    except InputError:
        return None


def new_outcome(
    dataset: Dataset, given: dict[str, Any], search: OutcomeChoice, searched: SearchedOutcome
) -> NewOutcome:
    """`given` holds those fields of `OutcomeChoice` that the user set."""
    column = column_name(dataset, given.get("outcome", search.outcome))
    kind = given.get("outcome_type", searched.kind)
    chosen = {"outcome": column, "outcome_type": search.outcome_type}
    taken: dict[str, Any] = chosen | _adjustment(dataset, given, search)
    if OUTCOME_FAMILIES[kind].has_events:
        taken |= _follow_up(dataset, given | chosen | {"kind": kind}, search, searched)
        if not given.keys() & {"event", "reference"}:
            taken |= _events(dataset, column, "outcome" in given, search, searched)
    choice = OutcomeChoice(**taken | given)
    if "covariates" not in given:
        dataset = _with_categories(dataset, choice.covariates, searched)
    outcome, reading = read_outcome(dataset, choice)
    if taken.get("event") is not None:
        reading.notes.append(f"{quoted(reading.event)} was taken as the event, as in the search.")
    if reading.kind != kind and not given.keys() & {"time", "horizon"}:
        raise InputError(
            f"The search tested a {kind} outcome, but {quoted(column)} is {reading.kind} here. "
            f"Name a like column with {option('outcome')}, or set {option('outcome_type')}."
        )
    statement = outcome_statement(dataset, choice, reading)
    tested = reading.kind, bool(choice.horizon), len(choice.covariates), bool(choice.strata)
    if tested != (searched.kind, bool(search.horizon), len(search.covariates), bool(search.strata)):
        until = f" up to time {search.horizon:g}" if search.horizon else ""
        statement += (
            f" That is not what the search tested: a {searched.kind} outcome{until}, "
            f"{adjustment_words(search.covariates, search.strata)}."
        )
    return NewOutcome(outcome, reading, statement, dataset, choice)


def _alike(name: str | None, other: str | None) -> bool:
    return name is not None and other is not None and level_key(name) == level_key(other)


def _adjustment(dataset: Dataset, given: dict[str, Any], search: OutcomeChoice) -> dict[str, Any]:
    taken = {role: getattr(search, role) for role in ("covariates", "strata") if role not in given}
    for role, names in taken.items():
        if absent := [name for name in names if not find_column(dataset, name)]:
            raise InputError(
                f"The search had {listing(names, 20)} as {role}, and the new cohort has no column "
                f"{listing(absent, 20)}. Name all of its own with {option(role)}, or give that an "
                "empty list (the word none, in a command) to test without."
            )
    return taken


def _with_categories(dataset: Dataset, names: list[str], searched: SearchedOutcome) -> Dataset:
    """What the search adjusted for as categories stays so, even where it is coded 1, 2, 3."""
    coded = [
        column_name(dataset, name)
        for name in names
        if any(level_key(term).startswith(f"{level_key(name)}=") for term in searched.covariates)
        and len(column_categories(dataset, name).levels) < FEWEST_CONTINUOUS_VALUES
    ]
    return replace(dataset, clinical=dataset.clinical.astype(dict.fromkeys(coded, "category")))


def _follow_up(
    dataset: Dataset, given: dict[str, Any], search: OutcomeChoice, searched: SearchedOutcome
) -> dict[str, Any]:
    """The search's time columns and horizon, where they hold here."""
    horizon = search.horizon if given["kind"] == searched.kind and "horizon" not in given else None
    # Another outcome column may be another endpoint, to which the search's times do not belong.
    same_column = _alike(given["outcome"], search.outcome)
    time = given.get("time") or (find_column(dataset, search.time) if same_column else None)
    if time is None and search.time and (horizon or OUTCOME_FAMILIES[given["kind"]].timed):
        why = "which the new cohort lacks" if same_column else "which went with another outcome"
        raise InputError(
            f"The search took follow-up times from {quoted(search.time)}, {why}. Name the times of "
            f"{quoted(given['outcome'])} with {option('time')}. Its columns are "
            f"{listing(dataset.clinical.columns, 30)}."
        )
    same_time = _alike(time, search.time)
    if horizon:
        then, now = searched.typical_time, typical_time(dataset, str(time))
        if not (same_time and then and now and 1 / _SAME_UNIT <= now / then <= _SAME_UNIT):
            scales = f" (a typical time was {then:g}, and is {now:g})" if then and now else ""
            raise InputError(
                f"The search cut follow-up at {horizon:g} in {quoted(search.time)}, and "
                f"{quoted(time)} here may be in another unit{scales}. Give that time in this "
                f"cohort's unit with {option('horizon')}."
            )
    return {
        "time": time,
        "horizon": horizon,
        "censor_time": search.censor_time if same_time else None,
    }


def _events(
    dataset: Dataset, column: str, named: bool, search: OutcomeChoice, searched: SearchedOutcome
) -> dict[str, Any]:
    """The search's coding if it holds here; nothing if the event is plain in both cohorts."""
    levels, event = column_categories(dataset, column).levels, searched.event
    keys, known = set(map(level_key, levels)), set(map(level_key, searched.levels))
    plain = plain_event(column, levels)
    if len(levels) < 2 or (event is None and plain is not None):
        return {}
    if event is not None:
        fits = level_key(event) in keys and (keys <= known if known else len(keys) == 2)
        # 0 and 1 answer the column's name, but 1 and 2 may stand either way round.
        telling = number(event) is None or (keys == {"0", "1"} and plain in (None, event))
        if _alike(column, search.outcome) and fits and telling:
            return {"event": event, "reference": search.reference, "others": search.others}
        was_plain = plain_event(search.outcome, [event, searched.reference or "0"]) == event
        # Two different words, such as "relapse" and "dead", may be two different endpoints.
        coded = any(same_answer(label, "1") for label in (plain or "", event))
        if plain and was_plain and (named or coded or _alike(plain, event)):
            return {}
    message = f"Which value of {quoted(column)} is the event here: {listing(levels, 12)}? "
    if event is not None:
        message += f"In the search it was {quoted(event)}, but codes differ between cohorts. "
    if len(levels) >= FEWEST_CONTINUOUS_VALUES:
        message += f"If they are measurements, set {option('outcome_type')} to continuous. "
    raise InputError(f"{message}Name the event with {option('event')}.")
