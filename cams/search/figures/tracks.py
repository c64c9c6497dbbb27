"""Clinical columns as strips of colour above a matrix of patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cams.reading.columns import column_categories
from cams.report.charts import Chart
from cams.report.palette import CATEGORIES, PALE, PURPLES, VERMILION, WHITE, rgb, shades
from cams.report.raster import category_key, ramp_key
from cams.report.text import label
from cams.search.tables import SearchTables
from cams_core.arrays import Floats, Ints


@dataclass(frozen=True)
class Track:
    """One value and one colour for each patient; white where the value is missing."""

    name: str
    values: np.ndarray
    colours: np.ndarray
    key: Chart


def _categories(name: str, levels: Sequence[str], codes: Ints, colours: Sequence[str]) -> Track:
    colours = colours[: len(levels)]
    names = [label(level, 22) for level in levels]
    if len(set(names)) < len(names):
        names = [f"{number}. {text}" for number, text in enumerate(names, 1)]
    key = category_key(label(name), dict(zip(names, colours, strict=True)))
    return Track(name, np.array([*levels, None], object)[codes], rgb([*colours, WHITE])[codes], key)


def _numbers(name: str, values: Floats) -> Track:
    ends = float(np.nanmin(values)), float(np.nanmax(values))
    return Track(
        name, values, shades(values, PURPLES, *ends), ramp_key(label(name), PURPLES, *ends)
    )


def outcome_track(result: SearchTables) -> Track:
    reading, values = result.summary.outcome, result.cohort.outcome.values
    if not result.cohort.outcome.family.has_events:
        return _numbers(reading.column, values)
    levels = [reading.event or "event", reading.reference or "other"]
    if reading.horizon:
        levels = [f"{levels[0]} by {reading.horizon:g}", f"not by {reading.horizon:g}"]
    codes = np.select([values == 1, values == 0], [0, 1], -1)
    return _categories(reading.column, levels, codes, [VERMILION, PALE])


def clinical_track(result: SearchTables, name: str) -> Track | None:
    """None for a column that colours cannot show: a constant, or many different labels."""
    column = column_categories(result.dataset, name)
    if len(column.levels) < 2:
        return None
    if column.numeric and len(column.levels) > 4:
        numbers: Any = [*map(float, column.levels), np.nan]
        return _numbers(name, np.array(numbers)[column.codes])
    if len(column.levels) > len(CATEGORIES):
        return None
    return _categories(name, column.levels, column.codes, CATEGORIES)
