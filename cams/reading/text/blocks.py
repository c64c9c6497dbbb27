"""The body of a large table, parsed by polars a block at a time.

A block that polars refuses, or might misread, goes to `Grid`, which reads it cell by cell or
says what is wrong with it. Only a few blocks are in memory beside the matrix.
"""

import csv
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from cams.reading import limits
from cams.reading.text.grid import Grid
from cams.reading.text.layout import COMMENT, split_rows
from cams.reading.text.source import TextSource, open_source
from cams_core.arrays import Floats

if TYPE_CHECKING:
    import polars as pl

BLOCK_BYTES = 12 * 2**20
BLOCKS_IN_FLIGHT = 2
# Less than this is parsed cell by cell sooner than polars is imported.
FAST_FROM_BYTES = 3 * 2**20
WIDE = 3000

Parsed = tuple[Floats, list[list[str]], int]


def read_body(source: TextSource, grid: Grid, delimiter: str, fields: int, quotes: bool) -> str:
    """Add the rest of `source` to `grid`, and return the last line.

    Args:
        fields: How many fields a line has, empty ones at its end included.
        quotes: Whether a quoted cell might hold a line break.
    """
    line = source.line_number + 1
    pending: deque[tuple[bytes, Future[Parsed | None] | None]] = deque()
    last = b""

    def settle() -> None:
        nonlocal line
        block, parsing = pending.popleft()
        if parsing is None or (parsed := parsing.result()) is None:
            grid.add_rows(split_rows(block.decode(), delimiter, line, source.name))
            line += block.count(b"\n")
        else:
            if grid.height + parsed[2] > grid.room:  # The guess was wrong.
                grid.reserve(_counted_rows(source, grid))
            grid.add_block(*parsed[:2])
            line += parsed[2]

    with ThreadPoolExecutor(BLOCKS_IN_FLIGHT) as pool:
        large, worthwhile = False, FAST_FROM_BYTES / (50 if "polars" in sys.modules else 1)
        for block in _blocks(source, quotes):
            if not large and grid.numeric and len(block) >= worthwhile:
                large = True
                grid.reserve(_expected_rows(source, block, grid))
            parse = _parse_wide if len(grid.numeric) > WIDE else _parse
            parsing = pool.submit(parse, block, grid, delimiter, fields) if large else None
            pending.append((block, parsing))
            last = block[-200:].strip() or last
            if len(pending) > BLOCKS_IN_FLIGHT:
                settle()
        while pending:
            settle()
    return last.rpartition(b"\n")[2].decode(errors="replace")


def _blocks(source: TextSource, quotes: bool) -> Iterator[bytes]:
    while block := source.block(BLOCK_BYTES):
        if quotes and block.count(b'"') % 2:
            rest = b""
            while rest.count(b'"') % 2 == 0 and len(rest) < 2**16 and (line := source.block(1)):
                rest += line
            block += rest
        yield block


def _expected_rows(source: TextSource, block: bytes, grid: Grid) -> int:
    """A generous guess. A file that may be past a limit is counted first, in little memory."""
    sample = block[: 2**20]
    lines_per_byte = (sample.count(b"\n") + 1) / len(sample)
    rows = int(1.25 * source.estimated_bytes * lines_per_byte) + grid.height
    columns = len(grid.numeric)
    near_a_limit = (
        rows * columns > limits.MAX_CELLS / 2
        or min(rows, columns) > limits.MAX_SAMPLES / 2
        or rows > limits.MAX_GENES / 2
        or source.estimated_bytes > limits.MAX_DECOMPRESSED_BYTES / 2
    )
    return _counted_rows(source, grid) if near_a_limit else rows


def _counted_rows(source: TextSource, grid: Grid) -> int:
    lines = 0
    with open_source(source.path, source.encoding) as again:
        while block := again.block(BLOCK_BYTES):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            limits.check_table_shape(source.name, lines - source.line_number, len(grid.numeric))
    return lines + 1


def _parse(block: bytes, grid: Grid, delimiter: str, fields: int) -> Parsed | None:
    import polars as pl

    schema: dict[str, pl.DataType] = dict.fromkeys(map(str, range(fields)), pl.String())
    schema.update(dict.fromkeys(map(str, grid.numeric), pl.Float32()))
    if (frame := _frame(block, grid, schema, separator=delimiter)) is None:
        return None
    columns, lines = frame.get_columns(), frame.height
    if any(column.null_count() < lines for column in columns[grid.width :]):
        return None
    # Polars fills a short line with nulls, so a line that ends in one has to be counted.
    suspects = columns[grid.width - 1].is_null().arg_true().to_list()
    if suspects and not _have_fields(block, lines, suspects, delimiter, grid.width):
        return None
    labels = [columns[column].fill_null("").to_list() for column in grid.textual]
    values = pl.DataFrame([columns[column] for column in grid.numeric]).to_numpy()
    return (values, labels, lines) if _no_fillers(values, labels) else None


def _parse_wide(block: bytes, grid: Grid, delimiter: str, fields: int) -> Parsed | None:
    """Polars pays for every column, so the numbers of long lines go to it as one column."""
    import polars as pl

    separator, numeric = delimiter.encode(), grid.numeric
    before, after = numeric[0], fields - 1 - numeric[-1]
    if numeric[-1] - before + 1 != len(numeric):
        return None
    middles, rows = [], []
    for line in block.splitlines():
        *first, middle = line.split(separator, before)
        middle, *last = middle.rsplit(separator, after)
        if middle.count(separator) != len(numeric) - 1:
            return None
        ends = separator.join([*first, *last]).decode()
        cells = next(csv.reader([ends], delimiter=delimiter), [])
        if len(cells) != before + after or any(cells[len(grid.textual) :]):
            return None
        middles.append(middle)
        rows.append(cells[: len(grid.textual)])
    text = separator.join([*middles, b""])
    frame = _frame(text, grid, {"value": pl.Float32()}, separator="\n", eol_char=delimiter)
    if frame is None or frame.height != len(rows) * len(numeric):
        return None
    values = frame.to_series().to_numpy().reshape(len(rows), -1)
    labels = list(map(list, zip(*rows, strict=True)))
    return (values, labels, len(rows)) if _no_fillers(values, labels) else None


def _frame(text: bytes, grid: Grid, schema: Any, **dialect: Any) -> "pl.DataFrame | None":
    import polars as pl

    if grid.style.grouped and grid.style.mark == ",":
        return None  # Polars would read 1.234 as just over one.
    marks = frozenset(grid.missing_marks - {"", "NaN", "nan"})
    # Looking for marks costs a tenth of the time, so NA is added only once a block needs it.
    for missing in dict.fromkeys([marks, marks | {"NA"}]):
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                text,
                has_header=False,
                schema=schema,
                null_values=sorted(missing) or None,
                decimal_comma=grid.style.mark == ",",
                **dialect,
            )
            grid.missing_marks.update(missing)
            return frame
    return None


def _no_fillers(values: Floats, labels: list[list[str]]) -> bool:
    """Whether no row is blank or a comment, which only `Grid` knows to skip."""
    names = labels[0] if labels else [""] * len(values)
    odd = [row for row, name in enumerate(names) if not name.strip() or name.startswith(COMMENT)]
    return not np.isnan(values[odd]).all(axis=1).any()


def _have_fields(block: bytes, lines: int, rows: list[int], delimiter: str, width: int) -> bool:
    """Whether the block has a line for each row, and at least `width` fields in each of `rows`."""
    starts = [0]
    while starts[-1] < len(block):
        starts.append(block.find(b"\n", starts[-1]) + 1 or len(block))
    text = np.frombuffer(block, np.uint8)
    return len(starts) - 1 == lines and all(
        np.count_nonzero(text[starts[row] : starts[row + 1]] == ord(delimiter)) >= width - 1
        for row in rows
    )
