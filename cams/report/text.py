"""Numbers and names as figures and pages show them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

ABSENT = "\N{EN DASH}"


def p_value(value: Any) -> str:
    """Two significant digits, or three where two would round to the 0.05 or 0.1 that it is not."""
    if pd.isna(value):
        return ABSENT
    if value < 1e-300:
        return "<1e-300"
    text = f"{value:.2g}"
    return f"{value:.3g}" if text in ("0.05", "0.1") else text


def decimal(value: Any, places: int = 2) -> str:
    if pd.isna(value):
        return ABSENT
    return f"{value:z,.{places}f}".replace("-", "\N{MINUS SIGN}")


def interval(low: Any, high: Any) -> str:
    return ABSENT if pd.isna(low) else f"{decimal(low)} to {decimal(high)}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def count(value: Any) -> str:
    return ABSENT if pd.isna(value) else f"{int(value):,}"


def label(text: object, longest: int = 26) -> str:
    """A user's text as a figure can hold it: short, and without what XML forbids."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return shown if len(shown) <= longest else f"{shown[: longest - 1]}…"


def gene_names(ids: Iterable[str], symbols: Iterable[Any]) -> list[str]:
    """Symbols where they are known, else ids."""
    pairs = zip(ids, symbols, strict=True)
    return [gene if pd.isna(symbol) or not symbol else symbol for gene, symbol in pairs]
