"""The Dirichlet process's mass alpha, integrated out.

A partition of G genes into K clusters has prior V(K) prod Gamma(n_k), where V(K) is the mean of
alpha^K Gamma(alpha) / Gamma(alpha + G) under alpha's gamma prior. Sampling with V in place of a
current alpha removes the slow exchange between alpha and K.
"""

import numpy as np
from scipy.special import digamma, gammaln, logsumexp

from cams_core.arrays import Floats, Ints

MASS_SHAPE, MASS_RATE = 1.0, 0.01
NODES = np.linspace(-14.0, 8.0, 89)
"""Quadrature nodes for log alpha, in standard deviations from its mode given K."""


def _integrand(counts: Ints, genes: int) -> tuple[Floats, Floats]:
    """Nodes in log alpha, and the log of the integrand times the step, shape (counts, NODES)."""
    grid = np.linspace(-8.0, np.log((genes + 10) / MASS_RATE), 2000)
    mass = np.exp(grid)
    count_at_mode = mass * (digamma(mass + genes) - digamma(mass) + MASS_RATE) - MASS_SHAPE
    modes = np.interp(counts, count_at_mode, grid)
    spreads = np.interp(modes, grid, np.gradient(count_at_mode, grid)) ** -0.5
    nodes = modes[:, None] + spreads[:, None] * NODES
    mass = np.exp(nodes)
    density = (counts[:, None] + MASS_SHAPE) * nodes - MASS_RATE * mass
    return nodes, density + gammaln(mass) - gammaln(mass + genes) + np.log(spreads)[:, None]


def log_count_prior(genes: int) -> Floats:
    """log V(K) for K = 0 .. G + 1, up to a constant. Entry 0 repeats entry 1."""
    counts = np.maximum(np.arange(genes + 2), 1)
    return np.asarray(logsumexp(_integrand(counts, genes)[1], axis=1))


def draw_masses(counts: Ints, genes: int, rng: np.random.Generator) -> Floats:
    """A draw of alpha given each number of clusters."""
    masses = np.empty(len(counts))
    distinct = np.unique(counts)
    for count, nodes, density in zip(distinct, *_integrand(distinct, genes), strict=True):
        weights = np.exp(density - logsumexp(density))
        chosen = counts == count
        shares = rng.random(np.count_nonzero(chosen))
        masses[chosen] = np.exp(np.interp(shares, np.cumsum(weights) - weights / 2, nodes))
    return masses
