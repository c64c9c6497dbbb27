"""Clinical columns as numbers or as categories."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from cams.reading.cells import as_text, number
from cams.reading.dataset import Dataset
from cams.reading.events import plain_event
from cams.reading.options import option
from cams.wording import quoted, unknown
from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError

MOST_LEVELS = 20
# Words for "we do not know". They are kept as text, but are never a class to compare.
UNKNOWN = {"unknown", "not available", "not reported", "not applicable", "missing", "n.d."}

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


@dataclass(frozen=True)
class Categories:
    """A column as labels, of which those that differ only in case or spacing are one.

    Attributes:
        levels: The labels, in numerical order if all are numbers and otherwise alphabetical.
        codes: Each sample's index into `levels`, or -1 where it has no value.
    """

    levels: list[str]
    codes: Ints

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))

    @property
    def numeric(self) -> bool:
        return all(number(level) is not None for level in self.levels)


def level_key(label: str) -> str:
    """What the spellings of one value share: 'Yes' and 'yes ', or '1' and '1.0'."""
    value = number(label.strip())
    return " ".join(label.casefold().split()) if value is None else str(as_text(value))


def column_name(dataset: Dataset, name: str) -> str:
    """The column that `name` means, whatever its case, or an error that lists the columns."""
    if not dataset.clinical:
        raise InputError(
            f"There is no column {quoted(name)}, because the dataset has no clinical table. "
            "Give a clinical file with it."
        )
    if name in dataset.clinical:
        return name
    alike = [known for known in dataset.clinical if level_key(known) == level_key(name)]
    if len(alike) != 1:
        raise unknown("column", name, "the clinical table", dataset.clinical)
    return alike[0]


def column_text(dataset: Dataset, name: str) -> list[str | None]:
    """A clinical column as it was read."""
    return dataset.clinical[column_name(dataset, name)]


def column_numbers(dataset: Dataset, name: str) -> Floats:
    """A clinical column as float64, NaN where missing. A cell that is no number is an error."""
    values = np.full(len(dataset.sample_ids), np.nan)
    for index, cell in enumerate(column_text(dataset, name)):
        if cell is None or cell.casefold() in UNKNOWN:
            continue
        if (value := number(cell)) is None:
            advice = "Correct or empty it."
            if "," in cell:
                advice = f"Set {option('decimal')} to the file's decimal mark, or correct the cell."
            raise InputError(
                f"The column {quoted(name)} must hold numbers, but sample "
                f"{quoted(dataset.sample_ids[index])} has {quoted(cell)}. {advice}"
            )
        values[index] = value
    return values


def column_categories(dataset: Dataset, name: str) -> Categories:
    """A clinical column as labels, each under its commonest spelling."""
    cells = column_text(dataset, name)
    keys = {cell: level_key(cell) for cell in set(cells) if cell is not None}
    labels: dict[str, str] = {}
    for cell, _ in sorted(Counter(filter(None, cells)).items(), key=lambda n: (-n[1], n[0])):
        if keys[cell] not in UNKNOWN:
            labels.setdefault(keys[cell], cell)
    numeric = all(number(key) is not None for key in labels)
    order = sorted(labels, key=float) if numeric else sorted(labels)
    code = {key: index for index, key in enumerate(order)}
    codes = np.array([code.get(keys[cell], -1) if cell else -1 for cell in cells], dtype=np.intp)
    return Categories([labels[key] for key in order], codes)


def describe_columns(dataset: Dataset) -> list[ColumnSummary]:
    """A summary of each clinical column, from which a user can choose an outcome."""
    return [_summary(name, column_categories(dataset, name)) for name in dataset.clinical]


def _summary(name: str, column: Categories) -> ColumnSummary:
    distinct = len(column.levels)
    few: tuple[ColumnType, ...] = ("empty", "constant", "binary")
    many: ColumnType = "categorical" if distinct <= MOST_LEVELS else "text"
    numeric = distinct > 0 and column.numeric
    listed = zip(column.levels, column.counts, strict=True) if distinct <= MOST_LEVELS else ()
    return ColumnSummary(
        name=name,
        type=few[distinct] if distinct < len(few) else "numeric" if numeric else many,
        missing=int((column.codes < 0).sum()),
        distinct=distinct,
        levels=[Level(value=value, count=int(count)) for value, count in listed],
        event=plain_event(name, column.levels),
        minimum=number(column.levels[0]) if numeric else None,
        maximum=number(column.levels[-1]) if numeric else None,
    )
