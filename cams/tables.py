"""Documents as tables, and the writer of every table that users download or find in a folder."""

import io
from collections.abc import Iterable
from contextlib import nullcontext
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

ROWS_AT_ONCE = 16_384

# A spreadsheet runs a cell that starts like this as a formula, even if the cell is quoted.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as plain Python values, with None for what is missing or infinite."""
    cells = np.where(frame.isna(), np.array(None), frame.to_numpy(object)).tolist()
    finite = ([None if cell in (inf, -inf) else cell for cell in row] for row in cells)
    names = frame.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in finite]


def as_frame(rows: Iterable[BaseModel], model: type[BaseModel]) -> pd.DataFrame:
    """A row for each document. Lists stay lists."""
    return pd.DataFrame([row.model_dump() for row in rows], columns=list(model.model_fields))


def as_table(rows: Iterable[BaseModel], model: type[BaseModel]) -> pd.DataFrame:
    """A row for each document. Lists are joined by `|`."""

    def cell(value: Any) -> Any:
        return "|".join(map(str, value)) if isinstance(value, list) else value

    cells = [[cell(value) for _, value in row] for row in rows]
    return pd.DataFrame(cells, columns=list(model.model_fields))


def write_table(
    frame: pd.DataFrame,
    target: Path | BinaryIO,
    *,
    separator: str | None = None,
    header: bool = True,
) -> None:
    """Write the columns of `frame`, not its index, as UTF-8 text.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers keep every
    digit, booleans are true and false, and missing or infinite values are empty.

    Args:
        separator: A comma for a path that ends in .csv, and otherwise a tab, unless given.
        header: False continues a table that is written in parts.
    """
    if separator is None:
        separator = "," if isinstance(target, Path) and target.suffix == ".csv" else "\t"
    with target.open("wb") if isinstance(target, Path) else nullcontext(target) as stream:
        if header:
            names = _guarded(pa.array([str(name) for name in frame.columns], "string"), separator)
            stream.write((separator.join(names.to_pylist()) + "\n").encode())
        for start in range(0, len(frame), ROWS_AT_ONCE):
            part = frame.iloc[start : start + ROWS_AT_ONCE]
            cells = [_cells(column, separator) for _, column in part.items()]
            lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]
            stream.write(text.as_buffer())
            stream.write(b"\n")


def table_bytes(frame: pd.DataFrame, separator: str = "\t") -> bytes:
    """What `write_table` would write."""
    buffer = io.BytesIO()
    write_table(frame, buffer, separator=separator)
    return buffer.getvalue()


def _cells(column: pd.Series, separator: str) -> pa.Array:
    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # Numbers and text in one column.
        parts = [_cells(column.iloc[[row]], separator) for row in range(len(column))]
        return pa.concat_arrays(parts)
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_finite(values), values, None)
    text = values.cast("string")
    is_number = pa.types.is_floating(values.type) or pa.types.is_integer(values.type)
    return text if is_number else _guarded(text, separator)


def _guarded(text: pa.Array, separator: str) -> pa.Array:
    text = pc.replace_substring_regex(text, FORMULA, r"'\1")
    # A spreadsheet may split at another separator than the file's, and so uncover a formula.
    special = pc.match_substring_regex(text, rf'["\r\n{separator}]|[\t;,]\s*[=+\-@]')
    if not pc.any(special).as_py():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)
