"""The body of a large table, parsed by polars a block at a time.

A block that polars refuses, or might misread, goes to `Grid`, which reads it cell by cell or
says what is wrong with it. Only a few blocks are in memory beside the matrix.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from cams_core.arrays import Floats
from cams_io import limits
from cams_io.text.grid import Grid
from cams_io.text.layout import split_rows
from cams_io.text.source import Source, open_source

BLOCK_BYTES = 16 * 2**20
BLOCKS_IN_FLIGHT = 2
# Less than this is parsed cell by cell sooner than polars is imported.
FAST_FROM_BYTES = 3 * 2**20

Parsed = tuple[Floats, list[list[str]], int]


def read_body(source: Source, grid: Grid, delimiter: str, fields: int, quotes: bool) -> str:
    """Add the rest of `source` to `grid`, and return the last line.

    Args:
        fields: How many fields a line has, empty ones at its end included.
        quotes: Whether a quoted cell might hold a line break.
    """
    line = source.line_number + 1
    pending: deque[tuple[bytes, Future[Parsed | None]]] = deque()
    last = b""

    def settle() -> None:
        nonlocal line
        block, parsing = pending.popleft()
        if (parsed := parsing.result()) is None:
            grid.add_rows(split_rows(block.decode(), delimiter, line, source.name))
            line += block.count(b"\n")
        else:
            if grid.height + parsed[2] > grid.room:  # The guess was wrong.
                grid.reserve(_counted_rows(source, grid))
            grid.add_block(*parsed[:2])
            line += parsed[2]

    with ThreadPoolExecutor(BLOCKS_IN_FLIGHT) as pool:
        large = False
        for block in _blocks(source, quotes):
            if not large and len(block) >= FAST_FROM_BYTES:
                large = True
                grid.reserve(_expected_rows(source, block, grid))
            marks = sorted(grid.missing_marks | {"NA"})
            parse = _parse if large else lambda *_: None
            pending.append((block, pool.submit(parse, block, grid, delimiter, fields, marks)))
            last = block[-200:].strip() or last
            if len(pending) > BLOCKS_IN_FLIGHT:
                settle()
        while pending:
            settle()
    return last.rpartition(b"\n")[2].decode(errors="replace")


def _blocks(source: Source, quotes: bool) -> Iterator[bytes]:
    while block := source.block(BLOCK_BYTES):
        if quotes and block.count(b'"') % 2:
            rest = b""
            while rest.count(b'"') % 2 == 0 and len(rest) < 2**16 and (line := source.block(1)):
                rest += line
            block += rest
        yield block


def _expected_rows(source: Source, block: bytes, grid: Grid) -> int:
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


def _counted_rows(source: Source, grid: Grid) -> int:
    lines = 0
    with open_source(source.path, source.encoding) as again:
        while block := again.block(BLOCK_BYTES):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            limits.check_table_shape(source.name, lines - source.line_number, len(grid.numeric))
    return lines + 1


def _parse(
    block: bytes, grid: Grid, delimiter: str, fields: int, marks: list[str]
) -> Parsed | None:
    import polars as pl

    schema = pl.Schema(dict.fromkeys(map(str, range(fields)), pl.String()))
    schema.update(dict.fromkeys(map(str, grid.numeric), pl.Float32()))
    if grid.style.grouped and grid.style.mark == ",":
        return None  # Polars would read 1.234 as just over one.
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=delimiter,
            schema=schema,
            null_values=[mark for mark in marks if mark and mark.lower() != "nan"],
            decimal_comma=grid.style.mark == ",",
        )
    except pl.exceptions.PolarsError:
        return None
    columns, lines = frame.get_columns(), frame.height
    if any(column.null_count() < lines for column in columns[grid.width :]):
        return None
    # Polars fills a short line with nulls, so a line that ends in one has to be counted.
    suspects = columns[grid.width - 1].is_null().arg_true().to_list()
    if suspects and not _have_fields(block, lines, suspects, delimiter, grid.width):
        return None
    labels = [columns[column].fill_null("").to_list() for column in grid.textual]
    values = pl.DataFrame([columns[column] for column in grid.numeric]).to_numpy(order="c")
    if labels and any(not cell.strip() or cell[0] in "#!`" for cell in labels[0]):
        empty = frame.select(pl.all_horizontal(pl.nth(range(1, fields)).is_null())).to_series()
        if empty.any():
            return None
    return values, labels, lines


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
