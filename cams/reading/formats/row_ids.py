"""Which of a table's text columns names its rows."""

from cams.reading.account import Account
from cams.reading.cells import MISSING, plain, results_among, tidy
from cams.reading.options import ReadOptions
from cams.reading.tables import Column, NoNumbers, NumberTable, is_row_counter
from cams.reading.vocabulary import GENE_IDS, IDS
from cams.wording import counted, listing, quoted, unknown
from cams_core.arrays import Floats
from cams_core.errors import InputError

_NO_NAME = MISSING - {"nan"}  # A gene of the fruit fly.


def labelled_table(
    source: str,
    values: Floats,
    column_ids: list[str],
    text: dict[str, list[str]],
    options: ReadOptions,
    account: Account,
) -> NumberTable:
    """A table whose row ids come from one of its text columns."""
    if not len(values):
        raise InputError(f"{source} has a header but no rows of expression values.")
    if not column_ids:
        raise NoNumbers(
            f"{source} has no column of numbers, so it is no expression table. Its columns are "
            f"{listing(text)}. Fields may be separated by tabs, commas, semicolons or spaces."
        )
    labels = {name: _names(cells) for name, cells in text.items()}
    corner = _id_heading(labels, options, source)
    if corner is None:
        account.note("No column names the rows, so they are numbered from 1.")
        numbers = [str(row + 1) for row in range(len(values))]
        return NumberTable(source, "table", values, numbers, column_ids, named_rows=False)
    ids = labels[corner]
    if corner and plain(corner) not in IDS and all(name and name.isdigit() for name in ids):
        account.note(f"The numbers in the column {quoted(corner)} were taken as the rows' ids.")
    spare = [name for name in labels if name != corner and plain(name) in GENE_IDS]
    if spare and (lacking := ids.count(None)):
        account.note(
            f"{counted(lacking, 'row')} without {quoted(corner)} took the name in "
            f"{quoted(spare[0])}."
        )
        ids = [own or other for own, other in zip(ids, labels[spare[0]], strict=True)]
    row_labels = {name: cells for name, cells in labels.items() if name != corner}
    row_ids = [name or "" for name in ids]
    return NumberTable(source, "table", values, row_ids, column_ids, corner, row_labels)


def _names(cells: list[str]) -> Column:
    """Cells without padding, and None for those that name nothing."""
    joined = "\n".join(cells)
    plain_text = joined.isascii() and not any(space in joined for space in " \t\r\0")
    if plain_text and _NO_NAME.isdisjoint(joined.lower().split("\n")):
        return list(cells)  # The usual case, at a tenth of the cost.
    empty = _NO_NAME - {tidy(cell).lower() for cell in results_among(set(cells))}
    return [None if cell.lower() in empty else cell for cell in map(tidy, cells)]


def _id_heading(labels: dict[str, Column], options: ReadOptions, source: str) -> str | None:
    if options.gene_column is not None:
        if options.gene_column not in labels:
            raise unknown("text column", options.gene_column, source, labels)
        return options.gene_column
    filled = [name for name in labels if any(labels[name]) and name not in options.ignore_columns]
    if len(filled) > 1 and is_row_counter(filled[0], labels[filled[0]]):
        del filled[0]
    if not filled:
        return None
    if not filled[0] or plain(filled[0]) in IDS:
        return filled[0]
    # A column with a known heading wins, unless the first would serve as well.
    first = labels[filled[0]]
    if len(set(first)) == len(first) and not all(cell and cell.isdigit() for cell in first):
        return filled[0]
    named = [name for name in filled if plain(name) in IDS]
    return named[0] if named else max(filled, key=lambda name: len(set(labels[name])))
