"""Plain float64 versions of the fast code, written from the formulas."""

import numpy as np
from scipy import stats

from cams_core.whitening import RIDGE

EDGES = np.linspace(-8, 8, 161)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2


def residuals(rows, nuisance):
    return rows - (nuisance @ np.linalg.lstsq(nuisance, rows.T)[0]).T


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def whitening(genes):
    values, vectors = np.linalg.eigh(genes.T @ genes)
    ridge = RIDGE * np.median(values[values > 1e-6 * values.max()])
    return vectors @ np.diag((values + ridge) ** -0.5) @ vectors.T


def association(genes, labelings, nuisance):
    genes = genes[np.ptp(genes, axis=1) > 0]
    genes, labelings = unit(residuals(genes, nuisance)), unit(residuals(labelings, nuisance))
    w = whitening(genes)
    size = genes.shape[1] - np.linalg.matrix_rank(nuisance) - 1.5
    both = genes @ labelings.T, unit(genes @ w) @ unit(labelings @ w).T
    return np.array([np.sort(-size * np.log(1 - r**2), axis=0)[-10:].mean(axis=0) for r in both])


def flipped_contrasts(genes, outcome, members, signs):
    removed = np.column_stack([np.ones(len(outcome)), outcome])
    ranks = stats.rankdata(residuals(genes, removed), axis=1)
    scores = unit(residuals(stats.norm.ppf((ranks - 0.5) / len(outcome)), removed))
    w = whitening(scores)
    nuisance = w @ np.column_stack([removed, members])
    contrast = unit(residuals(((outcome - outcome[members].mean()) * members @ w)[None], nuisance))
    flipped = unit(residuals(contrast * signs, nuisance))
    plain = residuals(genes, removed)
    spreads = [np.sqrt(np.mean(plain[:, outcome == level] ** 2, axis=1)) for level in outcome]
    scales = (x @ w for x in (scores, plain, residuals(plain / np.transpose(spreads), removed)))
    z = [flipped @ x.T / np.sqrt(x**2 @ contrast[0] ** 2) for x in scales]
    # The flips of the contrast that was never whitened are only as long as the others.
    own = residuals(outcome[None] * members, np.column_stack([removed, members]))
    lengths = np.linalg.norm(residuals(contrast * signs, nuisance), axis=1, keepdims=True)
    unwhitened = (own * signs / lengths) @ plain.T / np.sqrt(plain**2 @ own[0] ** 2)
    z = np.array([*z, 2 * unwhitened + 1.25 * np.sign(z[0])])
    spread = np.mean(z[0] ** 2, axis=1, keepdims=True)
    z2 = (z * np.sign(z[0])).min(axis=0).clip(0) ** 2 * np.minimum(spread[0] / spread, 1)
    return np.sort(z2 + z2**2 * (contrast**4).sum() / 2, axis=1)[:, -10:].mean(axis=1)


def z_values(genes, outcome):
    genes = genes[np.ptp(genes, axis=1) > 0]
    t = stats.ttest_ind(genes[:, outcome == 1], genes[:, outcome == 0], axis=1).statistic
    return np.sign(t) * stats.norm.isf(stats.t.sf(np.abs(t), len(outcome) - 2))


def histogram(z):
    return np.histogram(z.clip(-7.99, 7.99), EDGES)[0]


def fit(counts):
    """pi0 and b."""
    phi0 = np.diff(stats.norm.cdf(np.r_[-np.inf, EDGES[1:-1], np.inf]))
    shapes = [phi0, phi0 * (CENTRES**2 - 1) / np.sqrt(2)]
    root, shares = np.maximum(phi0, 0.001) ** -0.5, counts / counts.sum()

    def coefficients():
        return np.linalg.lstsq(np.transpose(shapes * root), shares * root)[0]

    left = shares - coefficients() @ shapes
    smooth = [np.average(left, weights=stats.norm.pdf(CENTRES, z, 0.7)) for z in CENTRES]
    shapes.append(np.maximum(smooth, 0))
    beta = coefficients()
    return min(beta[0], 1), beta[1] / beta[0]


def fdr_curve(counts, pool):
    thresholds = EDGES[80:-1]

    def beyond(bins):
        return np.array([bins[np.abs(CENTRES) > edge].sum() for edge in thresholds]) / bins.sum()

    pi0, b = fit(counts)
    if abs(b) < 0.2:
        null = 2 * stats.norm.sf(thresholds, scale=max(1 + b / np.sqrt(2), 0.1))
    else:
        distances = [(counts * (counts - other) ** 2.0).sum() for other in pool]
        mean = pool[np.argsort(distances, kind="stable")[:5]].mean(axis=0)
        spread = np.sqrt(np.average(CENTRES**2, weights=mean))
        null = np.maximum(beyond(mean), 2 * stats.norm.sf(thresholds, scale=spread))
        middle = np.interp(-0.5, -null, thresholds)
        pi0 = min(2 * (1 - np.interp(middle, thresholds, beyond(counts))), 1)
    curve = [1.0]
    for false, called in zip(pi0 * null, beyond(counts), strict=True):
        curve.append(min(curve[-1], false / called) if called else curve[-1])
    return np.array(curve[1:])
