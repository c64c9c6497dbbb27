"""What the text of one cell means: missing, a number, or neither."""

import math
import re

# "None" is absent on purpose: as a therapy or a response it is a value.
_MISSING = (
    *("", "NA", "N/A", "NaN", "null", "<NA>", "NaT", ".", "-", "--", "---", "'--", "?"),
    *("#N/A", "#NA", "#NUM!", "#DIV/0!", "#VALUE!", "#NULL!", "#REF!", "n.a.", "\u2013", "\u2014"),
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]"),
    *("[Pending]", "[Completed]", "[Not Reported]"),
)
MISSING = frozenset(mark.casefold() for mark in _MISSING)
MISSING_SPELLINGS = sorted({*_MISSING, *MISSING, *(mark.upper() for mark in _MISSING)})

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def cleaned(cell: str | None) -> str | None:
    """The cell without the spaces around it, or None if it says that the value is missing."""
    if cell is None:
        return None
    cell = cell.strip()
    return None if cell.casefold() in MISSING else cell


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


def plain(name: str) -> str:
    """A column name without case and punctuation, to look it up among known names."""
    return re.sub(r"[\W_]+", "", name).casefold()
