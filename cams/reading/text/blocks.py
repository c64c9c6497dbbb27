"""The body of a large table, split into cells by polars a block at a time.

A block with anything unusual in it is split by the csv module, whose rows have line numbers for
the messages. Only a few blocks are in memory beside the matrix.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import polars as pl

from cams.reading import limits
from cams.reading.text.grid import Grid
from cams.reading.text.layout import COMMENT, split_rows
from cams.reading.text.source import TextSource, open_source
from cams_core.arrays import Floats

BLOCK_BYTES = 6 * 2**20
BLOCKS_IN_FLIGHT = 2
LINE_END = "\x01"

Parsed = tuple[Floats, list[list[str]]]


def read_body(source: TextSource, grid: Grid, delimiter: str, fields: int, quotes: bool) -> str:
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
            if grid.height + len(parsed[0]) > grid.room:  # The guess was wrong.
                grid.reserve(_counted_rows(source, grid))
            grid.add_block(*parsed)
            line += len(parsed[0])

    with ThreadPoolExecutor(BLOCKS_IN_FLIGHT) as pool:
        for block in _blocks(source, quotes):
            if not pending:
                grid.reserve(_expected_rows(source, block, grid))
            pending.append((block, pool.submit(_parse, block, grid, delimiter, fields)))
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
        yield block if block.endswith(b"\n") else block + b"\n"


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
    """The block's numbers and labels, if all of its lines are plain rows of `fields` cells."""
    # Polars pays for every column, so the cells go to it as one, with a mark for each line's end.
    text = block.replace(b"\n", f"{delimiter}{LINE_END}{delimiter}".encode())
    lines = (len(text) - len(block)) // 2
    try:
        cells = pl.read_csv(
            text, has_header=False, schema={"cell": pl.String}, separator="\n", eol_char=delimiter
        ).to_series()
    except pl.exceptions.PolarsError:
        return None
    if len(cells) != lines * (fields + 1):
        return None
    *spare, ends = (cells.gather_every(fields + 1, i) for i in range(grid.width, fields + 1))
    if ends.ne_missing(LINE_END).any() or any(column.ne("").any() for column in spare):
        return None
    values, labels, words = grid.parse(cells, fields + 1)
    # Blank lines and comments may have as many cells as a row.
    empty = np.flatnonzero(np.isnan(values[:, :1]).all(axis=1))
    names = (labels[0][row] if labels else "" for row in empty[np.isnan(values[empty]).all(axis=1)])
    filler = any(not name.strip() or name.startswith(COMMENT) for name in names)
    return None if len(words) or filler else (values, labels)
