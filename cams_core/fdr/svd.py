"""The original estimate of section 5.1: a null from permutations, fitted by Poisson regression."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cams_core.arrays import Floats, Ints, random_stream
from cams_core.cohort import Cohort, Group
from cams_core.fdr.bins import CENTRES, Curves, alternative_shape, normal_tails, tails
from cams_core.fdr.n01 import z_histograms
from cams_core.streams import Stream

PERMUTATIONS = 100


def svd_estimate(cohort: Cohort, group: Group, seed: int) -> Curves:
    """The curve of a group's observed outcome."""
    design = cohort.design.take(group.patients)
    permuted = design.permuted(PERMUTATIONS, random_stream(seed, Stream.SVD))
    counts, _ = z_histograms(cohort, group, design.observed + permuted)
    return svd_curve(counts[0], counts[1:])


def svd_curve(counts: Ints, permuted: Ints) -> Curves:
    """Equations 15 to 20 for one histogram, given the histograms of permuted outcomes."""
    total = counts.sum()
    phi0 = permuted.mean(axis=0) / total
    first = np.linalg.svd(permuted / total - phi0, full_matrices=False)[2][0]
    shapes = np.stack([phi0, gaussian_filter1d(first, 1.0)], axis=1)
    residuals = counts - shapes @ poisson_fit(counts, shapes)
    beta = poisson_fit(counts, np.column_stack([shapes, alternative_shape(residuals / total)]))

    null = np.maximum(shapes @ beta[:2], 0)  # The paper notes that it can turn negative.
    if not null.any():
        null = phi0
    null = null / null.sum()
    null_tails = np.maximum(tails(null), normal_tails(np.sqrt(null @ CENTRES**2)))
    return Curves(counts, null_tails, np.clip(beta[0] / total, 2 / total, 1))


def poisson_fit(counts: Ints, shapes: Floats) -> Floats:
    """Poisson regression with the identity link, by reweighted least squares.

    Means count as at least 1 in the weights, or the empty outer bins would decide the fit.
    """
    mean = counts.astype(float)
    for _ in range(100):
        root = 1 / np.sqrt(np.maximum(mean, 1))
        beta = np.linalg.lstsq(shapes * root[:, None], counts * root)[0]
        change = shapes @ beta - mean
        if np.abs(change).max() < 1e-6:
            break
        mean += change / 2
    return beta
