"""One iteration of BEMMA or SIMTAC.

BEMMA has one partition, whose clusters share effects and precision. SIMTAC has two, and each is
conjugate given the other's parameters, so the same moves serve all three.
"""

import math
from typing import NamedTuple

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import kernel, pasted, step
from cams_core.mixture.clusters import (
    CHANGED,
    NULL,
    SIZE,
    Base,
    draw_parameters,
    evidence,
    gene_rows,
    tally,
)
from cams_core.mixture.gibbs import gibbs_sweep
from cams_core.mixture.merge_split import merge_split
from cams_core.mixture.missing import Gaps, complete

TRACES = ("clusters", "entropy", "log_marginal")

Draw = tuple[Floats, Floats, Floats]
"""Each of shape (clusters, p): the conditional mean and variance of theta, and a draw of it."""


class Model(NamedTuple):
    """What stays fixed during sampling.

    Attributes:
        effects: The base measure of the effects; conjugate for BEMMA.
        noise: The base measure of SIMTAC's precisions, which has no coordinates.
        log_opening: By the number of clusters K, the prior's weight for opening another.
    """

    effects: Base
    noise: Base
    log_opening: Floats
    gaps: Gaps


class Moves(NamedTuple):
    """What an iteration does to a partition: see `gibbs_sweep` and `merge_split`."""

    gibbs: bool = True
    lots: int = 1
    proposals: int = 5
    scans: int = 0


class Chain(NamedTuple):
    """A chain's whole state, changed in place. `null_share` holds pi_0; 0 means no point mass."""

    labels: Ints
    gene_flags: Ints
    null_share: Floats
    noise_labels: Ints
    precisions: Floats
    z: Floats
    within: Floats


@step
def _cluster_count(labels: Ints) -> int:
    """`labels.max() + 1`, which takes far longer to compile."""
    count = 0
    for gene in range(len(labels)):
        count = max(count, labels[gene] + 1)
    return count


@pasted
def move_partition(
    rows: Floats,
    labels: Ints,
    flags: Ints,
    null_share: float,
    base: Base,
    log_opening: Floats,
    moves: Moves,
    rng: np.random.Generator,
) -> Floats:
    """Update `labels` in place, and return the clusters' sums."""
    count = len(flags)
    if moves.gibbs:
        count = len(
            gibbs_sweep(rows, labels, flags, null_share, base, log_opening, moves.lots, rng)
        )
    sums = tally(rows, labels, count + moves.proposals)
    for _ in range(moves.proposals):
        count = merge_split(
            rows, labels, sums, count, null_share, base, log_opening, moves.scans, rng
        )
    return sums[:count]


@pasted
def update_precisions(
    model: Model, chain: Chain, thetas: Floats, moves: Moves, rng: np.random.Generator
) -> None:
    """SIMTAC's second partition, given each gene's squared distance from its cluster's effects."""
    errors = chain.within.copy()
    for gene in range(len(errors)):
        for j in range(thetas.shape[1]):
            errors[gene] += (chain.z[gene, j] - thetas[chain.labels[gene], j]) ** 2
    rows = gene_rows(np.empty((len(errors), 0)), errors, chain.precisions, model.noise)
    flags = np.full(_cluster_count(chain.noise_labels), CHANGED, np.int8)
    moves = Moves(moves.gibbs, 1, moves.proposals // 5 if moves.gibbs else 1, moves.scans)
    sums = move_partition(
        rows, chain.noise_labels, flags, 0.0, model.noise, model.log_opening, moves, rng
    )
    precisions = draw_parameters(sums, np.full(len(sums), CHANGED, np.int8), model.noise, rng)[0]
    for gene in range(len(errors)):
        chain.precisions[gene] = precisions[chain.noise_labels[gene]]


@kernel
def advance(
    model: Model,
    chain: Chain,
    moves: Moves,
    traces: Floats,
    null_chances: Floats,
    rng: np.random.Generator,
) -> Draw:
    """Run one iteration for each row of `traces`, and fill that row with the TRACES.

    Each gene's chance of being null is added to `null_chances`. Returns the last iteration's draw.
    """
    base, labels, genes = model.effects, chain.labels, len(chain.labels)
    rows_vary = not base.conjugate or len(model.gaps.genes) > 0
    rows = gene_rows(chain.z, chain.within, chain.precisions, base)
    draw: Draw = (rows, rows, rows)  # Replaced in the last iteration at the latest.
    flags = np.empty(_cluster_count(labels), np.int8)
    for gene in range(genes):
        flags[labels[gene]] = chain.gene_flags[gene]

    for sweep in range(len(traces)):
        null_share = chain.null_share[0]
        sums = move_partition(rows, labels, flags, null_share, base, model.log_opening, moves, rng)
        count = len(sums)
        flags, chances = np.empty(count, np.int8), np.empty(count)
        entropy, log_marginal, nulls = 0.0, 0.0, 0
        for cluster in range(count):
            score, chances[cluster] = evidence(sums, cluster, null_share, base)
            flags[cluster] = NULL if rng.random() < chances[cluster] else CHANGED
            nulls += flags[cluster] == NULL
            log_marginal += score
            entropy -= sums[cluster, SIZE] / genes * math.log(sums[cluster, SIZE] / genes)
        traces[sweep, 0], traces[sweep, 1], traces[sweep, 2] = count, entropy, log_marginal
        for gene in range(genes):
            null_chances[gene] += chances[labels[gene]]
            chain.gene_flags[gene] = flags[labels[gene]]
        if null_share > 0:
            null_part = rng.standard_gamma(1.0 + nulls)
            chain.null_share[0] = null_part / (null_part + rng.standard_gamma(1.0 + count - nulls))

        if rows_vary or sweep == len(traces) - 1:
            precisions, means, variances, thetas = draw_parameters(sums, flags, base, rng)
            draw = means, variances, thetas
            if base.conjugate:
                for gene in range(genes):
                    chain.precisions[gene] = precisions[labels[gene]]
            else:
                update_precisions(model, chain, thetas, moves, rng)
            complete(chain.z, chain.within, model.gaps, labels, thetas, chain.precisions, rng)
            rows = gene_rows(chain.z, chain.within, chain.precisions, base)
    return draw
