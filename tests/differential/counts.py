"""Simulated RNA-seq, in which a gene's dispersion falls with its abundance."""

import numpy as np


def simulate_counts(seed, genes=4000, replicates=3, depths=1.5, clustered=False, share=0.1):
    """Negative binomial counts, the treatments, and the `share` of the genes that differ.

    `depths` is the ratio of the largest library to the smallest. `clustered` changes take
    one of four values.
    """
    rng = np.random.default_rng(seed)
    means = np.exp(rng.normal(4.5, 1.8, genes))
    dispersions = (0.15 + 1 / np.sqrt(means)) ** 2 * 20 / rng.chisquare(20, genes)
    truth = np.arange(genes) < int(genes * share)
    changes = truth * rng.choice([-1, 1], genes) * rng.uniform(0.5, 2, genes)
    if clustered:
        changes = truth * np.resize([-1.5, -0.7, 0.7, 1.5], genes)
    sizes = rng.permutation(np.geomspace(depths**-0.5, depths**0.5, 2 * replicates))
    expected = means[:, None] * sizes * 2 ** np.outer(changes, np.repeat([-0.5, 0.5], replicates))
    shapes = 1 / dispersions[:, None]
    counts = rng.poisson(expected * rng.gamma(shapes, 1 / shapes, expected.shape))
    return counts, ["A"] * replicates + ["B"] * replicates, truth
