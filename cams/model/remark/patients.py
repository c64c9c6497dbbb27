"""Who was analysed: the flow of patients, and their characteristics."""

import numpy as np

from cams.model.remark.documents import Characteristic, FlowStep
from cams.reading.columns import column_categories, column_numbers, is_measurement
from cams.reading.dataset import Dataset
from cams_core.arrays import Bools, Floats, Ints

_MOST_COLUMNS, _MOST_LEVELS = 30, 10


def flow(dataset: Dataset, steps: dict[str, Bools], events: int | None) -> list[FlowStep]:
    """Each of `steps`, shape (samples,), narrows the one before. Idle steps are left out."""
    reading, left = dataset.reading, np.ones(len(dataset.sample_ids), bool)
    counts = {"Samples in the expression data": reading.samples_in_file or reading.samples}
    if reading.samples not in counts.values():
        counts["Kept when the data were read"] = reading.samples
    for step, kept in steps.items():
        if (left & ~kept).any():
            counts[step] = int((left := left & kept).sum())
    counts["Analysed"] = int(left.sum())
    if events is not None:
        counts["With the event"] = events
    return [FlowStep(step=step, patients=count) for step, count in counts.items()]


def characteristics(
    dataset: Dataset, patients: Ints, poor: Bools, first: list[str], skipped: list[str | None]
) -> list[Characteristic]:
    """The columns in `first`, and then others that are measurements or have few levels."""
    groups = {"all": patients, "good": patients[~poor], "poor": patients[poor]}
    cells = {name: f"{len(group):,}" for name, group in groups.items()}
    tables = [[Characteristic(variable="Patients", level="", **cells)]]
    for name in dict.fromkeys([*first, *dataset.clinical]):
        if name not in first and len(tables) > _MOST_COLUMNS:
            break
        column, rows = column_categories(dataset, name), {}
        present = np.unique(column.codes[patients])
        if name in skipped or present[-1] < 0:
            continue
        if column.numeric and len(column.levels) > 5 and is_measurement(dataset, name):
            numbers = column_numbers(dataset, name)
            rows["median (quartiles)"] = [_quartiles(numbers[group]) for group in groups.values()]
            present = present[present < 0]
        elif name not in first and len(present) > _MOST_LEVELS:
            continue
        for code in np.roll(present, -int((present < 0).sum())):
            level = "(missing)" if code < 0 else column.levels[code]
            rows[level] = [_share(column.codes[group] == code) for group in groups.values()]
        tables.append(
            [
                Characteristic(variable=name, level=level, **dict(zip(groups, row, strict=True)))
                for level, row in rows.items()
            ]
        )
    return [row for table in tables for row in table]


def _quartiles(values: Floats) -> str:
    if not np.isfinite(values).any():
        return ""
    quartiles = np.nanquantile(values, [0.5, 0.25, 0.75])
    texts = [f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}" for value in quartiles]
    return "{} ({} to {})".format(*texts)


def _share(counted: Bools) -> str:
    return f"{counted.sum():,} ({counted.mean():.0%})" if len(counted) else ""
