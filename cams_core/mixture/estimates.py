"""Five point estimates of the clustering. Only the hierarchical one forms the matrix of p_ij."""

from typing import NamedTuple

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import loop, step
from cams_core.errors import InputError
from cams_core.mixture.settings import Estimate
from cams_core.mixture.similarity import overlaps, spaced
from cams_core.stages import checkpoint

MOST_GENES_HIERARCHICAL = 15_000
STARTING_DRAWS = 40
LEAST_GAIN = 1e-4
"""The search on the adjusted Rand index stops when a pass over the genes adds less."""


class CrossTables(NamedTuple):
    """Each draw's sparse cross-table with the estimate, which single moves keep up to date.

    Gene g's cluster in draw b is row rows[g, b]. That row has lengths[row] cells, which stand in
    `cells` from `row` on as pairs of a cluster of the estimate and a count.
    """

    rows: Ints
    lengths: Ints
    cells: Ints


@step
def _count(tables: CrossTables, gene: int, cluster: int, change: int) -> None:
    rows, lengths, cells = tables
    for draw in range(rows.shape[1]):
        row = cell = np.int64(rows[gene, draw])
        end = row + lengths[row]
        while cell < end and cells[cell, 0] != cluster:
            cell += 1
        if cell == end:
            cells[cell, 0], cells[cell, 1] = cluster, 0
            lengths[row] += 1
        cells[cell, 1] += change
        if cells[cell, 1] == 0:
            cells[cell, 0], cells[cell, 1] = cells[end - 1, 0], cells[end - 1, 1]
            cells[end - 1, 1] = 0
            lengths[row] -= 1


@loop
def _fill(tables: CrossTables, labels: Ints) -> None:
    for gene in range(len(labels)):
        _count(tables, gene, labels[gene], 1)


def _improve(tables: CrossTables, labels: Ints, threshold: float) -> int:
    """Move each gene to where the sum of p_ij - threshold is greatest; count the moves."""
    return _move(tables, labels, threshold, np.zeros((3, len(labels) + 1), np.int64))


@loop
def _move(tables: CrossTables, labels: Ints, threshold: float, work: Ints) -> int:
    rows, lengths, cells = tables
    genes, draws = rows.shape
    sizes, shared, touched = work[0], work[1], work[2]
    for gene in range(genes):
        sizes[labels[gene]] += 1
    moves = 0
    for gene in range(genes):
        home, found = labels[gene], 0
        for draw in range(draws):
            row = rows[gene, draw]
            for cell in range(row, row + lengths[row]):
                touched[found] = cluster = cells[cell, 0]
                found += shared[cluster] == 0
                shared[cluster] += cells[cell, 1]
        sizes[home] -= 1
        shared[home] -= draws
        best, best_score = home, shared[home] / draws - threshold * sizes[home] + 1e-9
        if best_score < 0:
            best, best_score = -1, 0.0
        for index in range(found):
            cluster = touched[index]
            score = shared[cluster] / draws - threshold * sizes[cluster]
            shared[cluster] = 0
            if score > best_score:
                best, best_score = cluster, score
        if best < 0:
            best = 0
            while sizes[best]:
                best += 1
        if best != home:
            _count(tables, gene, home, -1)
            _count(tables, gene, best, 1)
            labels[gene] = best
            moves += 1
        sizes[best] += 1
    return moves


def _cross_tables(draws: Ints, labels: Ints) -> CrossTables:
    rows = np.empty(draws.shape[::-1], np.int32)
    for index, draw in enumerate(draws):
        sizes = np.bincount(draw)
        rows[:, index] = index * len(draw) + (np.cumsum(sizes) - sizes)[draw]
    tables = CrossTables(rows, np.zeros(draws.size, np.int32), np.zeros((draws.size, 2), np.int32))
    _fill(tables, labels)
    return tables


def _pairs(labels: Ints) -> float:
    sizes = np.bincount(labels)
    return float(sizes @ (sizes - 1) / 2)


def least_squares(draws: Ints) -> Ints:
    """The draw nearest to p_ij in squared distance (Dahl, 2006)."""
    table = overlaps(draws, np.ones(draws.shape[1]))
    return np.array(draws[np.argmin(table.diagonal() - 2 * table.mean(axis=1))], np.int64)


def binder(draws: Ints) -> Ints:
    """A greedy search from the least-squares draw, on the same loss."""
    labels = least_squares(draws)
    tables = _cross_tables(draws, labels)
    while _improve(tables, labels, 0.5):
        checkpoint()
    return labels


def adjusted_rand(draws: Ints) -> Ints:
    """Maximise the adjusted Rand index with p_ij in place of the truth.

    The index is a ratio, so Dinkelbach's method applies: if beta is the expected share of pairs
    that are together and r the index so far, each pass has the threshold beta + r (1/2 - beta).
    """
    genes = draws.shape[1]
    labels = least_squares(spaced(draws, STARTING_DRAWS))
    tables = _cross_tables(draws, labels)
    expected = float(np.mean([_pairs(draw) for draw in draws]))
    beta = expected / (genes * (genes - 1) / 2)
    best = -np.inf
    while True:
        checkpoint()
        counts = tables.cells[:, 1]
        agreeing = (np.einsum("i,i", counts, counts, dtype=float) / len(draws) - genes) / 2
        claimed = _pairs(labels)
        room = (claimed + expected) / 2 - claimed * beta
        index = (agreeing - claimed * beta) / room if room > 0 else 1.0
        if index < best + LEAST_GAIN:
            return labels
        best = index
        _improve(tables, labels, beta + index * (0.5 - beta))


def check_hierarchical(genes: int) -> None:
    if genes > MOST_GENES_HIERARCHICAL:
        raise InputError(
            f"The hierarchical estimate compares all pairs of genes and is limited to "
            f"{MOST_GENES_HIERARCHICAL:,} of them; there are {genes:,}. Choose another clustering."
        )


def hierarchical(draws: Ints) -> Ints:
    """Average linkage on 1 - p_ij, cut at the median K (Medvedovic and Sivaganesan, 2002)."""
    import fastcluster
    from scipy.cluster.hierarchy import fcluster
    from scipy.spatial.distance import pdist

    check_hierarchical(draws.shape[1])
    distances = pdist(np.array(draws.T, float, order="C"), "hamming")
    tree = fastcluster.linkage(distances, "average", preserve_input=False)
    tree[:, 2] = np.arange(len(tree))  # Heights tie, and a cut between ties must still give K.
    return np.asarray(fcluster(tree, int(np.median(draws.max(axis=1))) + 1, "maxclust") - 1)


def point_estimate(draws: Ints, log_posteriors: Floats, method: Estimate) -> Ints:
    """Labels from 0, the largest cluster first. The MAP estimate is the most probable draw."""
    searches = {
        "adjusted_rand": adjusted_rand,
        "binder": binder,
        "least_squares": least_squares,
        "hierarchical": hierarchical,
    }
    labels = draws[np.argmax(log_posteriors)] if method == "map" else searches[method](draws)
    _, first, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[inverse]
