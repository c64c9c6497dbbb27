"""What a model remembers of how the search's outcome was coded."""

import numpy as np

from cams.model.portable import SearchedOutcome
from cams.reading.columns import column_categories, column_numbers
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeReading


def typical_time(dataset: Dataset, column: str) -> float | None:
    times = column_numbers(dataset, column)
    return float(f"{np.median(times[times > 0]):.2g}") if (times > 0).any() else None


def searched_outcome(dataset: Dataset, reading: OutcomeReading) -> SearchedOutcome:
    needs_unit = reading.time and reading.horizon
    return SearchedOutcome(
        **reading.model_dump(include={"kind", "event", "reference", "covariates"}),
        levels=column_categories(dataset, reading.column).levels if reading.event else [],
        typical_time=typical_time(dataset, str(reading.time)) if needs_unit else None,
    )
