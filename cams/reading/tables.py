"""What the format readers hand on: tables as files hold them, before anything is decided."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cams.reading.cells import as_text, float32_text, plain
from cams.reading.dataset import Orientation, Scale
from cams_core.arrays import Floats
from cams_core.errors import InputError

Column = list[str | None]


class NoNumbers(InputError):
    """What was given as the expression has text where it should have numbers."""


@dataclass
class TextTable:
    """A clinical or annotation table, with None for missing values.

    Attributes:
        ids: How rows find their samples: "column" by ids in a column, "order" by position, and
            "either" by ids if it has any.
    """

    source: str
    columns: dict[str, Column]
    ids: str = "column"

    @property
    def height(self) -> int:
        return len(next(iter(self.columns.values()), []))


@dataclass
class NumberTable:
    """An expression table, either way round, and perhaps still with annotation among the numbers.

    Attributes:
        values: Rows by columns, float32 in C order. Later steps overwrite it.
        corner: The heading above the row ids.
        row_labels: Text about each row, by heading; `column_labels` likewise for columns.
        orientation: Given if the format fixes it; `scale` likewise.
        named_rows: False if the row ids are only positions; `named_columns` likewise.
        leading: How many columns of numbers stand to the left of the last column of text.
    """

    source: str
    format: str
    values: Floats
    row_ids: list[str]
    column_ids: list[str]
    corner: str = ""
    row_labels: dict[str, Column] = field(default_factory=dict)
    column_labels: dict[str, Column] = field(default_factory=dict)
    orientation: Orientation | None = None
    scale: Scale | None = None
    named_rows: bool = True
    named_columns: bool = True
    leading: int = 0


def texts(values: Any) -> Column:
    """A column or an index as a text file would hold it."""
    series = pd.Series(values)
    if series.dtype == np.float32:
        return float32_text(series.to_numpy())
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return [None if missing else as_text(value) for value, missing in pairs]


def is_row_counter(name: str, cells: Column) -> bool:
    """Whether a column is only the row numbers that R and pandas write by default."""
    if plain(name) not in ("", "x", "index", "unnamed0", "row", "no"):
        return False
    start = 0 if cells[0] == "0" else 1
    return all(cell == str(row) for row, cell in enumerate(cells, start))
