"""Contrasts as people write them: `Cold@3 - Control@3`, `(Cold + Heat)/2 - Control`."""

import re

import numpy as np

from cams_core.arrays import Floats
from cams_core.errors import InputError
from cams_core.mixture.layout import Layout, unknown_level

NUMBER = r"\d*\.?\d+"


def _with_plain_names(text: str, levels: list[str]) -> str:
    """Level i becomes `xi`, so that formulaic sees nothing else but numbers and arithmetic."""

    def plain(match: re.Match[str]) -> str:
        if match["unknown"]:
            raise unknown_level("level", match["unknown"].strip(), levels)
        return f" x{levels.index(match['level'])} " if match["level"] else match.group()

    names = "|".join(map(re.escape, sorted(levels, key=len, reverse=True)))
    end = r"(?=\s*(?:[-+*/()]|$))"
    factor = rf"{NUMBER}(?=\s*\*)|/\s*{NUMBER}{end}|\*\s*(?!(?:{names}){end}){NUMBER}{end}"
    piece = rf"\s*(?:{factor}|(?P<level>{names}){end}|[-+*/()]|(?P<unknown>[^-+*/()]+))"
    # formulaic would take the two signs of `B + -1*A` for one operator.
    return re.sub(r"(?<=[-+*])\s*([-+])", r"(\g<1>1)*", re.sub(piece, plain, text.strip()))


def parse_contrast(text: str, layout: Layout) -> Floats:
    """The weights, shape (coefficients,). Levels may hold spaces and hyphens, or be numbers."""
    from formulaic.errors import FormulaicError
    from formulaic.utils.constraints import LinearConstraints

    levels = {
        level: np.mean([layout.unit(c.name) for c in layout.cells if c.treatment == level], axis=0)
        for level in layout.treatments
    } | {name: layout.unit(name) for name in layout.names}
    formula, names = _with_plain_names(text, [*levels]), [f"x{i}" for i in range(len(levels))]
    try:
        parsed = LinearConstraints.from_spec(formula, names)
        weights = parsed.constraint_matrix.sum(axis=0) @ np.array([*levels.values()])
    except (FormulaicError, ArithmeticError, RuntimeError, SyntaxError):
        weights = np.zeros(1)
    if not weights.any() or parsed.constraint_values.any():
        raise InputError(
            f"'{text}' is not a contrast. Write a sum of levels with weights, such as "
            "'B - A' or '(B + C)/2 - A'."
        )
    total = weights[: len(layout.cells)].sum()
    if abs(total) > 1e-9:
        raise InputError(
            f"The weights of the contrast '{text}' add up to {total:.3g}. They must add up to 0, "
            "since only differences between groups are estimated."
        )
    return weights
