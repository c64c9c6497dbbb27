"""The type of each clinical column, decided once, when a dataset is made."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cams.reading.cells import as_text, level_key, number, plain
from cams.reading.vocabulary import IDS

Cells = Sequence[str | None]

MOST_LEVELS = 20
UNKNOWN = {"unknown", "not available", "not reported", "not applicable", "missing", "n.d."}
# As a number, 007 would lose its zeros, and a long accession its last digits.
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
_GENOTYPE = re.compile(r"([a-z])/?\1", re.IGNORECASE)


class TypedCell(str):
    """A cell of a typed column. Tables are joined by its text, and the dataset gets its value."""

    value: Any
    dtype: Any


def with_types(cells: Cells, column: pd.Series) -> list[str | None]:
    """The `cells` of a data frame's `column`, carrying its values unless those are mere text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = column.cat.categories
        if labels.dtype.kind not in "biuf":
            # AnnData makes categories of all text, measurements with one word among them too.
            if sum(number(str(label)) is not None for label in labels) > MOST_LEVELS:
                return list(cells)
            names = pd.CategoricalDtype(labels.astype(str).unique(), column.cat.ordered)
            column = column.astype(object).astype("str").astype(names)
    elif column.dtype == np.float32:  # 84.1, and not 84.0999984741211.
        column = column.astype(str).astype(float)
    elif column.dtype.kind not in "biufmM":
        if pd.api.types.infer_dtype(column) != "boolean":
            return list(cells)
        column = column.astype("boolean")
    typed: dict[str | None, TypedCell] = {}
    for cell, value in zip(cells, column, strict=True):
        if cell is not None and cell not in typed:
            typed[cell] = TypedCell(cell)
            typed[cell].value, typed[cell].dtype = value, column.dtype
    return [typed.get(cell) for cell in cells]


def clinical_frame(
    columns: Mapping[str, Cells], sample_ids: Sequence[str], *, respell: bool = True
) -> pd.DataFrame:
    """Columns of cells, in the order of the samples, as numbers, categories or text.

    Without `respell`, a column stays text if its numbers would be shown otherwise than they are
    written, as 2.50 would.
    """
    typed = {name: _typed(name, cells, respell) for name, cells in columns.items()}
    frame = pd.DataFrame(typed, pd.RangeIndex(len(sample_ids)))
    return frame.set_axis(pd.Index(sample_ids, name="sample"))


def _typed(name: str, cells: Cells, respell: bool) -> pd.Series:
    cells = [None if not cell or cell.casefold() in UNKNOWN else cell for cell in cells]
    dtypes = {getattr(cell, "dtype", None) for cell in cells if cell}
    if len(dtypes) == 1 and (dtype := dtypes.pop()) is not None:
        return _restored([getattr(cell, "value", None) for cell in cells], dtype)
    counts = Counter(map(str, filter(None, cells)))
    if plain(name) in IDS and respell:
        return pd.Series([cell and str(cell) for cell in cells], dtype="str")
    # In the genotypes AA, Aa and aa, the case is the value.
    genotypes = all(map(_GENOTYPE.fullmatch, counts))
    key: Callable[[str], str] = level_key if not respell else str if genotypes else _word_key
    commonest: dict[str, str] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        commonest.setdefault(key(cell), cell)
    spelling = {cell: commonest[key(cell)] for cell in counts}
    labels = pd.Series([spelling.get(cell or "") for cell in cells], dtype="str")
    numbers = {label: number(label) for label in commonest.values()}
    if None in numbers.values():
        repeated = len(commonest) < counts.total() or len(commonest) <= MOST_LEVELS
        levels = [label for _, label in sorted(commonest.items())]
        return labels.astype(pd.CategoricalDtype(levels)) if repeated else labels
    if any(
        _IDENTIFIER.fullmatch(label) or not (respell or as_text(value) == label)
        for label, value in numbers.items()
    ):
        return labels
    values = labels.map(numbers).astype(float)
    return values.astype(int) if ((values % 1 == 0) & (values.abs() < 2**53)).all() else values


def _word_key(cell: str) -> str:
    """A word is also the same with a full stop, and in full-width letters."""
    if any(map(str.isalpha, cell)):
        cell = unicodedata.normalize("NFKC", cell).removesuffix(".")
    return level_key(cell)


def _restored(values: list[Any], dtype: Any) -> pd.Series:
    if isinstance(dtype, pd.CategoricalDtype):
        return pd.Series(values, dtype=dtype).cat.remove_unused_categories()
    if dtype.kind in "biu" and None in values:  # NumPy's booleans and integers cannot be missing.
        dtype = "boolean" if dtype.kind == "b" else "Int64"
    return pd.Series(values, dtype=dtype)
