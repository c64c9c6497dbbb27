"""GenePattern's GCT 1.2 and 1.3 matrices, and its CLS class labels."""

from itertools import islice

import numpy as np

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.cells import cleaned, tidy
from cams.reading.formats.delimited import finish_grid, text_column
from cams.reading.options import ReadOptions
from cams.reading.tables import Column, NumberTable, TextTable
from cams.reading.text.blocks import read_body
from cams.reading.text.grid import Grid
from cams.reading.text.layout import HEAD_ROWS, Row, is_filler, split_rows, wrong_width
from cams.reading.text.numbers import parse_numbers
from cams.reading.text.source import TextSource
from cams.wording import counted, listing
from cams_core.errors import InputError

NO_ANNOTATION = ("-666", "-666.0")


def read_gct(source: TextSource, options: ReadOptions, account: Account) -> NumberTable:
    version = (source.line() or "").strip('#"\t ')
    sizes = (source.line() or "").split()
    if len(sizes) not in (2, 4) or not all(map(str.isdigit, sizes)):
        raise InputError(f"Line 2 of {source.name} should give its numbers of genes and samples.")
    genes, samples, gene_fields, sample_fields = [*map(int, sizes), 1, 0][:4]
    limits.check_shape(source.name, genes, samples)
    first_line = source.line_number + 1
    text = "\n".join(islice(source, 1 + sample_fields + HEAD_ROWS))
    rows = list(split_rows(text, "\t", first_line, source.name))
    if not rows:
        raise InputError(f"{source.name} is cut short: it has no header.")
    names = [tidy(name) for name in rows[0].cells]
    head = [row for row in rows[1 + sample_fields :] if not is_filler(row.cells)]
    grid = Grid(source.name, names, head, "\t", options, leading_text=1 + gene_fields)
    sample_labels = dict(_sample_field(row, grid) for row in rows[1 : 1 + sample_fields])
    grid.add_rows(head)
    read_body(source, grid, "\t", len(names), quotes=False)
    if (grid.height, grid.width - 1 - gene_fields) != (genes, samples):
        raise InputError(
            f"Line 2 of {source.name} promises {counted(genes, 'gene')} and "
            f"{counted(samples, 'sample')}, but it has {grid.height:,} and "
            f"{grid.width - 1 - gene_fields:,}. If the file is complete, correct that line."
        )
    table = finish_grid(grid, sample_labels, options, account)
    table.row_labels = {name: _annotation(cells) for name, cells in table.row_labels.items()}
    table.format, table.orientation = f"GCT {version}", "genes_in_rows"
    return table


def _sample_field(row: Row, grid: Grid) -> tuple[str, Column]:
    if len(row.cells) < grid.width:
        raise wrong_width(row, grid.width, grid.source)
    return tidy(row.cells[0]), _annotation(text_column(row.cells[i] for i in grid.numeric))


def _annotation(cells: Column) -> Column:
    return [None if cell in NO_ANNOTATION else cell for cell in cells]


def is_cls(first_line: str) -> bool:
    fields = first_line.split()
    counts = len(fields) == 3 and all(map(str.isdigit, fields)) and fields[2] == "1"
    return counts or fields == ["#numeric"]


def read_cls(source: TextSource, account: Account) -> TextTable:
    """The labels, which carry no ids and so follow the order of the matrix."""
    lines = [line.strip() for line in source if line.strip()]
    if len(lines) < 3 or not lines[1].startswith("#"):
        raise InputError(f"{source.name} needs a line of class names after #, then the labels.")
    if lines[0] == "#numeric":
        profiles = [block.partition("\n") for block in "\n".join(lines[1:]).split("#")[1:]]
        columns = {name.strip(): text_column(values.split()) for name, _, values in profiles}
        return TextTable(source.name, columns, ids="order")
    names, labels = lines[1].lstrip("#").split(), " ".join(lines[2:]).split()
    if len(labels) != int(lines[0].split()[0]):
        raise InputError(
            f"{source.name} promises {lines[0].split()[0]} labels, but it has {len(labels)}."
        )
    used = list(dict.fromkeys(labels))
    if not set(used) <= set(names) and len(used) == len(names):
        codes = parse_numbers(used)
        # GSEA gives the names in order of first use, and GenePattern in order of the codes.
        if np.isnan(codes).any() or (np.diff(codes) >= 0).all():
            labels = [names[used.index(label)] for label in labels]
        else:
            account.note(
                f"The class codes of the CLS file stay as they are: programs disagree on which of "
                f"{listing(names)} a file means that starts with code {used[0]}."
            )
    return TextTable(source.name, {"class": list(map(cleaned, labels))}, ids="order")
