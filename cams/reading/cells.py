"""What the text of one cell means: missing, a number, or neither."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

# "None" is absent on purpose: as a therapy or a response it is a value.
MISSING = frozenset(
    {
        *("", "na", "n/a", "n.a.", "nan", "null", "<na>", ".", "?", "-", "--", "---", "'--"),
        *("\u2013", "\u2014", "#n/a", "#na", "#num!", "#div/0!", "#value!", "#null!", "#ref!"),
        *("#name?", "[not available]", "[not applicable]", "[not evaluated]", "[not reported]"),
        *("[unknown]", "[discrepancy]", "[pending]", "[completed]"),
    }
)

_MOST_RESULTS = 30
_DASHES = str.maketrans("\u2013\u2014\u2212", "---")
_PLUS = re.compile(r"\(?[0-4]? ?\++\)?|\+ ?/ ?-|-/\+|\u00b1|pos(itive)?")
_NOT_NULL = re.compile(r"wt|wild.?type|non.?null|present|het(ero\w*)?|mis.?sense")
_PUNCTUATION = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def tidy(cell: str) -> str:
    """The cell without the spaces around it, and with accents in one spelling."""
    if cell.isascii():
        return cell.strip(" \t\r\n\0")
    return unicodedata.normalize("NFC", cell).strip("\ufeff\u200b\0").strip()


def cleaned(cell: str | None) -> str | None:
    """The cell without the spaces around it, or None if it says that the value is missing."""
    if cell is None:
        return None
    cell = tidy(cell)
    return None if cell.casefold() in MISSING else cell


def results_among(cells: Collection[str]) -> dict[str, str]:
    """The different `cells` of a column that look missing but are values there, with their labels.

    A minus is a result beside + or 2+, and so is "null" beside "wild type".
    """
    if len(cells) > _MOST_RESULTS:
        return {}
    said = {cell: tidy(cell).casefold() for cell in cells}
    minus, null = (any(map(rule.fullmatch, said.values())) for rule in (_PLUS, _NOT_NULL))
    spelt_out = any(word.startswith("neg") for word in said.values())
    return {
        cell: tidy(cell).translate(_DASHES)
        for cell, word in said.items()
        if (minus and not spelt_out and not word.translate(_DASHES).strip("-") and word)
        or (null and word == "null" and tidy(cell) != "NULL")
    }


def number(cell: str) -> float | None:
    """The finite number that a cell spells with a decimal point, if it spells one."""
    cell = cell.replace("\u2212", "-")
    return float(cell) if _NUMBER.fullmatch(cell) and math.isfinite(float(cell)) else None


def as_text(value: object) -> str | None:
    """A typed value of a workbook or data frame as a text file would hold it."""
    if value is None:
        return None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value)


def level_key(label: str) -> str:
    """What the spellings of one value share: 'Yes' and 'yes ', or '1' and '1.0'."""
    value = number(label.strip())
    return " ".join(label.casefold().split()) if value is None else str(as_text(value))


def float32_text(values: Iterable[object]) -> list[str | None]:
    """NumPy's float32 values by their shortest digits: 84.1, and not 84.0999984741211."""
    return [cleaned(as_text(float(str(value)))) for value in values]


def plain(name: str) -> str:
    """A column name without case and punctuation, to look it up among known names."""
    return _PUNCTUATION.sub("", name).casefold()


def distinct(names: Iterable[str]) -> list[str]:
    """The names with #2, #3 and so on after repeats, none of which collides with another name."""
    names = list(names)
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            names[index] = f"{name}#{seen[name]}"
    return names
