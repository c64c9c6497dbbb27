"""Rows that are no genes, repeated names, and gene symbols."""

import re

import numpy as np
import polars as pl

from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, picked
from cams.reading.assembly.sample_ids import pair
from cams.reading.cells import distinct, float32_text, plain
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column, TextTable
from cams.reading.vocabulary import CLINICAL_NUMBERS, SUMMARY_ROWS, SYMBOLS
from cams.wording import counted, listing, quoted, unknown
from cams_core.arrays import Floats
from cams_core.errors import InputError

# Totals and clinical values stand at the edges of a table, where people and tools add them.
EDGE_ROWS = 100

_MONTH = "(?:Mar|Sep|Dec|Oct|Nov|Feb|Apr)"
_DATE = re.compile(rf"\d\d?-{_MONTH}|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d(?: 00:00:00)?")
_ENSEMBL_VERSION = re.compile(r"^(ENS[A-Z]*\d+)\.\d+$")


def drop_non_genes(matrix: Matrix, options: ReadOptions, account: Account) -> None:
    """Drop summary rows, and move numbers about the patients to the clinical table."""
    names = matrix.gene_ids
    summary = (
        pl.Series(names, dtype=pl.String)
        .str.contains("^(__|N_(unm|mul|noF|amb))")
        .to_numpy(writable=True)
    )
    clinical = np.zeros(len(names), bool)
    if options.ignore_columns:
        clinical[:] = [name in options.ignore_columns for name in names]
    rows = range(len(names))
    for row in {*rows[:EDGE_ROWS], *rows[-EDGE_ROWS:]}:
        key = plain(names[row])
        summary[row] |= key in SUMMARY_ROWS
        clinical[row] |= key in CLINICAL_NUMBERS
    if any(re.fullmatch(r"CG\d{4,5}", name) for name in names[:EDGE_ROWS] + names[-EDGE_ROWS:]):
        clinical &= [name not in ("y", "os") for name in names]  # Genes of the fruit fly.
    summary[-1] |= not names[-1] and all(names[:-1]) and _sums_up(matrix.values)
    for row in np.flatnonzero(clinical):
        matrix.sample_labels.setdefault(names[row], float32_text(matrix.values[row]))
    account.drop("row", picked(names, summary), "summaries, not genes")
    account.drop("row", picked(names, clinical), "not genes, so kept as clinical columns")
    kept = ~summary & ~clinical
    if not all(names):
        kept &= [
            bool(name) or not np.isnan(matrix.values[row]).all() for row, name in enumerate(names)
        ]
    matrix.keep_genes(kept)


def _sums_up(values: Floats) -> bool:
    """Whether the last row is the sum or the mean of the others, and not a gene without a name."""
    totals = np.nansum(values[:-1], axis=0, dtype=float)
    means = totals / np.maximum(np.isfinite(values[:-1]).sum(axis=0), 1)
    return any(np.allclose(values[-1], each, rtol=1e-3, atol=0.006) for each in (totals, means))


def name_genes(
    matrix: Matrix,
    heading: str,
    annotation: TextTable | None,
    options: ReadOptions,
    account: Account,
) -> tuple[list[str], list[str] | None]:
    """A distinct id for each gene, and its symbol if there is a source of symbols."""
    names = matrix.gene_ids
    symbols: Column | list[str] | None
    if annotation is not None:
        symbols = _looked_up(names, annotation, options, account)
    elif options.symbol_column == heading or plain(heading) in SYMBOLS[:4]:
        symbols = names
    else:
        column = _symbol_column(matrix.gene_labels, options, "the expression table")
        symbols = None if column is None else matrix.gene_labels[column]
    if symbols is not None and symbols is not names:
        symbols = [_first_symbol(symbol or "") for symbol in symbols]
    ids = distinct(names if all(names) else (name or "unnamed" for name in names))
    if ids != names:
        renamed = [new for old, new in zip(names, ids, strict=True) if old != new]
        account.note(
            f"{counted(len(renamed), 'gene')} with a repeated or empty name stayed apart as "
            f"{listing(renamed, 3)}."
        )
    if dates := [name for name in names if "-" in name and _DATE.fullmatch(name)]:
        account.note(f"Some gene names look like dates that Excel made: {listing(dates, 3)}.")
    return ids, [symbol or "" for symbol in symbols] if symbols and any(symbols) else None


def _symbol_column(columns: dict[str, Column], options: ReadOptions, place: str) -> str | None:
    if options.symbol_column is not None:
        if options.symbol_column not in columns:
            raise unknown("text column", options.symbol_column, place, columns)
        return options.symbol_column
    by_key = {plain(name): name for name in columns}
    return next((by_key[key] for key in SYMBOLS if key in by_key), None)


def _first_symbol(cell: str) -> str:
    """Affymetrix lists genes as "A /// B", each perhaps as "transcript // symbol // title"."""
    if "//" not in cell:
        return cell
    parts = cell.split("///")[0].split("//")
    return parts[min(1, len(parts) - 1)].strip()


def _looked_up(
    names: list[str], table: TextTable, options: ReadOptions, account: Account
) -> Column:
    keys = [_ENSEMBL_VERSION.sub(r"\1", name) for name in names]
    wanted = set(keys)
    probes = {
        name: [_ENSEMBL_VERSION.sub(r"\1", cell) if cell else None for cell in cells]
        for name, cells in table.columns.items()
    }
    column = max(probes, key=lambda name: len(wanted.intersection(probes[name])))
    rows = pair(keys, probes[column]).rows
    if not any(rows):
        raise InputError(
            f"{table.source} lists none of the genes of the expression table, such as "
            f"{listing(names, 3)}. Check that it is the annotation of this platform."
        )
    others = [name for name in table.columns if name != column]
    symbol_column = _symbol_column(table.columns, options, table.source)
    if symbol_column is None and len(others) != 1:
        raise InputError(
            f"Which column of {table.source} holds the gene symbols: {listing(others, 20)}? "
            f"Name it with {option('symbol_column')}."
        )
    symbol_column = symbol_column or others[0]
    cells = table.columns[symbol_column]
    symbols = [next(filter(None, (cells[row] for row in own)), None) for own in rows]
    account.note(
        f"{len(names) - symbols.count(None):,} of {counted(len(names), 'gene')} have a symbol in "
        f"the annotation's column {quoted(symbol_column)}."
    )
    return symbols
