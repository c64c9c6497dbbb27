"""Rows of cells gathered into a matrix and its labels, with a message for a wrong cell."""

import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from cams.reading import limits
from cams.reading.cells import MISSING, cleaned, plain, tidy
from cams.reading.options import ReadOptions, option
from cams.reading.text.layout import Row, is_filler, wrong_width
from cams.reading.text.numbers import looks_numeric, number_style, open_mark
from cams.reading.vocabulary import IDS
from cams.wording import quoted
from cams_core.arrays import Floats
from cams_core.errors import InputError

# Text columns hold some digits, as chromosomes do; these names settle it.
TEXT_COLUMNS = IDS | {"chr", "chrom", "chromosome", "description", "strand"}
STYLE_CELLS = 4000


class Grid:
    """A table that grows by rows. Its first rows say which columns hold numbers.

    Attributes:
        numeric: The positions of the columns of numbers; `textual` those of the others.
        labels: The cells of each column in `textual`.
        missing_marks: The spellings of a missing value that have been met.
    """

    def __init__(
        self,
        source: str,
        names: list[str],
        head: list[Row],
        delimiter: str | None,
        options: ReadOptions,
        leading_text: int = 0,
    ) -> None:
        self.source, self.height = source, 0
        self.missing_marks: set[str] = set()
        self.width = max((index for index, name in enumerate(names) if name), default=0) + 1
        filled = [max(i for i, cell in enumerate(row.cells) if cell.strip()) for row in head]
        # Columns without a name at the right edge count only if they hold something.
        self.width = max(self.width, min(len(names), max(filled, default=0) + 1))
        self.names = names[: self.width]
        stated = {options.gene_column, options.symbol_column, *options.ignore_columns}
        self.numeric: list[int] = []
        self.textual: list[int] = []
        self._unseen: set[int] = set()
        seen: list[list[str]] = []
        per_column = max(3, STYLE_CELLS // self.width)
        for column, name in enumerate(self.names):
            cells = (cleaned(row.cells[column]) for row in head if column < len(row.cells))
            present = [cell for cell in cells if cell is not None]
            if column < leading_text or name in stated or _is_text(column, self.names, present):
                self.textual.append(column)
                continue
            self.numeric.append(column)
            seen.append(present[:per_column])
            if not present:
                self._unseen.add(column)
        style = number_style(seen[:STYLE_CELLS], delimiter, options)
        if isinstance(style, str):
            raise open_mark(style, source)
        self.style = style
        self.labels: list[list[str]] = [[] for _ in self.textual]
        self._values = np.empty((0, len(self.numeric)), np.float32)
        self._words: Counter[int] = Counter()
        self._first_word: dict[int, InputError] = {}

    @property
    def room(self) -> int:
        return len(self._values)

    def reserve(self, rows: int) -> None:
        """Make room for `rows` in all. Room that is never written takes no memory."""
        if rows > self.room:
            larger = np.empty((rows, len(self.numeric)), np.float32)
            larger[: self.height] = self._values[: self.height]
            self._values = larger

    def add_block(self, values: Floats, labels: list[list[str]]) -> None:
        end = self.height + len(values)
        limits.check_table_shape(self.source, end, len(self.numeric))
        if end > self.room:
            self.reserve(end * 3 // 2)
        self._values[self.height : end] = values
        self.height = end
        for column, cells in zip(self.labels, labels, strict=True):
            column += cells

    def add_rows(self, rows: Iterable[Row]) -> None:
        values: list[Floats] = []
        labels: list[list[str]] = [[] for _ in self.textual]
        with np.errstate(over="ignore"):
            for row in rows:
                cells = row.cells
                if is_filler(cells):
                    continue
                if len(cells) < self.width or any(map(str.strip, cells[self.width :])):
                    raise wrong_width(row, self.width, self.source)
                values.append(np.array(self._numbers(row), np.float32))
                for column, position in zip(labels, self.textual, strict=True):
                    column.append(cells[position])
        if values:
            self.add_block(np.array(values), labels)

    def _numbers(self, row: Row) -> list[float]:
        cells = list(map(row.cells.__getitem__, self.numeric))
        joined = "\0".join(cells)
        # Python would also take 1_000 for a number, and 1.234 where the mark is a comma.
        if "_" in joined or (self.style.mark == "," and "." in joined):
            return [self._number(row, column) for column in self.numeric]
        if self.style.mark == "," and "\0" not in "".join(cells):
            cells = joined.replace(",", ".").split("\0")
        try:
            return list(map(float, cells))
        except ValueError:
            values = []
            for column, cell in zip(self.numeric, cells, strict=True):
                try:
                    values.append(math.nan if cell in self.missing_marks else float(cell))
                except ValueError:
                    values.append(self._number(row, column))
            return values

    def _number(self, row: Row, column: int) -> float:
        cell = tidy(row.cells[column])
        if cell.casefold() in MISSING or cell in ("None", "NaT"):
            self.missing_marks.add(row.cells[column])
            return math.nan
        if (standard := self.style.standard(cell)) is not None:
            return float(standard)
        if cell.casefold().lstrip("+-") in ("inf", "infinity"):
            return math.inf
        if column not in self._first_word:
            self._first_word[column] = self._not_a_number(row, column)
        if column not in self._unseen:
            raise self._first_word[column]
        self._words[column] += 1
        return math.nan

    def _not_a_number(self, row: Row, column: int) -> InputError:
        cell = tidy(row.cells[column])
        name = f" ({quoted(row.cells[self.textual[0]])})" if self.textual else ""
        mark = "point" if self.style.mark == "." else "comma"
        advice = (
            f"The other numbers were read with a decimal {mark}; see {option('decimal')}."
            if looks_numeric(cell)
            else "Correct it, or empty it if the value is missing. If the column holds no "
            f"expression, name it in {option('ignore_columns')}."
        )
        return InputError(
            f"{quoted(cell)} is not a number, in line {row.line:,}{name}, column "
            f"{quoted(self.names[column])} of {self.source}. {advice}"
        )

    def finish(self) -> tuple[Floats, list[int]]:
        """The matrix, and which of its columns began empty and turned out to hold text."""
        values = self._values[: self.height]
        late_text = []
        for column, words in self._words.items():
            position = self.numeric.index(column)
            if words <= np.isfinite(values[:, position]).sum():
                raise self._first_word[column]
            late_text.append(position)
        return values, late_text


def _is_text(column: int, names: list[str], present: list[str]) -> bool:
    name = names[column]
    if plain(name) in TEXT_COLUMNS or (column == 0 and not name):
        return True
    if column == 0 and all(map(str.isdigit, present)):
        # Whole numbers are ids, unless the ids come last or the heading is one of a series.
        series = {re.sub(r"\d+", "0", heading) for heading in names[:2]}
        return plain(names[-1]) not in IDS and len(series) > 1
    some = present[:4]
    if all(map(looks_numeric, some)):
        return False
    return 2 * sum(map(looks_numeric, present)) < len(present)
