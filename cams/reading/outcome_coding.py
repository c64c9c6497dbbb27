"""Clinical columns coded as a binary, survival or continuous outcome."""

from dataclasses import replace

import numpy as np

from cams.reading.cells import level_key
from cams.reading.columns import Categories, column_categories, column_name, column_numbers
from cams.reading.confounders import with_confounders
from cams.reading.dataset import Dataset
from cams.reading.events import plain_event, same_answer
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.wording import counted, listing, quoted
from cams_core.arrays import Bools, Floats
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.outcome_families import OUTCOME_FAMILIES, OutcomeKind

# Fewer different numbers than this are more likely codes, such as a stage, than measurements.
FEWEST_CONTINUOUS_VALUES = 10


def read_outcome(dataset: Dataset, choice: OutcomeChoice) -> tuple[Outcome, OutcomeReading]:
    """The outcome of each sample of `dataset`, and an account of it for the user."""
    choice = choice.model_copy(
        update={
            "outcome": column_name(dataset, choice.outcome),
            "time": None if choice.time is None else column_name(dataset, choice.time),
            "covariates": [column_name(dataset, name) for name in choice.covariates],
            "strata": [column_name(dataset, name) for name in choice.strata],
        }
    )
    column = column_categories(dataset, choice.outcome)
    _check_columns(dataset, choice)
    if len(column.levels) < 2:
        found = f"only one value, {quoted(column.levels[0])}," if column.levels else "no value"
        raise InputError(
            f"The outcome {quoted(choice.outcome)} has {found} among the "
            f"{counted(len(column.codes), 'sample')}. There must be two classes to compare."
            + "".join(
                f" {counted(dropped.count, 'sample')} had been dropped: {dropped.reason}."
                for dropped in dataset.reading.dropped
                if dropped.what == "sample"
            )
        )
    kind = _kind(choice, column)
    notes: list[str] = []
    event = reference = None
    if OUTCOME_FAMILIES[kind].has_events:
        values, event, reference = _indicator(column, choice, notes)
    else:
        values = column_numbers(dataset, choice.outcome)
    outcome = Outcome(kind, values)
    if unrecorded := int((column.codes < 0).sum()):
        notes.append(f"Left out of the tests: {counted(unrecorded, 'patient')} without an outcome.")
    if choice.time is not None:
        outcome = _timed(outcome, _times(dataset, choice.time), choice, notes)
    outcome, covariates, strata = with_confounders(outcome, dataset, choice, notes)
    tested = outcome.tested
    _check_variation(outcome.values[tested], choice, notes)
    _check_independence(dataset, tested, choice)
    patients = int(tested.sum())
    events = outcome.family.event_count(outcome.values[tested])
    return outcome, OutcomeReading(
        column=choice.outcome,
        kind=kind,
        event=event,
        reference=reference,
        time=choice.time,
        horizon=choice.horizon,
        patients=patients,
        events=events,
        non_events=None if events is None else patients - events,
        missing=len(tested) - patients,
        covariates=covariates,
        strata=strata,
        notes=notes,
    )


def _check_columns(dataset: Dataset, choice: OutcomeChoice) -> None:
    for name in filter(None, (choice.outcome, choice.time, *choice.covariates, *choice.strata)):
        if samples := dataset.reading.conflicts.get(name):
            raise InputError(
                f"The clinical table has several rows for {listing(samples)}, and they disagree "
                f"in {quoted(name)}. Keep one row for each, or see {option('id_column')}."
            )
    for name in filter(None, (choice.outcome, choice.time)):
        if name in dataset.gene_ids:
            raise InputError(
                f"{quoted(name)} is also among the genes, where it would predict itself. Take it "
                f"out of them with {option('ignore_columns')}."
            )


def _kind(choice: OutcomeChoice, column: Categories) -> OutcomeKind:
    if choice.time is None and (choice.outcome_type == "survival" or choice.horizon is not None):
        what = "A horizon" if choice.horizon is not None else "A survival outcome"
        raise InputError(f"{what} needs follow-up times. Name their column with {option('time')}.")
    if choice.time == choice.outcome:
        raise InputError(
            f"{quoted(choice.outcome)} is both the outcome and the time. The outcome is the "
            "column that says whether the event happened."
        )
    named = [name for name in ("event", "reference", "time") if getattr(choice, name) is not None]
    if choice.outcome_type == "continuous" and named:
        raise InputError(f"A continuous outcome does not take {option(named[0])}.")
    if choice.outcome_type != "auto":
        return choice.outcome_type
    if choice.time is not None:
        return "survival" if choice.horizon is None else "binary"
    measured = column.numeric and len(column.levels) >= FEWEST_CONTINUOUS_VALUES
    return "continuous" if measured and not named else "binary"


def _indicator(
    column: Categories, choice: OutcomeChoice, notes: list[str]
) -> tuple[Floats, str, str]:
    """1 for the event, 0 for the reference and NaN for the rest, and those two labels."""
    levels = column.levels
    event = None if choice.event is None else _level(choice.event, column, choice)
    reference = None if choice.reference is None else _level(choice.reference, column, choice)
    if len(levels) > 2 and (event is None or reference is None):
        numbers = f", or set {option('outcome_type')} to continuous" if column.numeric else ""
        raise InputError(
            f"The outcome {quoted(choice.outcome)} has {len(levels)} values: {_tally(column)}. "
            f"Pick the two to compare with {option('event')} and {option('reference')}"
            f"{'' if choice.time else numbers}."
        )
    if event is None and reference is not None:
        event = 1 - reference
    if event is None:
        inferred = plain_event(choice.outcome, levels)
        if inferred is None:
            raise InputError(
                f"It is not plain which value of {quoted(choice.outcome)} is the event: "
                f"{_tally(column)}. Name it with {option('event')}."
            )
        event = levels.index(inferred)
        notes.append(f"{quoted(inferred)} was taken as the event of {quoted(choice.outcome)}.")
    if reference is None:
        reference = 1 - event
    if event == reference:
        raise InputError(f"The event and the reference are both {quoted(levels[event])}.")
    values = np.select([column.codes == event, column.codes == reference], [1.0, 0.0], np.nan)
    if others := int(((column.codes >= 0) & np.isnan(values)).sum()):
        notes.append(f"Left out of the tests: {counted(others, 'patient')} with another value.")
    return values, levels[event], levels[reference]


def _level(wanted: str, column: Categories, choice: OutcomeChoice) -> int:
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
        f"The outcome {quoted(choice.outcome)} has no value {quoted(wanted)}. "
        f"Its values are {_tally(column)}."
    )


def _is_initial(level: str, levels: list[str]) -> bool:
    """Whether T or F stands for something else than true or false, as beside B or M."""
    return level in {"t", "f", "y", "n"} and set(levels) not in ({"t", "f"}, {"y", "n"})


def _tally(column: Categories, limit: int = 12) -> str:
    pairs = list(zip(column.levels, column.counts, strict=True))
    shown = ", ".join(f"{quoted(level)} ({count})" for level, count in pairs[:limit])
    return shown if len(pairs) <= limit else f"{shown} and {len(pairs) - limit:,} more"


def _times(dataset: Dataset, name: str) -> Floats:
    """Follow-up times. Zero is a time like any other: the patient is at risk at the start."""
    times = column_numbers(dataset, name)
    if len(negative := np.flatnonzero(times < 0)):
        raise InputError(
            f"The time {quoted(name)} is negative for {counted(len(negative), 'sample')}: "
            f"{listing(dataset.sample_ids[index] for index in negative)} (the first is "
            f"{times[negative[0]]:g}). Correct them, or empty them to leave the patients out."
        )
    if not (times > 0).any():
        raise InputError(f"The time {quoted(name)} is zero or missing for every sample.")
    return times


def _timed(outcome: Outcome, times: Floats, choice: OutcomeChoice, notes: list[str]) -> Outcome:
    values, horizon = outcome.values, choice.horizon
    recorded = np.isfinite(values)
    needed = outcome.family.timed or horizon is not None
    if untimed := int((recorded & np.isnan(times)).sum()):
        where = "the tests" if needed else "the survival curves"
        notes.append(f"Left out of {where}: {counted(untimed, 'patient')} without a time.")
    if at_zero := int((recorded & (times == 0)).sum()):
        notes.append(f"Kept: {counted(at_zero, 'patient')} with a time of zero.")
    if needed:
        values = np.where(np.isnan(times), np.nan, values)
    if horizon is not None:
        values = np.where(recorded & (times > horizon), 0.0, values)
        if outcome.family.timed:
            notes.append(f"Follow-up is censored at time {horizon:g}.")
        else:
            early = (values == 0) & (times < horizon)
            values[early] = np.nan
            notes.append(
                f"The outcome is the event by time {horizon:g}. Left out of the tests: "
                f"{counted(int(early.sum()), 'patient')} censored before then."
            )
        # A later event now counts as none, so its curve must end at the horizon too.
        times = np.minimum(times, horizon)
    return replace(outcome, values=values, time=times)


def _check_variation(values: Floats, choice: OutcomeChoice, notes: list[str]) -> None:
    if len(np.unique(values)) < 2:
        raise InputError(
            f"The outcome {quoted(choice.outcome)} has fewer than two classes among the "
            f"{counted(len(values), 'patient')} left to test. {' '.join(notes)}".strip()
        )


def _check_independence(dataset: Dataset, tested: Bools, choice: OutcomeChoice) -> None:
    """Refuse samples of one patient, unless outcomes are permuted within the patient."""
    name = dataset.reading.patient_column
    if name is None or name in choice.strata:
        return
    patients = dataset.clinical[name][tested].dropna()
    if len(set(patients)) < len(patients):
        raise InputError(
            f"By the column {quoted(name)}, {len(patients):,} samples come from "
            f"{counted(len(set(patients)), 'patient')}, and no patient may count twice. Read the "
            f"data with {option('keep_samples')} set to one_per_patient, or, to compare samples "
            f"within each patient, give {quoted(name)} as {option('strata')}."
        )
