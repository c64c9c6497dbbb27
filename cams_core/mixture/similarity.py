"""Co-clustering in the posterior draws, without a genes-by-genes matrix.

`draws` has shape (draws, genes), with labels from 0 and none skipped. p_ij, the posterior
similarity, is the share of draws in which genes i and j have one label.
"""

from typing import TypeVar

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import loop
from cams_core.stages import checkpoint

Rows = TypeVar("Rows", bound=np.ndarray)


def spaced(rows: Rows, count: int) -> Rows:
    """At most `count` evenly spaced rows."""
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]


@loop
def _overlaps_with(
    labels: Ints, order: Ints, others: Ints, weights: Floats, cells: Floats, totals: Floats
) -> None:
    """`cells` are zeros, and are left so."""
    for draw in range(len(others)):
        start, total = 0, 0.0
        for end in range(1, len(order) + 1):
            cells[others[draw, order[end - 1]]] += weights[order[end - 1]]
            if end == len(order) or labels[order[end]] != labels[order[start]]:
                for position in range(start, end):
                    cell = others[draw, order[position]]
                    total += cells[cell] ** 2
                    cells[cell] = 0
                start = end
        totals[draw] = total


def overlaps(draws: Ints, weights: Floats) -> Floats:
    """Shape (draws, draws): the sum of the squared cells of a pair's weighted contingency table."""
    draws = np.array(draws, np.int32, order="C")
    table, cells = np.zeros((len(draws), len(draws))), np.zeros(draws.shape[1])
    for index, labels in enumerate(draws):
        checkpoint()
        row = table[index, index:]
        _overlaps_with(labels, np.argsort(labels), draws[index:], weights, cells, row)
        table[index:, index] = row
    return table
