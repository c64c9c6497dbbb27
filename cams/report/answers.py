"""The questions that a result opens with, and the phrases that name genes in their answers."""

from collections.abc import Iterable

WHO, GENES, SIZE, SURE, CAUTION = "Who", "Which genes", "How much", "How sure", "Caution"
NAMED = 5

Answers = dict[str, str]
"""A few plain sentences for each question, in order."""
Signed = Iterable[tuple[str, float]]
"""Genes' names, the strongest first, each with a number whose sign is its direction."""


def joined(names: Iterable[str]) -> str:
    """A, B and C."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _by_direction(genes: Signed) -> dict[bool, str]:
    """The first genes that rise, and the first that fall. The strongest gene's side leads."""
    sides: dict[bool, list[str]] = {}
    for name, value in genes:
        sides.setdefault(bool(value > 0), []).append(name)
    return {rises: joined([*dict.fromkeys(names)][:NAMED]) for rises, names in sides.items()}


def high_and_low(genes: Signed) -> str:
    """high in A and B, and low in C"""
    sides = _by_direction(genes).items()
    return ", and ".join(f"{'high' if rises else 'low'} in {names}" for rises, names in sides)


def goes_with(genes: Signed, directions: tuple[str, str], event: str) -> str:
    """`directions` are an outcome family's."""
    return " ".join(
        f"Higher expression of {names} goes with {directions[rises].format(event=event)}."
        for rises, names in _by_direction(genes).items()
    )
