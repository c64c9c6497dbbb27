"""The collapsed Gibbs sweep (MacEachern, 1994; Neal, 2000), with the mass parameter integrated out.

Each cluster's predictive density is cached in one column of a float32 table, so a gene is weighed
against all clusters in a few vector loops. Columns NULL and CHANGED stand for new clusters.
"""

import math
from typing import Any

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import part, step
from cams_core.mixture.clusters import (
    CHANGED,
    NULL,
    SIZE,
    SQUARES,
    SUMS,
    WEIGHT,
    Base,
    add_row,
    posterior_rate,
)
from cams_core.mixture.vectorised import LANES, choose, f32, log1p

LEVEL, POWER, STEEPNESS, CENTRES = 0, 1, 2, 3
"""The table's rows. From CENTRES on, each coordinate has its centre and then its spread."""

FIRST_CLUSTER = 2


@step
def refresh(table: Floats, sums: Floats, slot: int, flag: int, base: Base) -> None:
    """Cache the predictive density of the cluster in `slot`, times its size if it has members."""
    size = int(sums[slot, SIZE])
    coordinates = sums.shape[1] - SUMS
    if base.conjugate:
        rate = posterior_rate(sums, slot, flag, base)
        table[LEVEL, slot] = base.log_joining[size, flag] - base.degrees / 2 * math.log(rate)
        table[POWER, slot] = base.shape + (size + 1) * base.degrees / 2
        table[STEEPNESS, slot] = 0.5 / rate
        for j in range(coordinates):
            table[CENTRES + 2 * j, slot] = base.shrinkage[size, flag, j] * sums[slot, SUMS + j]
            table[CENTRES + 2 * j + 1, slot] = 1 - base.shrinkage[size + 1, flag, j]
    else:
        table[LEVEL, slot] = math.log(max(size, 1))
        for j in range(coordinates):
            variance = base.variances[flag, j] / (1 + sums[slot, WEIGHT] * base.variances[flag, j])
            table[CENTRES + 2 * j, slot] = variance * sums[slot, SUMS + j]
            table[CENTRES + 2 * j + 1, slot] = variance


@step
def weigh_student(table: Floats, width: int, rows: Floats, gene: int, weights: Floats) -> None:
    """Log weights where clusters share a precision: a multivariate t density."""
    within = rows[gene, SQUARES]
    for column in range(SUMS, rows.shape[1]):
        within -= rows[gene, column] ** 2
    for slot in range(width):
        weights[slot] = f32(max(within, 0.0))
    for j in range(rows.shape[1] - SUMS):
        z = f32(rows[gene, SUMS + j])
        row = np.uint64(CENTRES + 2 * j)
        for slot in range(width):
            gap = z - table[row, slot]
            weights[slot] += table[row + np.uint64(1), slot] * gap * gap
    for slot in range(width):
        surprise = log1p(weights[slot] * table[STEEPNESS, slot])
        weights[slot] = table[LEVEL, slot] - table[POWER, slot] * surprise


@step
def weigh_normal(
    table: Floats, width: int, rows: Floats, gene: int, weights: Floats, products: Floats
) -> None:
    """Log weights where the gene's precision is given: a normal density."""
    precision = f32(rows[gene, WEIGHT])
    coordinates = rows.shape[1] - SUMS
    for slot in range(width):
        weights[slot] = table[LEVEL, slot]
        products[slot] = 1
    for j in range(coordinates):
        z = f32(rows[gene, SUMS + j] / rows[gene, WEIGHT])
        row = np.uint64(CENTRES + 2 * j)
        for slot in range(width):
            gap = z - table[row, slot]
            spread = f32(1) + precision * table[row + np.uint64(1), slot]
            weights[slot] -= f32(0.5) * precision * gap * gap / spread
            products[slot] *= spread
        if j % 4 == 3 or j == coordinates - 1:  # Longer products could overflow.
            for slot in range(width):
                weights[slot] -= f32(0.5) * log1p(products[slot] - f32(1))
                products[slot] = 1


@step
def widen(table: Floats, sums: Floats, width: int, needed: int) -> int:
    """Make at least `needed` slots usable; the added ones are empty and have no weight."""
    while width < needed:
        table[:, width : width + LANES] = 0
        table[LEVEL, width : width + LANES] = -np.inf
        sums[width : width + LANES] = 0
        width += LANES
    return width


@part
def gibbs_sweep(
    rows: Floats,
    labels: Ints,
    flags: Ints,
    null_share: float,
    base: Base,
    log_opening: Floats,
    lots: int,
    rng: np.random.Generator,
) -> Ints:
    """Reassign every gene, in place. Returns the new clusters' flags.

    With `lots` above 1, the clusters are first dealt at random into that many lots, and genes move
    within their lot. Given the deal, each lot is a Dirichlet process with mass alpha / lots, so the
    posterior is kept exactly, and a sweep's cost no longer grows with the number of clusters.
    """
    genes, count = len(rows), len(flags)
    lot_of = np.empty(count, np.int64)
    for cluster in range(count):
        lot_of[cluster] = int(rng.random() * lots)
    capacity = genes + FIRST_CLUSTER + LANES
    table = np.empty((CENTRES + 2 * (rows.shape[1] - SUMS), capacity), np.float32)
    sums = np.empty((capacity, rows.shape[1]))
    weights, products = np.empty(capacity, np.float32), np.empty(capacity, np.float32)
    slot_flags, vacant = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    slot_of, members = np.empty(count, np.int64), np.empty(genes, np.int64)
    gene_lots = np.empty(genes, np.int64)
    for gene in range(genes):
        gene_lots[gene] = lot_of[labels[gene]]
    new_flags, named = np.empty(genes, np.int8), 0

    for lot in range(lots):
        used, vacancies, population = FIRST_CLUSTER, 0, 0
        slot_flags[NULL], slot_flags[CHANGED] = NULL, CHANGED
        for cluster in range(len(flags)):
            if lot_of[cluster] == lot:
                slot_of[cluster], slot_flags[used] = used, flags[cluster]
                used += 1
        width = widen(table, sums, 0, used)
        for gene in range(genes):
            if gene_lots[gene] == lot:
                members[population] = gene
                population += 1
                labels[gene] = slot_of[labels[gene]]
                add_row(sums, labels[gene], rows, gene, 1.0)
        for slot in range(used):
            refresh(table, sums, slot, slot_flags[slot], base)
        new_null = table[LEVEL, NULL] + np.log(null_share / lots)
        new_changed = table[LEVEL, CHANGED] + np.log((1 - null_share) / lots)

        for member in range(population):
            gene = members[member]
            # Of the other slots' type, so that `refresh` compiles once.
            home: Any = np.int64(labels[gene])
            add_row(sums, home, rows, gene, -1.0)
            if sums[home, SIZE] > 0:
                refresh(table, sums, home, slot_flags[home], base)
            else:
                table[LEVEL, home] = -np.inf
                sums[home] = 0
                vacant[vacancies] = home
                vacancies += 1
                count -= 1
                home = slot_flags[home]
            table[LEVEL, NULL] = new_null + log_opening[count]
            table[LEVEL, CHANGED] = new_changed + log_opening[count]
            if base.conjugate:
                weigh_student(table, width, rows, gene, weights)
            else:
                weigh_normal(table, width, rows, gene, weights, products)
            slot = choose(weights, width, home, rng.random())
            if slot < FIRST_CLUSTER:
                flag = slot
                if vacancies:
                    vacancies -= 1
                    slot = vacant[vacancies]
                else:
                    slot, used = used, used + 1
                    width = widen(table, sums, width, used)
                slot_flags[slot] = flag
                count += 1
            labels[gene] = slot
            add_row(sums, slot, rows, gene, 1.0)
            refresh(table, sums, slot, slot_flags[slot], base)

        names = vacant  # Its work is done for this lot.
        for slot in range(FIRST_CLUSTER, used):
            if sums[slot, SIZE] > 0:
                names[slot], new_flags[named] = named, slot_flags[slot]
                named += 1
        for member in range(population):
            labels[members[member]] = names[labels[members[member]]]
    return new_flags[:named]
