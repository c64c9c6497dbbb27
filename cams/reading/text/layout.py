"""The delimiter of a table, and which of its first rows is the header."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.cells import plain, tidy
from cams.reading.text.numbers import looks_numeric, values_among
from cams.reading.text.source import TextSource
from cams.reading.vocabulary import IDS
from cams.wording import counted, quoted
from cams_core.errors import InputError

HEAD_ROWS = 60
HEAD_CHARACTERS = 2**17
COMMENT = ("#", "!", "```")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class TextLayout:
    """The column names, or None for a table without a header, and the index of its first row."""

    names: list[str] | None
    start: int


def split_rows(text: str, delimiter: str, first_line: int, source: str) -> Iterator[Row]:
    """The rows of some text, each with the number of the line on which it starts."""
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    before = 0
    try:
        for cells in reader:
            if reader.line_num > before + 1 and any(
                "\n" in cell and cell.count(delimiter) >= max(len(cells), 3) for cell in cells
            ):
                raise csv.Error
            yield Row(first_line + before, cells)
            before = reader.line_num
    except csv.Error:
        raise InputError(
            f'Line {first_line + before:,} of {source} opens a quote (") that is not closed, or '
            f"has a cell of more than {csv.field_size_limit():,} characters."
        ) from None


def read_head(source: TextSource) -> tuple[list[Row], str]:
    """The first rows of a table, and its delimiter."""
    first_line = source.line_number + 1
    lines, table_lines, size, quotes = [], [], 0, 0
    for line in source:
        lines.append(line)
        size += len(line)
        if line.strip(" \t,;") and not line.startswith(COMMENT):
            table_lines.append(line)
            quotes += line.count('"')
        enough = len(table_lines) >= HEAD_ROWS or (size > HEAD_CHARACTERS and len(table_lines) > 7)
        if enough and (quotes % 2 == 0 or len(table_lines) > 2 * HEAD_ROWS):
            break
        if max(map(line.count, "\t,;")) > limits.MAX_GENES:
            raise limits.too_large(source.name, limits.MAX_GENES, "columns")
        if len(lines) > limits.MAX_GENES:
            raise limits.too_large(source.name, limits.MAX_GENES, "rows")
        if size > limits.MAX_TABLE_BYTES:
            raise limits.too_large(source.name, limits.MAX_TABLE_BYTES, "bytes above its table")
    delimiter = _delimiter(table_lines)
    return list(split_rows("\n".join(lines), delimiter, first_line, source.name)), delimiter


def _delimiter(lines: list[str]) -> str:
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "\t"
    agreeing = {}
    for delimiter in "\t;,| ":
        try:
            rows = csv.reader(map(str.strip, lines), delimiter=delimiter, skipinitialspace=True)
            widths = [len(row) for row in rows]
        except csv.Error:
            continue
        width = max(Counter(widths).items(), key=lambda pair: pair[::-1], default=(0, 0))[0]
        # R's header is one field short. With decimal commas, the header has no comma at all.
        agreeing[delimiter] = (width > 1) * sum(width - 1 <= w <= width and w > 1 for w in widths)
    by_space = agreeing.pop(" ", 0)
    best = max(agreeing, key=agreeing.__getitem__, default="\t")
    by_best = agreeing.get(best, 0)
    return " " if by_space > 2 * by_best or by_space == len(lines) > by_best else best


def find_layout(rows: list[Row], source: str, account: Account) -> TextLayout:
    """Find the header below any comments and titles."""
    table = {index: [tidy(cell) for cell in row.cells] for index, row in enumerate(rows)}
    table = {index: cells for index, cells in table.items() if any(cells)}
    comment: list[str] = []
    for index, cells in list(table.items()):
        if not cells[0].startswith(COMMENT) or (cells[0] == "#" and all(cells[1:] or [""])):
            break
        comment = table.pop(index)
    if not table:
        raise InputError(f"{source} holds no table.")
    body = list(table.values())[len(table) // 2 :]
    width = max(Counter(map(len, body)).items(), key=lambda pair: pair[::-1])[0]
    numeric, used = _column_kinds(body)
    header = _header_row(table, numeric, used, width)
    names = table[header]
    if len(comment) == len(names) > 1 and comment[0].startswith("#"):
        comment[0] = comment[0].lstrip("# ")
        if plain(comment[0]) in IDS and plain(names[0]) not in IDS and not _names(names, numeric):
            return TextLayout(comment, header)
    if _is_data(names, numeric, width, body):
        return TextLayout(comment if len(comment) == len(names) else None, header)
    if above := [cells for index, cells in table.items() if index < header]:
        title = quoted(next(filter(None, above[0])))
        account.note(f"Skipped {counted(len(above), 'line')} above a header, from {title} on.")
    # R's write.table names every column but the first.
    if len(names) == width - 1 and any(len(cells) == width and cells[-1] for cells in body):
        names = ["", *names]
    return TextLayout(names, header + 1)


def _column_kinds(body: list[list[str]]) -> tuple[list[int], int]:
    """Which columns hold numbers, and how many hold anything."""
    numeric, used, last = [], 0, body[-10:]
    for column in range(max(map(len, body))):
        cells = [row[column] for row in last if column < len(row) and row[column]]
        used += bool(cells)
        present = values_among(cells)
        if column and 2 * sum(map(looks_numeric, present)) > len(present):
            numeric.append(column)
    return numeric, used


def _header_row(table: dict[int, list[str]], numeric: list[int], used: int, width: int) -> int:
    """The first row that is nearly full, unless a fuller row of names follows before any data."""
    enough = min(used - 1, 0.6 * used)
    wide = [index for index, cells in table.items() if sum(map(bool, cells)) >= enough]
    header = wide[0] if wide else next(iter(table))
    for index in wide[1:]:
        cells = table[index]
        if plain(cells[0]) in IDS or _names(cells, numeric):
            set_apart = index - 1 not in table and plain(table[header][0]) not in IDS
            titled = plain(cells[0]) in IDS and plain(table[header][0]) not in IDS
            fuller = len(set(cells) - {""}) - len(set(table[header]) - {""})
            if fuller > 0 or (fuller == 0 and (set_apart or titled)):
                header = index
        elif len(cells) >= width and sum(map(bool, cells)) >= min(used, 3):
            break
    return header


def _names(cells: list[str], numeric: list[int]) -> bool:
    """Whether a row has only words where the rows below it have numbers."""
    present = values_among(cells[column] for column in numeric if column < len(cells))
    return bool(present) and not any(map(looks_numeric, present))


def _is_data(cells: list[str], numeric: list[int], width: int, body: list[list[str]]) -> bool:
    """Whether the would-be header is a row of values, and not of ids that are numbers."""
    if not numeric or not cells[0] or plain(cells[0]) in IDS or len(cells) == width - 1:
        return False
    present = values_among(cells[column] for column in numeric if column < len(cells))
    if not all(map(looks_numeric, present)):
        return False
    if len(set(present)) == len(numeric) > 2 and all(map(str.isdigit, present)):
        below = [row[column] for row in body for column in numeric[:20] if column < len(row)]
        padded = any(len(cell) > 1 and cell[0] == "0" for cell in present)
        fractions = any(looks_numeric(cell) and not cell.lstrip("-").isdigit() for cell in below)
        return not (padded or fractions or list(map(int, present)) == sorted(map(int, present)))
    return True


def wrong_width(row: Row, width: int, source: str) -> InputError:
    cause = (
        "It may have lost a cell, or be a note to delete, or the file may be cut short."
        if len(row.cells) < width
        else "A cell may hold the delimiter without quotes, or the header may lack a name."
    )
    return InputError(
        f"Line {row.line:,} of {source} ({quoted(row.cells[0])}) has "
        f"{counted(len(row.cells), 'field')} where the header has {width:,}. {cause}"
    )


def is_filler(cells: list[str]) -> bool:
    """Whether a row is empty, or a comment that stands alone on its line."""
    if cells and cells[0].strip() and not cells[0].startswith(COMMENT):
        return False
    return not any(map(str.strip, cells[1:]))
