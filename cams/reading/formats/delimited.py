"""Tables of rows and columns: TSV and CSV, and the sheets and blocks that other formats embed."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.cells import cleaned, distinct, plain, results_among, tidy
from cams.reading.formats.row_ids import labelled_table
from cams.reading.options import ReadOptions
from cams.reading.tables import Column, NumberTable, TextTable
from cams.reading.text.blocks import BLOCK_BYTES, read_body
from cams.reading.text.grid import Grid
from cams.reading.text.layout import Row, find_layout, is_filler, read_head, split_rows, wrong_width
from cams.reading.text.numbers import (
    NumberStyle,
    looks_numeric,
    number_style,
    open_mark,
    values_among,
)
from cams.reading.text.source import TextSource
from cams.reading.vocabulary import IDS
from cams.wording import counted, listing, quoted
from cams_core.errors import InputError

MISSING_CODES = ("-666", "-999", "-9999")


def read_numbers(
    source: TextSource, options: ReadOptions, account: Account, *, ends_with: str = ""
) -> NumberTable:
    """The expression table that fills the rest of `source`, down to the line `ends_with`."""
    head, delimiter = read_head(source)
    grid, column_labels = start_grid(source.name, head, delimiter, options, account)
    fields = max(len(head[-1].cells), grid.width)
    quotes = any("\n" in cell or delimiter in cell for row in head for cell in row.cells)
    last = read_body(source, grid, delimiter, fields, quotes)
    last = last or next(row.cells[0] for row in reversed(head) if any(row.cells))
    if not last.startswith(ends_with):
        raise InputError(f"{source.name} is cut short: it does not end with {ends_with}.")
    return finish_grid(grid, column_labels, options, account)


def start_grid(
    source: str, head: list[Row], delimiter: str | None, options: ReadOptions, account: Account
) -> tuple[Grid, dict[str, Column]]:
    """A grid with the first rows of a table in it, and any rows of text below its header."""
    layout = find_layout(head, source, account)
    rows = [row for row in head[layout.start :] if not is_filler(row.cells)]
    names = layout.names or _names_of_count_file(source, rows)
    grid = Grid(source, names, rows, delimiter, options)
    column_labels: dict[str, Column] = {}
    while len(rows) > 1 and len(rows[0].cells) >= grid.width and len(grid.numeric) > 1:
        cells = [cleaned(rows[0].cells[column]) for column in grid.numeric]
        words = values_among(filter(None, cells))
        if 2 * len(words) <= len(cells) or any(map(looks_numeric, words)):
            break
        name = tidy(rows.pop(0).cells[0])
        account.drop("row", [name], "words below the header, kept as labels of the columns")
        column_labels[name or "label"] = cells
    grid.add_rows(rows)
    return grid, column_labels


def _names_of_count_file(source: str, rows: list[Row]) -> list[str]:
    """HTSeq and STAR write one sample to a file, without a header."""
    cells = rows[0].cells
    if cells[0] == "N_unmapped" and len(cells) == 4:
        return ["gene_id", "unstranded", "stranded_first", "stranded_second"]
    if len(cells) in (2, 3) and not any(map(looks_numeric, cells[1:-1])):
        return [*("gene_id", "gene_name")[: len(cells) - 1], "read_count"]
    raise InputError(
        f"{source} has no header: line {rows[0].line} ({quoted(cells[0])}) already holds numbers. "
        "Add a first line with the sample ids, or, if those numbers are the ids, call the first "
        "column 'gene'."
    )


def finish_grid(
    grid: Grid, column_labels: dict[str, Column], options: ReadOptions, account: Account
) -> NumberTable:
    values, late_text = grid.finish()
    names = [grid.names[column] for column in grid.numeric]
    if late_text:
        account.drop("column", [names[position] for position in late_text], "text, not expression")
        kept = np.delete(np.arange(len(names)), late_text)
        values, names = values.take(kept, axis=1), [names[position] for position in kept]
        column_labels = {key: [cells[i] for i in kept] for key, cells in column_labels.items()}
    headings = distinct(grid.names[column] for column in grid.textual)
    labels = dict(zip(headings, grid.labels, strict=True))
    table = labelled_table(grid.source, values, names, labels, options, account)
    table.column_labels = column_labels
    table.leading = sum(column < max(grid.textual, default=0) for column in grid.numeric)
    return table


def read_text(source: TextSource, options: ReadOptions, account: Account) -> TextTable:
    """The clinical or annotation table that fills the rest of `source`."""
    head, delimiter = read_head(source)
    blocks, cells = [], 0
    while block := source.block(BLOCK_BYTES):
        cells += block.count(delimiter.encode()) + block.count(b"\n")
        if cells > limits.MAX_TABLE_CELLS:
            raise limits.too_large(source.name, limits.MAX_TABLE_CELLS, "cells")
        blocks.append(block)
    rest = split_rows(b"".join(blocks).decode(), delimiter, source.line_number + 1, source.name)
    return text_table(source.name, head, rest, delimiter, options, account)


def text_table(
    source: str,
    head: list[Row],
    rest: Iterable[Row],
    delimiter: str | None,
    options: ReadOptions,
    account: Account,
) -> TextTable:
    layout = find_layout(head, source, account)
    if layout.names is None:
        raise InputError(
            f"{source} has no header: line {head[layout.start].line} already holds values. "
            "Add a first line that names the columns."
        )
    width = len(layout.names)
    named = max(index for index, name in enumerate(layout.names) if name) + 1
    rows, short = [], []
    for row in chain(head[layout.start :], rest):
        if is_filler(row.cells):
            continue
        if any(map(str.strip, row.cells[width:])) or (delimiter == " " and len(row.cells) < named):
            raise wrong_width(row, width, source)
        if 1 < len(row.cells) < named:
            short.append(row)
        rows.append(row.cells[:width] + [""] * (width - len(row.cells)))
    if not rows:
        raise InputError(f"{source} has a header but no rows.")
    # Some programs leave out every empty cell at a line's end. A lone short line has more likely
    # lost a cell further left, and has its values under the wrong headings.
    if 0 < len(short) < 3:
        raise wrong_width(short[0], width, source)
    if short:
        account.note(
            f"{counted(len(short), 'line')} of {source} ended early (the first is line "
            f"{short[0].line}); the last columns count as missing there."
        )
    if repeats := [
        new
        for old, new in zip(layout.names, distinct(layout.names), strict=True)
        if old and old != new
    ]:
        account.note(f"Repeated headings of {source} stayed apart as {listing(repeats)}.")
    columns = zip(distinct(layout.names), layout.names, zip(*rows, strict=True), strict=True)
    table = {key: text_column(cells) for key, name, cells in columns if name or any(cells)}
    return TextTable(source, _with_decimal_points(table, delimiter, options, source))


def text_column(cells: Iterable[str | None]) -> Column:
    """Cells without their padding, None where missing.

    Beside other negative numbers, -999 is a value.
    """
    cells = list(cells)
    meaning = {cell: cleaned(cell) for cell in set(cells)}
    meaning.update(results_among([*filter(None, meaning)]).items())
    negative = {cell for cell, text in meaning.items() if text and text[0] == "-"}
    if all(meaning[cell] in MISSING_CODES for cell in negative):
        meaning |= dict.fromkeys(negative)
    return [meaning[cell] for cell in cells]


def _with_decimal_points(
    table: dict[str, Column], delimiter: str | None, options: ReadOptions, source: str
) -> dict[str, Column]:
    """Respell the numbers of each column that has decimal commas or separated thousands."""
    numbers = {}
    for name, cells in table.items():
        present = set(filter(None, cells))
        numeric = sorted(filter(looks_numeric, present))
        if plain(name) not in IDS and name and 2 * len(numeric) > len(present):
            numbers[name] = numeric
    shared = number_style(numbers.values(), delimiter, options)
    for name, numeric in numbers.items():
        style = shared
        if isinstance(style, str) or not all(map(style.standard, numeric)):
            style = number_style([numeric], delimiter, options)
        if isinstance(style, NumberStyle):
            spelled = {cell: style.standard(cell) or cell for cell in numeric}
            table[name] = [cell and spelled.get(cell, cell) for cell in table[name]]
        elif "," not in style:  # A comma stays, and is reported if the column is ever used.
            raise open_mark(style, source)
    return table
