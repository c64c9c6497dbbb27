"""One outcome from studies that each name and code it in their own way."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from cams.reading.columns import column_categories, column_name
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice, OutcomeReading, StudyOutcome
from cams.reading.studies import HOW_BY_STUDY, unlike_coding
from cams.wording import quoted, unknown
from cams_core.errors import InputError
from cams_core.outcome import Outcome

Reader = Callable[[Dataset, OutcomeChoice], tuple[Outcome, OutcomeReading]]


def read_by_study(
    dataset: Dataset, choice: OutcomeChoice, read: Reader
) -> tuple[Outcome, OutcomeReading]:
    """`read` each study alone, write the results into the common columns, and `read` those."""
    if (studies := dataset.studies) is None:
        raise InputError(
            f"There is only one study, so {option('by_study')} has no use. Give several matrices, "
            f"or name the column of studies with {option('study')}."
        )
    names = list(studies.unique())
    given = {_study(name, names): own for name, own in choice.by_study.items()}
    own = {name: given.get(name, StudyOutcome()) for name in names}
    column = column_name(dataset, choice.outcome)
    heirs = [name for name in names if not (own[name].outcome or own[name].codes_itself)]
    if (choice.event or choice.reference) and (fault := unlike_coding(dataset, column, heirs)):
        raise fault

    values, times = np.full((2, len(studies)), np.nan)
    readings, notes = {}, []
    for name in names:
        rows = (studies == name).to_numpy()
        alone = _alone(dataset, rows)
        try:
            outcome, reading = read(alone, _own_choice(alone, choice, own[name]))
        except InputError as error:
            raise InputError(f"In the study {quoted(name)}: {error} {HOW_BY_STUDY}") from None
        values[rows], readings[name] = outcome.values, reading
        if outcome.time is not None:
            times[rows] = outcome.time * (own[name].time_factor or 1)
        notes += [f"{name}: {note}" for note in (_stated(reading, own[name]), *reading.notes)]
    if len({reading.kind for reading in readings.values()}) > 1:
        kinds = ", ".join(f"{one.kind} in {quoted(name)}" for name, one in readings.items())
        raise InputError(f"The studies need one type of outcome, but it is {kinds}.")

    first = min(readings.values(), key=lambda reading: reading.column != column)
    halves = {reading.censor_time for reading in readings.values()}
    clinical = dataset.clinical.drop(columns=[*filter(None, halves)])
    labels = {1: first.event, 0: first.reference}
    clinical[column] = pd.Series(values).map(labels).to_numpy() if first.event else values
    if choice.time:
        clinical[column_name(dataset, choice.time)] = times
    common = {
        "event": first.event,
        "reference": first.reference,
        "censor_time": None,
        "by_study": own,
    }
    outcome, reading = read(replace(dataset, clinical=clinical), choice.model_copy(update=common))
    reading.notes = [*notes, *reading.notes]
    return outcome, reading


def _study(name: str, names: list[str]) -> str:
    if name not in names:
        raise unknown("study name", name, "the dataset", names)
    return name


def _alone(dataset: Dataset, rows: np.ndarray) -> Dataset:
    """One study's clinical table, without the columns that only others have."""
    clinical = dataset.clinical[rows].dropna(axis=1, how="all")
    samples = set(clinical.index)
    conflicts = {
        name: [sample for sample in concerned if sample in samples]
        for name, concerned in dataset.reading.conflicts.items()
    }
    alone = {"study_column": None, "patient_column": None, "conflicts": conflicts}
    return replace(
        dataset,
        sample_ids=list(clinical.index),
        clinical=clinical,
        reading=dataset.reading.model_copy(update=alone),
        failed={},
    )


def _own_choice(alone: Dataset, choice: OutcomeChoice, own: StudyOutcome) -> OutcomeChoice:
    """Codes belong to their column, so another column inherits none."""
    if choice.time is None and (own.time or own.censor_time or own.time_factor):
        raise InputError(f"It has a time, so the others need one too: give {option('time')}.")
    if own.outcome and choice.time and not own.time and _has_both(alone, own.outcome, choice):
        raise InputError(
            f"It has both {quoted(choice.outcome)} and {quoted(own.outcome)}, and "
            f"{quoted(choice.time)} may belong to either. Name its time too."
        )
    inherited = {"outcome", "outcome_type", "allow_informative_missing"}
    inherited |= set() if own.outcome or own.codes_itself else {"event", "reference", "others"}
    inherited |= set() if own.time else {"time", "censor_time"}
    fields = choice.model_dump(include=inherited)
    if choice.horizon is not None:  # It is applied afterwards, in the common unit.
        fields["outcome_type"] = "survival"
    return OutcomeChoice(**fields | own.model_dump(exclude={"time_factor"}, exclude_none=True))


def _has_both(alone: Dataset, own: str, choice: OutcomeChoice) -> bool:
    others = {name.casefold() for name in alone.clinical.columns} - {own.casefold()}
    return choice.outcome.casefold() in others and bool(column_categories(alone, own).levels)


def _stated(reading: OutcomeReading, own: StudyOutcome) -> str:
    parts = [f"The outcome is {quoted(reading.column)}"]
    if reading.event:
        parts.append(f"the event is {quoted(reading.event)} ({reading.events:,} patients)")
    if reading.time:
        factor = f" times {own.time_factor:g}" if own.time_factor else ""
        parts.append(f"the time is {quoted(reading.time)}{factor}")
    return ", ".join(parts) + "."
