"""Contrasts as people write them: `Cold@3 - Control@3`, `(Cold + Heat)/2 - Control`."""

import ast
import re

import numpy as np

from cams_core.arrays import Floats
from cams_core.errors import InputError
from cams_core.mixture.layout import Layout, unknown_level

NUMBER = r"\d*\.?\d+"


def _vocabulary(layout: Layout) -> dict[str, Floats]:
    """Each coefficient, and each treatment as the mean of its times."""
    words = {name: layout.unit(name) for name in layout.names}
    for level in layout.treatments:
        own = [layout.unit(cell.name) for cell in layout.cells if cell.treatment == level]
        words.setdefault(level, np.mean(own, axis=0))
    return words


def _evaluate(node: ast.expr, words: list[Floats]) -> Floats | float:
    match node:
        case ast.Name(id=name):
            return words[int(name[1:])]
        case ast.Constant(value=float() as number):
            return number
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return _evaluate(operand, words) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp():
            left, right = _evaluate(node.left, words), _evaluate(node.right, words)
            match node.op, np.ndim(left), np.ndim(right):
                case (ast.Add(), 1, 1):
                    return left + right
                case (ast.Sub(), 1, 1):
                    return left - right
                case (ast.Mult(), 0, _) | (ast.Mult(), _, 0):
                    return left * right
                case (ast.Div(), _, 0) if right != 0:
                    return left / right
    raise SyntaxError


def parse_contrast(text: str, layout: Layout) -> Floats:
    """The weight of each coefficient. Levels may hold spaces and hyphens, or be numbers."""
    words = _vocabulary(layout)
    names = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    token = re.compile(
        rf"\s*(?:(?P<factor>{NUMBER})(?=\s*\*)|(?P<name>{names})(?=\s*(?:[-+*/()]|$))"
        rf"|(?P<sign>[-+*/()])|(?P<other>[^-+*/()]+))"
    )
    pieces = [""]
    for match in token.finditer(text.strip()):
        piece = match.group().strip()
        if match["sign"]:
            pieces.append(piece)
        elif match["factor"] or (pieces[-1] == "/" and re.fullmatch(NUMBER, piece)):
            pieces.append(repr(float(piece)))
        elif match["name"]:
            pieces.append(f"w{[*words].index(piece)}")
        elif pieces[-1] == "*" and re.fullmatch(NUMBER, piece):
            pieces.append(repr(float(piece)))
        else:
            raise unknown_level("level", piece, [*dict.fromkeys([*layout.treatments, *words])])
    try:
        weights = _evaluate(
            ast.parse(" ".join(pieces).strip(), mode="eval").body, [*words.values()]
        )
    except (SyntaxError, RecursionError):
        weights = 0.0
    if not isinstance(weights, np.ndarray) or not weights.any():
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
