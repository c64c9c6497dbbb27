"""Expression that comes as several files, most often one for each sample."""

from pathlib import Path

import numpy as np

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.assembly.orientation import oriented
from cams.reading.assembly.sample_ids import short_names
from cams.reading.assembly.samples import drop_non_samples
from cams.reading.cells import distinct, plain
from cams.reading.formats.detect import read_expression_file
from cams.reading.options import ReadOptions
from cams.reading.tables import NumberTable, TextTable
from cams.reading.vocabulary import QUANTIFIER_COUNTS
from cams.wording import listing, quoted
from cams_core.errors import InputError


def read_expression(
    paths: list[Path], clinical: list[TextTable], options: ReadOptions, account: Account
) -> tuple[NumberTable, list[TextTable]]:
    """The one table that the files make up, and the clinical sheets of any workbooks."""
    if not paths:
        raise InputError("No expression file was given, or the folder is empty.")
    limits.check_shape("The set of files", 0, len(paths))
    names = short_names(list(map(str, paths)))
    parts: list[NumberTable] = []
    sheets: list[TextTable] = []
    for path, name in zip(paths, names, strict=True):
        table, own = read_expression_file(path, options, account, with_clinical=not clinical)
        _as_one_sample(table, name, account)
        sheets += own
        if len(paths) == 1:
            return table, sheets
        parts.append(
            _aligned(table, parts[0] if parts else None, [*clinical, *own], options, account)
        )
        limits.check_shape(
            "The set of files", len(table.values), sum(len(p.column_ids) for p in parts)
        )
    return _side_by_side(parts), sheets


def _as_one_sample(table: NumberTable, name: str, account: Account) -> None:
    """Reduce a quantifier's table to its counts, under the name of the file."""
    keys = [plain(column) for column in table.column_ids]
    column = next((keys.index(key) for key in QUANTIFIER_COUNTS if keys.count(key) == 1), None)
    if column is None:
        if len(keys) == 1 and keys[0] in ("count", "counts", "value", "x", "tpm", "fpkm"):
            table.column_ids, table.orientation = [name], "genes_in_rows"
        return
    if len(keys) > 1:
        account.note(f"Each file is one sample, read from {quoted(table.column_ids[column])}.")
    table.values, table.column_ids = table.values[:, [column]].copy(), [name]
    table.format, table.orientation, table.leading = "one file per sample", "genes_in_rows", 0
    # A headerless file of fractions is not HTSeq's, and its scale is still to be found.
    if keys[column] != "readcount" or (np.nan_to_num(table.values, posinf=0) % 1 == 0).all():
        table.scale = "counts"


def _aligned(
    table: NumberTable,
    first: NumberTable | None,
    clinical: list[TextTable],
    options: ReadOptions,
    account: Account,
) -> NumberTable:
    """The table with genes in rows, in the order of the first file."""
    matrix, orientation = oriented(table, clinical, options, account)
    if orientation != "genes_in_rows":
        table.corner, table.leading = "", 0
    if len(matrix.sample_ids) > 1:
        drop_non_samples(matrix, table.leading, clinical, options, account)
    table.values, table.column_ids = matrix.values, matrix.sample_ids
    table.column_labels = matrix.sample_labels
    table.row_ids, table.row_labels = (
        (matrix.gene_ids, matrix.gene_labels) if first is None else (first.row_ids, {})
    )
    if first is not None and matrix.gene_ids != first.row_ids:
        rows = {gene: row for row, gene in enumerate(distinct(matrix.gene_ids))}
        wanted = distinct(first.row_ids)
        if differing := sorted(rows.keys() ^ wanted):
            raise InputError(
                f"{table.source} and {first.source} do not list the same genes: only one has "
                f"{listing(differing, 3)}. One may be cut short, or be no expression file, or "
                "come from another annotation."
            )
        table.values = table.values[[rows[gene] for gene in wanted]]
    return table


def _side_by_side(parts: list[NumberTable]) -> NumberTable:
    first = parts[0]
    headings = dict.fromkeys(name for part in parts for name in part.column_labels)
    return NumberTable(
        "the set of files",
        first.format,
        np.ascontiguousarray(np.hstack([part.values for part in parts])),
        first.row_ids,
        [sample for part in parts for sample in part.column_ids],
        first.corner,
        first.row_labels,
        {
            name: [
                cell
                for part in parts
                for cell in part.column_labels.get(name, [None] * len(part.column_ids))
            ]
            for name in headings
        },
        orientation="genes_in_rows",
        scale=first.scale if len({part.scale for part in parts}) == 1 else None,
    )
