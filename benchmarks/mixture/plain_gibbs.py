"""The baseline: a textbook collapsed Gibbs sampler for BEMMA, compiled, in float64.

Each cluster caches its predictive density, so a weight takes one logarithm and one exponential,
and only the two clusters that a gene leaves and joins are refreshed. The mass is updated as in
Escobar and West (1995).
"""

import math

import numpy as np

from cams_core.compiling import kernel, step
from cams_core.mixture.clusters import SIZE, SUMS, add_row, evidence, posterior_rate, tally
from cams_core.mixture.mass import MASS_RATE, MASS_SHAPE

CONSTANT, SHAPE, RATE, CENTRES = 0, 1, 2, 3


@step
def refresh(cache, sums, cluster, flag, base):
    size, p = int(sums[cluster, SIZE]), sums.shape[1] - SUMS
    shape, rate = base.shape + size * base.degrees / 2, posterior_rate(sums, cluster, flag, base)
    cache[cluster, CONSTANT] = base.log_joining[size, flag] + shape * math.log(rate)
    cache[cluster, SHAPE], cache[cluster, RATE] = shape + base.degrees / 2, rate
    for j in range(p):
        cache[cluster, CENTRES + j] = base.shrinkage[size, flag, j] * sums[cluster, SUMS + j]
        cache[cluster, CENTRES + p + j] = 1 - base.shrinkage[size + 1, flag, j]


@step
def log_weight(cache, cluster, z, gene, within):
    distance, p = within, z.shape[1]
    for j in range(p):
        distance += (
            cache[cluster, CENTRES + p + j] * (z[gene, j] - cache[cluster, CENTRES + j]) ** 2
        )
    spread = math.log(cache[cluster, RATE] + distance / 2)
    return cache[cluster, CONSTANT] - cache[cluster, SHAPE] * spread


@kernel
def run(z, within, rows, alone, base, labels, mass, null_share, sweeps, rng):
    """`alone` holds each gene's log m_0 and log m_1. Returns K, entropy, log marginal and mass."""
    genes, count = len(z), labels.max() + 1
    traces = np.empty((sweeps, 4))
    cache, flags = np.empty((genes, CENTRES + 2 * z.shape[1])), np.empty(genes, np.int64)
    weights = np.empty(genes + 2)
    for sweep in range(sweeps):
        sums = tally(rows, labels, genes)
        entropy, log_marginal, nulls = 0.0, 0.0, 0
        for cluster in range(count):
            score, chance = evidence(sums, cluster, null_share, base)
            flags[cluster] = rng.random() >= chance
            nulls += 1 - flags[cluster]
            log_marginal += score
            entropy -= sums[cluster, SIZE] / genes * math.log(sums[cluster, SIZE] / genes)
            refresh(cache, sums, cluster, flags[cluster], base)
        traces[sweep] = float(count), entropy, log_marginal, mass
        null_share = rng.beta(1.0 + nulls, 1.0 + count - nulls)
        rate = MASS_RATE - math.log(rng.beta(mass + 1, float(genes)))
        shape = MASS_SHAPE + count - 1
        mass = rng.standard_gamma(shape + (rng.random() * (shape + genes * rate) < shape)) / rate
        new_null, new_changed = math.log(mass * null_share), math.log(mass * (1 - null_share))

        for gene in range(genes):
            home = labels[gene]
            add_row(sums, home, rows, gene, -1.0)
            if sums[home, SIZE] > 0:
                refresh(cache, sums, home, flags[home], base)
            else:
                count -= 1
                sums[home], cache[home], flags[home] = sums[count], cache[count], flags[count]
                sums[count] = 0
                for other in range(genes):
                    labels[other] = home if labels[other] == count else labels[other]
            weights[count] = new_null + alone[gene, 0]
            weights[count + 1] = new_changed + alone[gene, 1]
            top, total = max(weights[count], weights[count + 1]), 0.0
            for cluster in range(count):
                weights[cluster] = log_weight(cache, cluster, z, gene, within[gene])
                top = max(top, weights[cluster])
            for cluster in range(count + 2):
                total += math.exp(weights[cluster] - top)
                weights[cluster] = total
            chosen = np.searchsorted(weights[: count + 1], rng.random() * total)
            if chosen >= count:
                flags[count], chosen, count = chosen - count, count, count + 1
            labels[gene] = chosen
            add_row(sums, chosen, rows, gene, 1.0)
            refresh(cache, sums, chosen, flags[chosen], base)
    return traces
