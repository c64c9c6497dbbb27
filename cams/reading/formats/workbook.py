"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.cells import as_text
from cams.reading.formats.delimited import finish_grid, start_grid, text_table
from cams.reading.options import ReadOptions, option
from cams.reading.tables import NumberTable, TextTable
from cams.reading.text.layout import HEAD_ROWS, Row
from cams.wording import listing, quoted, unknown
from cams_core.errors import InputError

SHEET_NAMES = {
    "sheet": re.compile(r"expr|matrix|count|tpm|fpkm|intensit|^data$", re.IGNORECASE),
    "clinical_sheet": re.compile(r"clin|pheno|patient|sample|design|meta|surviv", re.IGNORECASE),
    "annotation": re.compile(r"annot|probe|platform|feature", re.IGNORECASE),
}


def read_workbook_expression(
    path: Path, options: ReadOptions, account: Account, with_clinical: bool
) -> tuple[NumberTable, list[TextTable]]:
    """The expression sheet, and the clinical sheets that are plainly named.

    Args:
        with_clinical: Whether other clinical files were given, which `clinical_sheet` may mean.
    """
    with _opened(path) as book:
        name = _choose(book, "sheet", options.sheet, path.name, account)
        rows = _rows(book, name)
        grid, labels = start_grid(_place(path, name), _head(rows), None, options, account)
        while part := list(islice(rows, 1000)):
            grid.add_rows(part)
        table = finish_grid(grid, labels, options, account)
        table.format = "workbook"
        others = [sheet for sheet in _visible(book) if sheet != name]
        described = list(filter(SHEET_NAMES["clinical_sheet"].search, others))
        if not with_clinical and (described or options.clinical_sheet):
            name = _choose(book, "clinical_sheet", options.clinical_sheet, path.name, account, name)
            return table, [_text(book, name, path, options, account)]
        if options.clinical_sheet in others:
            described = [str(options.clinical_sheet)]
        tables = [sheet for sheet in described if _is_table(book, sheet)]
        return table, [_text(book, sheet, path, options, account) for sheet in tables]


def read_workbook_text(path: Path, role: str, options: ReadOptions, account: Account) -> TextTable:
    """The sheet for `role`, which is "clinical_sheet" or "annotation"."""
    with _opened(path) as book:
        name = _choose(book, role, getattr(options, role, None), path.name, account)
        return _text(book, name, path, options, account)


def _text(
    book: CalamineWorkbook, name: str, path: Path, options: ReadOptions, account: Account
) -> TextTable:
    rows = _rows(book, name)
    return text_table(_place(path, name), _head(rows), rows, None, options, account)


def _place(path: Path, sheet: str) -> str:
    return f"{path.name} (sheet {quoted(sheet)})"


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). It may be damaged or have a "
            "password. Save it again, or export the sheet as CSV."
        ) from None


def _check_archive(path: Path) -> None:
    """A sheet is loaded whole, empty cells included, so its stated extent is checked first."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > limits.MAX_DECOMPRESSED_BYTES:
            raise limits.too_large(path.name, limits.MAX_DECOMPRESSED_BYTES, "bytes unpacked")
        for member in members:
            with archive.open(member) as part:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if extent is not None:
                columns = sum((c - 64) * 26**place for place, c in enumerate(extent[1][::-1]))
                if columns * int(extent[2]) > limits.MAX_SHEET_CELLS:
                    advice = (
                        f"It reaches to cell {(extent[1] + extent[2]).decode()}. Export it as CSV."
                    )
                    raise limits.too_large(
                        path.name, limits.MAX_SHEET_CELLS, "cells in a sheet", advice
                    )


def _visible(book: CalamineWorkbook) -> list[str]:
    return [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]


def _is_table(book: CalamineWorkbook, name: str) -> bool:
    """A sheet of notes has no second column."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    return min(sheet.height, sheet.width) > 1


def _choose(
    book: CalamineWorkbook,
    role: str,
    wanted: str | None,
    source: str,
    account: Account,
    taken: str | None = None,
) -> str:
    if wanted is not None:
        if wanted not in book.sheet_names:
            raise unknown("sheet", wanted, source, book.sheet_names)
        return wanted
    sheets = [name for name in _visible(book) if name != taken]
    fitting = [name for name in sheets if SHEET_NAMES[role].search(name)]
    if len(fitting) != 1 and len(sheets) > 1:
        tables = [name for name in sheets if _is_table(book, name)]
        others = [pattern for other, pattern in SHEET_NAMES.items() if other != role]
        free = [name for name in tables if not any(pattern.search(name) for pattern in others)]
        fitting = [name for name in fitting if name in tables] or free or tables
    if len(candidates := fitting or sheets) != 1:
        advice = (
            "Save that sheet alone." if role == "annotation" else f"Name it with {option(role)}."
        )
        raise InputError(f"Which sheet of {source} is meant: {listing(candidates, 20)}? {advice}")
    if len(book.sheet_names) > 1:
        account.note(f"Read the sheet {quoted(candidates[0])}.")
    return candidates[0]


def _rows(book: CalamineWorkbook, name: str) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.height:
        for line, cells in enumerate(sheet.iter_rows(), 1):
            yield Row(line, [as_text(cell) or "" for cell in cells])


def _head(rows: Iterator[Row]) -> list[Row]:
    head, filled = [], 0
    for row in rows:
        head.append(row)
        if (filled := filled + any(row.cells)) == HEAD_ROWS:
            break
    return head
