"""Lists and counts as messages and notes spell them."""

import math
from collections.abc import Iterable
from difflib import get_close_matches

from cams_core.errors import InputError as InputError


def quoted(text: object) -> str:
    """A user's text, cut short so that one cell cannot flood a message."""
    text = str(text)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listing(items: Iterable[object], limit: int = 5) -> str:
    """'a', 'b', 'c' and 4 more."""
    items = list(items)
    shown = ", ".join(map(quoted, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(what: str, name: str, place: str, known: Iterable[str]) -> InputError:
    """The error for a column, sheet or layer that is not there."""
    known = list(known)
    by_case = {choice.casefold(): choice for choice in known}
    close = get_close_matches(name.casefold(), by_case, n=1)
    hint = f" Did you mean {quoted(by_case[close[0]])}?" if close else ""
    choices = f"Its {what}s are {listing(known, 30)}." if known else f"It has no {what}s."
    return InputError(f"There is no {what} {quoted(name)} in {place}.{hint} {choices}")


def empirical_p(p: float, draws: int) -> str:
    """'p = 0.012', or 'p at most 0.002' where no permutation or draw reached the real data."""
    if p * (draws + 1) < 1.5:
        return f"p at most {math.ceil(p * 1e5 - 1e-6) / 1e5:.3g}"
    return f"p = {p:.3g}" if f"{p:.2g}" in ("0.05", "0.1") else f"p = {p:.2g}"
