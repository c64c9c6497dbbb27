"""The rows of a page's table: those that it shows, and all of them as its download."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel

from cams.tables import records, table_bytes

Rows = pd.DataFrame | Sequence[BaseModel | Mapping[str, Any]]


def first_rows(rows: Rows, most: int) -> Sequence[Any]:
    return records(rows[:most]) if isinstance(rows, pd.DataFrame) else rows[:most]


def as_tsv(rows: Rows) -> str:
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(map(dict, map(_cells, rows)))
    return table_bytes(frame).decode()


def _cells(row: BaseModel | Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A document inside a row gives a column for each of its fields."""
    for name, value in dict(row).items():
        if isinstance(value, BaseModel | Mapping):
            yield from _cells(value, f"{prefix}{name}_")
        else:
            yield prefix + name, "|".join(map(str, value)) if isinstance(value, list) else value
