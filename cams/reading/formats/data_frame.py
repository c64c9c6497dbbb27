"""Data frames, in memory or in Parquet files."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.cells import distinct, plain, tidy
from cams.reading.column_types import with_types
from cams.reading.formats.delimited import text_column
from cams.reading.formats.row_ids import labelled_table
from cams.reading.options import ReadOptions
from cams.reading.tables import Column, NumberTable, TextTable, texts
from cams.reading.text.grid import TEXT_COLUMNS, numbers_and_words
from cams.wording import quoted
from cams_core.errors import InputError

CELLS_AT_ONCE = 2**22


def read_parquet(path: Path, most_cells: int) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            shape = file.metadata
            limits.check_table_shape(path.name, shape.num_rows, shape.num_columns - 1)
            if shape.num_rows * (shape.num_columns - 1) > most_cells:
                raise limits.too_large(path.name, most_cells, "cells")
            frame: pd.DataFrame = file.read().to_pandas(self_destruct=True)
            return frame
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is a damaged or incomplete Parquet file: {error}") from None


def is_positional(index: pd.Index) -> bool:
    """Whether an index is the 0, 1, 2 that pandas gives in the absence of ids."""
    return (
        index.name is None and index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))
    )


def _headings(columns: pd.Index) -> list[str]:
    return [tidy(name or "") for name in texts(columns.get_level_values(0))]


def _index_columns(index: pd.Index) -> list[tuple[str, Column]]:
    levels = [] if is_positional(index) else map(index.get_level_values, range(index.nlevels))
    return [(str(level.name or ""), texts(level)) for level in levels]


def frame_numbers(
    frame: pd.DataFrame, source: str, options: ReadOptions, account: Account
) -> NumberTable:
    limits.check_table_shape(source, *frame.shape)
    stated = {options.gene_column, options.symbol_column, *options.ignore_columns}
    names, text = _headings(frame.columns), _index_columns(frame.index)
    numeric, respelled, leading = [], {}, 0
    for column, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True)):
        if name not in stated and plain(name) not in TEXT_COLUMNS:
            if dtype.kind not in "fiu":
                respelled[column] = _spelled_numbers(frame, column, source)
            if respelled.get(column, True) is not None:
                numeric.append(column)
                continue
        text.append((name, texts(frame.iloc[:, column])))
        leading = len(numeric)
    # A frame keeps its columns whole, and in a wide one they are likely to be the genes.
    order: Literal["C", "F"] = "F" if len(numeric) > len(frame) else "C"
    values = np.empty((len(frame), len(numeric)), np.float32, order)
    step = max(1, CELLS_AT_ONCE // max(len(frame), 1))
    with np.errstate(over="ignore"):
        for start in range(0, len(numeric), step):
            columns = numeric[start : start + step]
            part = frame.iloc[:, columns]
            for place, column in enumerate(columns):
                if column in respelled:
                    part.isetitem(place, respelled[column])
            values[:, start : start + step] = part.to_numpy(np.float32, na_value=np.nan)
    headings = distinct(name for name, _ in text)
    labels = {key: [c or "" for c in cells] for key, (_, cells) in zip(headings, text, strict=True)}
    if not labels and values.size:
        positions = [str(row) for row in range(len(frame))]
        table = NumberTable(source, "", values, positions, names, named_rows=False)
    else:
        table = labelled_table(
            source, values, [names[i] for i in numeric], labels, options, account
        )
    table.format, table.leading = "data frame", leading
    table.named_columns = not is_positional(frame.columns)
    return table


def _spelled_numbers(frame: pd.DataFrame, column: int, source: str) -> Any:
    """A column of objects as numbers, or None if most of it is text."""
    cells = texts(frame.iloc[:, column])
    values, words = numbers_and_words(cells)
    if len(words) > (~np.isnan(values)).sum():
        return None
    if words:
        row = words[0]
        raise InputError(
            f"{quoted(cells[row])} is not a number, in row {quoted(frame.index[row])}, column "
            f"{quoted(frame.columns[column])} of {source}. Correct it, or make it NaN."
        )
    return values


def frame_text(frame: pd.DataFrame, source: str) -> TextTable:
    names = _headings(frame.columns)
    columns = _index_columns(frame.index)
    columns += [(name, texts(frame.iloc[:, column])) for column, name in enumerate(names)]
    keys = distinct(name for name, _ in columns)
    table = {key: text_column(cells) for key, (_, cells) in zip(keys, columns, strict=True)}
    for key, (_, column) in zip(keys[len(keys) - len(names) :], frame.items(), strict=True):
        table[key] = with_types(table[key], column)
    return TextTable(source, table)
