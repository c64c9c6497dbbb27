"""Text as numbers, whatever its decimal mark and thousands separators."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from cams.reading.cells import MISSING, plain, tidy
from cams.reading.options import ReadOptions, option
from cams.reading.vocabulary import NO_VALUE
from cams.wording import quoted
from cams_core.arrays import Floats
from cams_core.errors import InputError

_SIGN = "[+\\-\u2212]?"
_SPACES = " \u00a0\u202f'\u2019"
_NUMERIC = re.compile(rf"{_SIGN}(([.,]?\d[\d.,{_SPACES}]*)([eE][+-]?\d+)?|inf|Inf|Infinity)")
_OPEN = re.compile(rf"{_SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}")  # 1,234 is a thousand, or just over one.
_DECIMAL = re.compile(rf"{_SIGN}\d*([.,])\d+(?:[eE][+-]?\d+)?")
_GROUPED = {
    mark: re.compile(rf"{_SIGN}[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+([{mark}]\d+)?")
    for mark, other in (".,", ",.")
}


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number in some style."""
    return _NUMERIC.fullmatch(cell) is not None


def is_missing_value(cell: str) -> bool:
    """Whether a cell that stands among numbers says that there is no value."""
    cell = tidy(cell)
    return cell.casefold() in MISSING or plain(cell) in NO_VALUE


def values_among(cells: Iterable[str]) -> list[str]:
    """The cells, without padding, that would not mean a missing value in a column of numbers."""
    return [cell for cell in map(tidy, cells) if cell[-1:].isdigit() or not is_missing_value(cell)]


@dataclass(frozen=True)
class NumberStyle:
    """The decimal mark, and whether thousands are seen to be separated."""

    mark: str = "."
    grouped: bool = False

    def standard(self, cell: str) -> str | None:
        """The cell with a decimal point and no separators, or None if it is in another style."""
        separators = f"[{',' if self.mark == '.' else '.'}{_SPACES}]"
        # Alone among plain numbers, 8,123 is more likely a slip than eight thousand.
        if _GROUPED[self.mark].fullmatch(cell) and (self.grouped or not _OPEN.fullmatch(cell)):
            cell = re.sub(separators, "", cell)
        if re.search(separators, cell) or cell.count(self.mark) > 1:
            return None
        return cell.replace(",", ".").replace("\u2212", "-")


POINT = NumberStyle()


def parse_numbers(cells: Sequence[str | None], style: NumberStyle = POINT) -> Floats:
    """The float64 that each cell spells, shape (cells,), and NaN where it spells none."""
    standard = [cell and style.standard(cell.strip()) for cell in cells]
    return cast_numbers(pl.Series(standard, dtype=pl.String), pl.Float64).copy()


def cast_numbers(cells: pl.Series, dtype: type[pl.DataType]) -> Floats:
    """Plainly spelled numbers as a read-only array, shape (cells,), and NaN for other cells."""
    return cells.cast(dtype, strict=False).fill_null(float("nan")).to_numpy()


def number_style(
    columns: Iterable[Iterable[str]], delimiter: str | None, options: ReadOptions
) -> NumberStyle | str:
    """The style that the cells show or, if they leave it open, a cell that could be read two ways.

    `delimiter` is None for the typed cells of a workbook.
    """
    votes, grouped = dict.fromkeys(".,", 0), dict.fromkeys(".,", False)
    open_cells: list[str] = []
    mixed = False
    for cells in columns:
        before, whole = len(open_cells), False
        for cell in cells:
            if _OPEN.fullmatch(cell):
                open_cells.append(cell)
            elif cell.isdigit():
                whole |= len(cell) > 1
            elif decimal := _DECIMAL.fullmatch(cell):
                votes[decimal[1]] += 1
            elif len(marks := [mark for mark in ".," if _GROUPED[mark].fullmatch(cell)]) == 1:
                votes[marks[0]] += 1
                grouped[marks[0]] = True
        # Separated thousands have plain hundreds between them; three fixed decimals do not.
        mixed |= whole and len(open_cells) > before
    if any(votes.values()):
        mark = max(votes, key=votes.__getitem__)
        against = sum(mark not in cell for cell in open_cells)
        return NumberStyle(mark, grouped[mark] or against > max(2, votes[mark] / 10))
    if options.decimal != "auto":
        return NumberStyle("." if options.decimal == "point" else ",", grouped=True)
    commas = [cell for cell in open_cells if "," in cell]
    if not commas and (not mixed or delimiter in (",", None)):
        return NumberStyle()
    if len(commas) == len(open_cells) and not mixed and delimiter == ";":
        return NumberStyle(",")
    return (commas or open_cells)[0]


def open_mark(cell: str, source: str) -> InputError:
    return InputError(
        f"In {source}, {quoted(cell)} may have a decimal mark or a thousands separator. Set "
        f"{option('decimal')} to the file's decimal mark: point or comma."
    )
