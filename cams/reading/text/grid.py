"""Rows of cells gathered into a matrix and its labels, with a message for a wrong cell."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from cams.reading import limits
from cams.reading.cells import plain, tidy
from cams.reading.options import ReadOptions, option
from cams.reading.tables import NoNumbers
from cams.reading.text.layout import Row, is_filler, wrong_width
from cams.reading.text.numbers import (
    cast_numbers,
    is_missing_value,
    looks_numeric,
    number_style,
    open_mark,
    parse_numbers,
    values_among,
)
from cams.reading.vocabulary import GENE_ANNOTATION, IDS
from cams.wording import quoted
from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError

# Text columns hold some digits, as chromosomes do; these names settle it.
TEXT_COLUMNS = IDS | {"chr", "chrom", "chromosome", "description", "strand", "controltype"}
STYLE_CELLS = 4000


class Grid:
    """A table that grows by rows. Its first rows say which columns hold numbers.

    Attributes:
        numeric: The positions of the columns of numbers; `textual` those of the others.
        labels: The cells of each column in `textual`.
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
        self.width = max((index for index, name in enumerate(names) if name), default=0) + 1
        filled = [next(i for i in range(len(c) - 1, -1, -1) if c[i].strip()) for _, c in head]
        # Columns without a name at the right edge count only if they hold something.
        self.width = max(self.width, min(len(names), max(filled, default=0) + 1))
        self.names = names[: self.width]
        stated = {options.gene_column, options.symbol_column, *options.ignore_columns}
        if {"chr", "strand"} <= set(map(plain, self.names[:6])):
            stated |= {"Start", "End"}  # featureCounts lists those of each exon: 11869;12613.
        self.numeric: list[int] = []
        self.textual: list[int] = []
        self._unseen: set[int] = set()
        self._guessed_text: set[int] = set()
        seen: list[list[str]] = []
        per_column = max(4, STYLE_CELLS // self.width)
        for column, name in enumerate(self.names):
            cells = [row.cells[column] for row in head if column < len(row.cells)]
            present = values_among(cells[:per_column])
            # A wide table is not read to the end of its head where the first cells are numbers.
            if column == 0 or len(present) < per_column or not all(map(looks_numeric, present)):
                present = values_among(cells)
            if column < leading_text or name in stated or _is_text(column, self.names, present):
                self.textual.append(column)
                if column >= max(1, leading_text) and name not in stated:
                    self._guessed_text.add(column)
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
        rows = [row for row in rows if not is_filler(row.cells)]
        for row in rows:
            if len(row.cells) < self.width or any(map(str.strip, row.cells[self.width :])):
                raise wrong_width(row, self.width, self.source)
        cells = pl.Series(
            [cell for row in rows for cell in row.cells[: self.width]], dtype=pl.String
        )
        values, labels, words = self.parse(cells, self.width)
        for row, column in (divmod(place, self.width) for place in words.tolist()):
            if column not in self._first_word:
                line, texts = rows[row]
                gene = texts[self.textual[0]] if self.textual else ""
                error = self._not_a_number(texts[column], column, f"line {line:,}", gene)
                self._first_word[column] = error
            if column not in self._unseen:
                raise self._first_word[column]
        self.add_block(values, labels)

    def parse(self, cells: pl.Series, fields: int) -> tuple[Floats, list[list[str]], Ints]:
        """Convert the cells of whole rows, `fields` to a row, laid end to end.

        Returns:
            The numbers, shape (rows, numeric columns); the cells of each text column; and the
            places in `cells` of any words that stand where a number should.
        """
        pointed = cells
        if self.style.mark == ",":  # A point then separates thousands, which the cast must refuse.
            pointed = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
        values = cast_numbers(pointed, pl.Float32).reshape(-1, fields)
        first, count = min(self.numeric, default=0), len(self.numeric)
        side_by_side = count and self.numeric[-1] == first + count - 1  # Then no copy is needed.
        values = values[:, first : first + count] if side_by_side else values[:, self.numeric]
        labels = [cells.gather_every(fields, i).fill_null("").to_list() for i in self.textual]
        gaps = np.flatnonzero(np.isnan(values))
        if not len(gaps):
            return values, labels, gaps
        rows, columns = np.divmod(gaps, values.shape[1])
        places = rows * fields + np.array(self.numeric, int)[columns]
        odd = cells.gather(places)
        spellings = [cell for cell in odd.drop_nulls().unique() if not is_missing_value(cell)]
        if not spellings:
            return values, labels, places[:0]
        numbers = parse_numbers([tidy(cell) for cell in spellings], self.style)
        respelled = odd.replace_strict(spellings, numbers, default=None).cast(pl.Float32)
        values = values.copy()
        values.flat[gaps] = respelled.to_numpy()
        return values, labels, places[respelled.is_nan().fill_null(False).to_numpy()]

    def _not_a_number(self, cell: str, column: int, place: str, gene: str) -> InputError:
        cell, name = tidy(cell), f" ({quoted(gene)})" if gene else ""
        mark = "point" if self.style.mark == "." else "comma"
        advice = (
            f"The other numbers were read with a decimal {mark}; see {option('decimal')}."
            if looks_numeric(cell)
            else "Correct it, or empty it if the value is missing. If the column holds no "
            f"expression, name it in {option('ignore_columns')}."
        )
        return NoNumbers(
            f"{quoted(cell)} is not a number, in {place}{name}, column "
            f"{quoted(self.names[column])} of {self.source}. {advice}"
        )

    def _check_text(self, column: int, cells: list[str]) -> None:
        """A sample whose first rows hold a word and otherwise gaps must not pass for text."""
        if plain(self.names[column]) in TEXT_COLUMNS | GENE_ANNOTATION:
            return
        present = values_among(cells[:: max(1, len(cells) // STYLE_CELLS)])
        if 2 * sum(map(looks_numeric, present)) >= max(len(present), 1):
            for row, cell in enumerate(cells):
                if not all(map(looks_numeric, values_among([cell]))):
                    raise self._not_a_number(cell, column, f"row {row + 1:,}", self.labels[0][row])

    def finish(self) -> tuple[Floats, list[int]]:
        """The matrix, and which of its columns began empty and turned out to hold text."""
        for column, cells in zip(self.textual, self.labels, strict=True):
            if column in self._guessed_text:
                self._check_text(column, cells)
        values = self._values[: self.height]
        late_text = []
        for column in self._first_word:
            position = self.numeric.index(column)
            if np.isfinite(values[:, position]).any():
                raise self._first_word[column]
            late_text.append(position)
        return values, late_text


def numbers_and_words(cells: Sequence[str | None]) -> tuple[Floats, list[int]]:
    """One column as float64, shape (cells,), and the rows that hold neither a number nor a gap."""
    values = cast_numbers(pl.Series(cells, dtype=pl.String), pl.Float64).copy()
    odd = np.flatnonzero(np.isnan(values)).tolist()
    values[odd] = parse_numbers([cells[row] for row in odd])
    return values, [i for i in odd if np.isnan(values[i]) and not is_missing_value(cells[i] or "")]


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
