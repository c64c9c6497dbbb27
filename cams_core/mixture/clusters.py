"""A cluster's sums, its marginal likelihood, and its parameters' conditional distribution.

Genes and clusters are both rows [n, L, Q, s_1 .. s_p], and a cluster's row is the sum of its
genes'. In BEMMA a gene is [1, 1, W + |z|^2, z], and its cluster's precision is integrated out. In
SIMTAC its precision lambda is given, and it is [1, lambda, lambda (W + |z|^2) - nu log lambda,
lambda z]. A cluster is null (its tested coordinates are exactly zero) or changed.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from cams_core.arrays import Floats, Ints
from cams_core.compiling import kernel, part, step

SIZE, WEIGHT, SQUARES, SUMS = 0, 1, 2, 3
NULL, CHANGED = 0, 1


class Base(NamedTuple):
    """The base measure, with what depends only on a cluster's size and flag tabulated.

    Attributes:
        conjugate: Whether a cluster shares one precision lambda ~ Gamma(shape, rate), with
            theta_j ~ N(0, variances / lambda). If not, theta_j ~ N(0, variances).
        variances: Shape (flags, p); 0 where a coordinate is fixed at zero.
        degrees: nu, the degrees of freedom of one gene's data.
        shrinkage: Shape (sizes, flags, p); for size n, 1 / (kappa_j + n).
        log_scale: Shape (sizes, flags), the log marginal likelihood but for -a_n log b_n.
        log_joining: Shape (sizes, flags), log n plus what one more gene adds to `log_scale`.
    """

    conjugate: bool
    variances: Floats
    shape: float
    rate: float
    degrees: float
    shrinkage: Floats
    log_scale: Floats
    log_joining: Floats


def tabulate_base(
    conjugate: bool, variances: Floats, shape: float, rate: float, degrees: float, genes: int
) -> Base:
    sizes = np.arange(genes + 2.0 if conjugate else 1.0)
    growth = sizes[:, None, None] * variances
    gamma = gammaln(shape + sizes * degrees / 2) - gammaln(shape) + shape * np.log(rate)
    log_scale = gamma[:, None] - np.log1p(growth).sum(axis=2) / 2
    shrinkage = variances / (1 + growth)
    log_joining = np.log(np.maximum(sizes[:-1, None], 1)) + np.diff(log_scale, axis=0)
    numbers = float(shape), float(rate), float(degrees)
    return Base(conjugate, variances.copy(), *numbers, shrinkage, log_scale, log_joining)


@kernel
def gene_rows(z: Floats, within: Floats, precisions: Floats, base: Base) -> Floats:
    rows = np.empty((len(z), SUMS + z.shape[1]))
    for gene in range(len(z)):
        weight = 1.0 if base.conjugate else precisions[gene]
        squares = within[gene]
        for j in range(z.shape[1]):
            squares += z[gene, j] ** 2
            rows[gene, SUMS + j] = weight * z[gene, j]
        rows[gene, SIZE] = 1.0
        rows[gene, WEIGHT] = weight
        rows[gene, SQUARES] = weight * squares
        if not base.conjugate:
            rows[gene, SQUARES] -= base.degrees * math.log(weight)
    return rows


@step
def add_row(sums: Floats, cluster: int, rows: Floats, gene: int, sign: float) -> None:
    for column in range(rows.shape[1]):
        sums[cluster, column] += sign * rows[gene, column]


@kernel
def tally(rows: Floats, labels: Ints, capacity: int) -> Floats:
    sums = np.zeros((capacity, rows.shape[1]))
    for gene in range(len(rows)):
        add_row(sums, labels[gene], rows, gene, 1.0)
    return sums


@step
def posterior_rate(sums: Floats, cluster: int, flag: int, base: Base) -> float:
    """b_n of the conjugate model."""
    size = int(sums[cluster, SIZE])
    unexplained = sums[cluster, SQUARES]
    for j in range(sums.shape[1] - SUMS):
        unexplained -= base.shrinkage[size, flag, j] * sums[cluster, SUMS + j] ** 2
    return base.rate + unexplained / 2


@step
def log_marginal(sums: Floats, cluster: int, flag: int, base: Base) -> float:
    """log m_0 or log m_1, but for the power of 2 pi, which all partitions share."""
    if base.conjugate:
        size = int(sums[cluster, SIZE])
        shape = base.shape + size * base.degrees / 2
        rate = posterior_rate(sums, cluster, flag, base)
        return base.log_scale[size, flag] - shape * math.log(rate)
    total, determinant = -sums[cluster, SQUARES], 1.0
    for j in range(sums.shape[1] - SUMS):
        growth = 1 + sums[cluster, WEIGHT] * base.variances[flag, j]
        total += sums[cluster, SUMS + j] ** 2 * base.variances[flag, j] / growth
        determinant *= growth
        if determinant > 1e200:
            total -= math.log(determinant)
            determinant = 1.0
    return (total - math.log(determinant)) / 2


@step
def evidence(sums: Floats, cluster: int, null_share: float, base: Base) -> tuple[float, float]:
    """log m = log(pi_0 m_0 + (1 - pi_0) m_1), and the chance that the cluster is null."""
    changed = log_marginal(sums, cluster, CHANGED, base)
    if null_share == 0:
        return changed, 0.0
    null = log_marginal(sums, cluster, NULL, base)
    ratio = math.exp(-abs(null - changed))
    null_part = null_share * (1.0 if null > changed else ratio)
    total = null_part + (1 - null_share) * (ratio if null > changed else 1.0)
    return max(null, changed) + math.log(total), null_part / total


@part
def draw_parameters(
    sums: Floats, flags: Ints, base: Base, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each cluster's precision (1 unless conjugate), and theta's mean, variance and a draw."""
    count, coordinates = len(flags), sums.shape[1] - SUMS
    precisions = np.ones(count)
    means = np.empty((count, coordinates))
    variances = np.empty((count, coordinates))
    thetas = np.empty((count, coordinates))
    for cluster in range(count):
        flag = np.int64(flags[cluster])
        if base.conjugate:
            shape = base.shape + sums[cluster, SIZE] * base.degrees / 2
            rate = posterior_rate(sums, cluster, flag, base)  # type: ignore[arg-type]
            precisions[cluster] = rng.standard_gamma(shape) / rate
        for j in range(coordinates):
            prior = base.variances[flag, j]
            shrinkage = prior / (1 + sums[cluster, WEIGHT] * prior)
            means[cluster, j] = shrinkage * sums[cluster, SUMS + j]
            variances[cluster, j] = shrinkage / precisions[cluster]
            noise = math.sqrt(variances[cluster, j]) * rng.standard_normal()
            thetas[cluster, j] = means[cluster, j] + noise
    return precisions, means, variances, thetas
