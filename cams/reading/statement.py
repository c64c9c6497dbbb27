"""An outcome, as it was read, in one sentence."""

from cams.reading.columns import column_name
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.wording import counted, listing, quoted


def adjustment_words(covariates: list[str], strata: list[str]) -> str:
    parts = [f"adjusted for {listing(covariates, 20)}"] if covariates else []
    parts += [f"within strata of {listing(strata, 20)}"] if strata else []
    return " and ".join(parts) or "unadjusted"


def outcome_statement(dataset: Dataset, choice: OutcomeChoice, reading: OutcomeReading) -> str:
    parts = [
        f"The outcome is {quoted(reading.column)} ({reading.kind}) in "
        f"{counted(reading.patients, 'patient')}"
    ]
    if reading.events is not None:
        until = f" by time {reading.horizon:g}" if reading.horizon else ""
        parts.append(
            f"{reading.events:,} with the event {listing([reading.event, *reading.other_events])}"
            f"{until} and {reading.non_events:,} without"
        )
    if reading.time:
        columns = listing(filter(None, [reading.time, reading.censor_time]))
        untimed = reading.kind == "binary" and not reading.horizon
        parts.append(f"with times from {columns}{' for its curves alone' * untimed}")
    strata = [*filter(None, [dataset.reading.study_column]), *choice.strata]
    names = ([column_name(dataset, name) for name in role] for role in (choice.covariates, strata))
    return ", ".join([*parts, adjustment_words(*names)]) + "."
