"""Clinical columns coded as a binary, survival or continuous outcome."""

from dataclasses import replace

import numpy as np

from cams.reading.by_study import read_by_study
from cams.reading.cells import level_key, number
from cams.reading.columns import Categories, column_categories, column_name, column_numbers
from cams.reading.confounders import with_confounders
from cams.reading.dataset import Dataset
from cams.reading.durations import check_not_follow_up, follow_up
from cams.reading.left_out import check_left_out
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.reading.status import Status, read_status
from cams.reading.studies import check_coded_alike, check_time_units, unlike_coding
from cams.wording import counted, listing, quoted
from cams_core.arrays import Bools, Floats
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.outcome_families import OUTCOME_FAMILIES, OutcomeKind

# Fewer different numbers than this are more likely codes, such as a stage, than measurements.
FEWEST_CONTINUOUS_VALUES = 10


def read_outcome(dataset: Dataset, choice: OutcomeChoice) -> tuple[Outcome, OutcomeReading]:
    """The outcome of each sample of `dataset`, and an account of it for the user."""
    if choice.by_study or _coded_apart(dataset, choice):
        return read_by_study(dataset, choice, _read)
    return _read(dataset, choice)


def _coded_apart(dataset: Dataset, choice: OutcomeChoice) -> bool:
    """Whether studies have labels of their own, whose meaning may be plain in each."""
    if dataset.studies is None or choice.event is not None or choice.reference is not None:
        return False
    kind = _kind(dataset, choice, column_categories(dataset, choice.outcome))
    return OUTCOME_FAMILIES[kind].has_events and bool(unlike_coding(dataset, choice.outcome))


def _read(dataset: Dataset, choice: OutcomeChoice) -> tuple[Outcome, OutcomeReading]:
    choice = _as_spelt(dataset, choice)
    column = column_categories(dataset, choice.outcome)
    _check_columns(dataset, choice, column)
    family = OUTCOME_FAMILIES[_kind(dataset, choice, column)]
    check_coded_alike(dataset, choice, family.has_events)
    timed = family.timed or choice.horizon is not None
    notes: list[str] = []
    status = read_status(column, choice, timed, notes) if family.has_events else None
    values = status.indicator(column) if status else column_numbers(dataset, choice.outcome)
    whole = outcome = Outcome(family.name, values)
    if unrecorded := int((column.codes < 0).sum()):
        notes.append(f"Left out of the tests: {counted(unrecorded, 'patient')} without an outcome.")
    lacking = {
        f"have no {quoted(name)}": dataset.clinical[name].isna().to_numpy()
        for name in (*choice.covariates, *choice.strata)
    }
    if choice.time is not None:
        times, first, second = follow_up(dataset, choice, values == 1, notes)
        choice = choice.model_copy(update={"time": first, "censor_time": second})
        _check_conflicts(dataset, choice)
        check_time_units(dataset, choice, times)
        whole, outcome = replace(outcome, time=times), _timed(outcome, times, choice, notes)
        if timed:
            lacking = {f"have no time in {quoted(first)}": np.isnan(times)} | lacking
    if dataset.studies is not None:
        whole = replace(whole, strata=dataset.studies.factorize()[0])
    check_left_out(whole, lacking, _failed(dataset, choice.outcome, status), choice)
    outcome, covariates, strata = with_confounders(outcome, dataset, choice, notes)
    tested = outcome.tested
    _check_variation(outcome.values[tested], choice, notes)
    _check_independence(dataset, tested, choice)
    patients, events = int(tested.sum()), family.event_count(outcome.values[tested])
    return outcome, OutcomeReading(
        column=choice.outcome,
        kind=family.name,
        event=status.events[0] if status else None,
        reference=status.non_events[0] if status else None,
        other_events=status.events[1:] if status else [],
        censored=status.non_events[1:] if status else [],
        time=choice.time,
        censor_time=choice.censor_time,
        horizon=choice.horizon,
        patients=patients,
        events=events,
        non_events=None if events is None else patients - events,
        missing=len(tested) - patients,
        covariates=covariates,
        strata=strata,
        notes=notes,
    )


def _as_spelt(dataset: Dataset, choice: OutcomeChoice) -> OutcomeChoice:
    """The choice with the table's own names, and with the studies among its strata."""
    single = {role: getattr(choice, role) for role in ("outcome", "time", "censor_time")}
    covariates, strata = (
        [column_name(dataset, name) for name in names]
        for names in (choice.covariates, choice.strata)
    )
    if (study := dataset.reading.study_column) is not None:
        covariates, strata = [name for name in covariates if name != study], [study, *strata]
    return choice.model_copy(
        update={
            role: column_name(dataset, name) for role, name in single.items() if name is not None
        }
        | {"covariates": [*dict.fromkeys(covariates)], "strata": [*dict.fromkeys(strata)]}
    )


def _check_conflicts(dataset: Dataset, choice: OutcomeChoice) -> None:
    for name in (
        choice.outcome,
        choice.time,
        choice.censor_time,
        *choice.covariates,
        *choice.strata,
    ):
        if samples := dataset.reading.conflicts.get(name or ""):
            raise InputError(
                f"The clinical table has several rows for {listing(samples)}, and they disagree "
                f"in {quoted(name)}. Keep one row for each, or see {option('id_column')}."
            )


def _check_columns(dataset: Dataset, choice: OutcomeChoice, column: Categories) -> None:
    _check_conflicts(dataset, choice)
    for name in filter(None, (choice.outcome, choice.time, choice.censor_time)):
        if name in dataset.gene_ids:
            raise InputError(
                f"{quoted(name)} is also among the genes, where it would predict itself. Take it "
                f"out of them with {option('ignore_columns')}."
            )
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


def _kind(dataset: Dataset, choice: OutcomeChoice, column: Categories) -> OutcomeKind:
    needs_time = {
        "A horizon": choice.horizon is not None,
        "A time of censoring": choice.censor_time is not None,
        "A survival outcome": choice.outcome_type == "survival",
    }
    if choice.time is None and any(needs_time.values()):
        what = max(needs_time, key=needs_time.__getitem__)
        raise InputError(f"{what} needs follow-up times. Name their column with {option('time')}.")
    if choice.outcome in (choice.time, choice.censor_time):
        raise InputError(
            f"{quoted(choice.outcome)} is both the outcome and the time. The outcome is the "
            "column that says whether the event happened."
        )
    named = [name for name in ("event", "reference", "time") if getattr(choice, name) is not None]
    if choice.outcome_type != "auto":
        if named and not OUTCOME_FAMILIES[choice.outcome_type].has_events:
            raise InputError(f"A {choice.outcome_type} outcome does not take {option(named[0])}.")
        return choice.outcome_type
    if choice.time is not None:
        return "survival" if choice.horizon is None else "binary"
    many = column.numeric and len(column.levels) >= FEWEST_CONTINUOUS_VALUES
    if named or not (many or column.stray_text):
        return "binary"
    check_not_follow_up(dataset, choice.outcome)
    return "continuous"


def _failed(dataset: Dataset, name: str, status: Status | None) -> Floats:
    """The outcome's values for the samples that were dropped as failed measurements."""
    cells = [*filter(None, dataset.failed.get(name, []))]
    if status is None:
        return np.array([*map(number, cells)], float)
    value = {
        level_key(label): label in status.events for label in status.events + status.non_events
    }
    return np.array([value.get(level_key(cell)) for cell in cells], float)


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
