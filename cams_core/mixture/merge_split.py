"""Merge-split proposals: sequentially allocated (Dahl, 2003) and Jain and Neal's (2004).

Two genes anchor two sides, and the other members of their clusters are allocated between them.
The null flags are summed out, so they must be redrawn afterwards.
"""

import math

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import part
from cams_core.mixture.clusters import SIZE, Base, add_row, evidence

JOINED = 2
"""The scratch rows are the two sides, and then their union."""


@part
def log_split_odds(sides: Floats, null_share: float, base: Base) -> float:
    """The posterior odds of the two sides against their union, but for opening a cluster."""
    sides[JOINED] = 0
    odds = 0.0
    for side in range(2):
        add_row(sides, JOINED, sides, side, 1.0)
        odds += math.lgamma(sides[side, SIZE]) + evidence(sides, side, null_share, base)[0]
    return odds - math.lgamma(sides[JOINED, SIZE]) - evidence(sides, JOINED, null_share, base)[0]


@part
def allocate(
    rows: Floats,
    others: Ints,
    places: Ints,
    forced: Ints,
    sides: Floats,
    null_share: float,
    base: Base,
    rng: np.random.Generator,
) -> float:
    """One pass over `others`; returns the log probability of the places that they took.

    A gene whose place is -1 is on neither side yet. Where `forced` is not -1, it names the place.
    """
    scores, trials = np.empty(2), np.empty(2)
    for side in range(2):
        scores[side] = evidence(sides, side, null_share, base)[0]
    log_chance = 0.0
    for index in range(len(others)):
        gene, place = others[index], places[index]
        if place >= 0:
            add_row(sides, place, rows, gene, -1.0)
            scores[place] = evidence(sides, place, null_share, base)[0]
        for side in range(2):
            for column in range(rows.shape[1]):
                sides[JOINED, column] = sides[side, column] + rows[gene, column]
            trials[side] = evidence(sides, JOINED, null_share, base)[0]
        gain = (trials[1] - scores[1]) - (trials[0] - scores[0])
        odds = sides[1, SIZE] / sides[0, SIZE] * math.exp(min(gain, 600.0))
        place = forced[index] if forced[index] >= 0 else int(rng.random() * (1 + odds) >= 1)
        log_chance += np.log((odds if place else 1.0) / (1 + odds))
        add_row(sides, place, rows, gene, 1.0)
        places[index], scores[place] = place, trials[place]
    return log_chance


@part
def merge_split(
    rows: Floats,
    labels: Ints,
    sums: Floats,
    count: int,
    null_share: float,
    base: Base,
    log_opening: Floats,
    scans: int,
    rng: np.random.Generator,
) -> int:
    """Make one proposal, updating `labels` and `sums`, and return the number of clusters.

    `scans` is Jain and Neal's number of intermediate scans, or 0 for sequential allocation.
    """
    genes = len(rows)
    first = int(rng.random() * genes)
    second = (first + 1 + int(rng.random() * (genes - 1))) % genes
    kept, other = int(labels[first]), int(labels[second])
    splitting = kept == other
    threshold = np.log(rng.random())
    sides = np.zeros((3, rows.shape[1]))
    if not splitting:
        add_row(sides, 0, sums, kept, 1.0)
        add_row(sides, 1, sums, other, 1.0)
        threshold += log_opening[count - 1] + log_split_odds(sides, null_share, base)
        if threshold > 0:  # Even a certain reverse move would not be enough: most merges end here.
            return count

    others, size = np.empty(genes, np.int64), 0
    for gene in range(genes):
        if (labels[gene] == kept or labels[gene] == other) and gene != first and gene != second:
            position = int(rng.random() * (size + 1))
            others[size] = others[position]
            others[position] = gene
            size += 1
    others = others[:size]
    places, forced = np.full(size, -1), np.full(size, -1)
    sides[:] = 0
    add_row(sides, 0, rows, first, 1.0)
    add_row(sides, 1, rows, second, 1.0)
    if scans:
        for index in range(size):
            places[index] = rng.random() < 0.5
            add_row(sides, places[index], rows, others[index], 1.0)
        for _ in range(scans):
            allocate(rows, others, places, forced, sides, null_share, base, rng)
    if not splitting:
        for index in range(size):
            forced[index] = labels[others[index]] == other
    log_chance = allocate(rows, others, places, forced, sides, null_share, base, rng)

    if splitting:
        if threshold >= log_opening[count] + log_split_odds(sides, null_share, base) - log_chance:
            return count
        labels[second] = count
        for index in range(size):
            if places[index]:
                labels[others[index]] = count
        sums[count] = 0
        add_row(sums, count, sides, 1, 1.0)
        add_row(sums, kept, sides, 1, -1.0)
        return count + 1
    if threshold >= log_chance:
        return count
    add_row(sums, kept, sums, other, 1.0)
    for column in range(rows.shape[1]):  # The last cluster takes the freed label.
        sums[other, column] = sums[count - 1, column]
    for gene in range(genes):
        label = kept if labels[gene] == other else labels[gene]
        labels[gene] = other if label == count - 1 else label
    return count - 1
