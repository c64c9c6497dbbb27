"""Clinical columns as numbers or as categories."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from cams.reading.cells import as_text, level_key, number
from cams.reading.column_types import MOST_LEVELS
from cams.reading.dataset import Dataset
from cams.reading.events import plain_event
from cams.reading.headings import names_labels, names_quantity
from cams.reading.options import option
from cams.wording import quoted, unknown
from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError

_DRESSED_NUMBER = re.compile(r"\W{0,3}\d[\d.,]*\D{0,12}")

ColumnType = Literal["empty", "constant", "binary", "numeric", "categorical", "text"]


class Level(BaseModel):
    """One value of a clinical column."""

    value: str = Field(description="Its commonest spelling.")
    count: int = Field(description="Samples that have it.")


class ColumnSummary(BaseModel):
    """What one clinical column holds, over the samples of the dataset."""

    name: str = Field(description="The column's name.")
    type: ColumnType = Field(
        description="binary has two values, numeric more than two numbers, categorical up to "
        f"{MOST_LEVELS} labels, and text more."
    )
    missing: int = Field(description="Samples without a value.")
    distinct: int = Field(description="Different values.")
    levels: list[Level] = Field(description=f"The values, if there are at most {MOST_LEVELS}.")
    event: str | None = Field(description="The value that is the event, where that is plain.")
    minimum: float | None = Field(description="The least value of a column of numbers.")
    maximum: float | None = Field(description="The greatest value of a column of numbers.")
    not_numbers: dict[str, str] = Field(
        {}, description="By sample, the first cells of a numeric column that are no numbers."
    )


@dataclass(frozen=True)
class Categories:
    """A column as labels.

    Attributes:
        levels: The labels that occur, in numerical order if they are numbers.
        codes: (samples,) Each sample's index into `levels`, or -1 where it has no value.
        numeric: Whether the labels are numbers, and were not declared to be categories.
    """

    levels: list[str]
    codes: Ints
    numeric: bool

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))

    @property
    def stray_text(self) -> list[int]:
        """The samples that have text in what is otherwise a column of measurements.

        Ages with one "90+" among them, or each with "years" after it, are a slip to report, and
        not sixty categories.
        """
        text = np.array([number(level) is None for level in self.levels], bool)
        numbers, half = int((~text).sum()), max(3, self.counts.sum() / 2)
        few_slips = numbers > min(MOST_LEVELS / 2, half) and numbers >= 4 * text.sum()
        dressed = sum(bool(_DRESSED_NUMBER.fullmatch(level)) for level in self.levels)
        if not few_slips and dressed <= min(MOST_LEVELS, max(half, MOST_LEVELS / 2)):
            return []
        return np.flatnonzero(np.append(text, False)[self.codes]).tolist()


def column_name(dataset: Dataset, name: str) -> str:
    """The column that `name` means, whatever its case, or an error that lists the columns."""
    names = list(dataset.clinical.columns)
    if not names:
        raise InputError(
            f"There is no column {quoted(name)}, because the dataset has no clinical table. "
            "Give a clinical file with it."
        )
    alike = [name] if name in names else [n for n in names if level_key(n) == level_key(name)]
    if len(alike) != 1:
        raise unknown("column", name, "the clinical table", names)
    return alike[0]


def column_categories(dataset: Dataset, name: str) -> Categories:
    column = dataset.clinical[column_name(dataset, name)]
    codes, values = pd.factorize(column, sort=True)
    levels = [str(as_text(value)) for value in values.tolist()]
    numeric = column.dtype.kind in "iuf" and bool(np.isfinite(values).all())
    numeric = numeric or (column.dtype != "category" and None not in map(number, levels))
    if numeric and column.dtype.kind == "O":  # Text sorts 10 before 9.
        order = np.argsort([number(level) or 0 for level in levels])
        levels, codes = [levels[i] for i in order], np.append(np.argsort(order), -1)[codes]
    return Categories(levels, codes, numeric)


def column_numbers(dataset: Dataset, name: str) -> Floats:
    """(samples,) A column as float64, NaN where missing. A cell that is no number is an error."""
    column = column_categories(dataset, name)
    values = np.array([*map(number, column.levels), None], float)[column.codes]
    for sample in np.flatnonzero(np.isnan(values) & (column.codes >= 0)):
        cell, advice = column.levels[column.codes[sample]], "Correct or empty it."
        if "," in cell:
            advice = f"Set {option('decimal')} to the file's decimal mark, or correct the cell."
        raise InputError(
            f"The column {quoted(name)} must hold numbers, but sample "
            f"{quoted(dataset.sample_ids[sample])} has {quoted(cell)}. {advice}"
        )
    return values


def is_measurement(dataset: Dataset, name: str) -> bool:
    """Whether a covariate enters as a slope. Numbers that are codes, as a batch's, do not.

    Indicators can fit whatever a slope can, so a few whole numbers are codes unless the name says
    that they are measured or ordered. Two values are the same either way.
    """
    column = column_categories(dataset, name)
    distinct, samples = len(column.levels), column.counts.sum()
    if not column.numeric or distinct <= 2:
        return column.numeric or bool(stray_cells(dataset, name))
    values = np.array([number(level) for level in column.levels], float)
    whole = (values % 1 == 0).all()
    if names_labels(name):
        return not (whole or 2 * distinct <= samples)
    few = distinct <= (MOST_LEVELS if np.ptp(values) == distinct - 1 else MOST_LEVELS / 2)
    return names_quantity(name) or not (whole and few and 2 * distinct <= samples)


def stray_cells(dataset: Dataset, name: str) -> dict[str, str]:
    """By sample, the text in a column of measurements."""
    column = column_categories(dataset, name)
    samples = [] if names_labels(name) else column.stray_text
    return {dataset.sample_ids[sample]: column.levels[column.codes[sample]] for sample in samples}


def describe_columns(dataset: Dataset) -> list[ColumnSummary]:
    """A summary of each clinical column, from which a user can choose an outcome."""
    return [_summary(dataset, name) for name in dataset.clinical.columns]


def _summary(dataset: Dataset, name: str) -> ColumnSummary:
    column, stray = column_categories(dataset, name), stray_cells(dataset, name)
    distinct = len(column.levels)
    few: tuple[ColumnType, ...] = ("empty", "constant", "binary")
    many: ColumnType = "categorical" if distinct <= MOST_LEVELS else "text"
    parsed = map(number, column.levels) if column.numeric or stray else ()
    numbers = [value for value in parsed if value is not None]
    listed = zip(column.levels, column.counts, strict=True) if distinct <= MOST_LEVELS else ()
    return ColumnSummary(
        name=name,
        type=few[distinct] if distinct < len(few) else "numeric" if numbers else many,
        missing=int((column.codes < 0).sum()),
        distinct=distinct,
        levels=[Level(value=value, count=int(count)) for value, count in listed],
        event=plain_event(name, column.levels),
        minimum=min(numbers, default=None),
        maximum=max(numbers, default=None),
        not_numbers=dict(list(stray.items())[:MOST_LEVELS]),
    )
