"""The base measure's scales, matched to the moments of the data.

Vague priors on the effects cost power, since a new cluster then explains a gene badly.
"""

import numpy as np
from scipy.linalg import block_diag

from cams_core.arrays import Floats
from cams_core.mixture.moderated import Moderated
from cams_core.mixture.reduction import Fits

TESTED_FLOOR, UNTESTED_FLOOR = 1.0, 0.1
"""Least prior variances, relative to the noise. A changed cluster must differ from a null one."""


def null_share_of(p: Floats) -> float:
    """Storey's estimate of pi_0 at lambda = 0.5, kept away from 0 and 1."""
    return float(np.clip(2 * np.mean(p > 0.5), 0.05, 0.95))


def effect_prior(
    fits: Fits, moderated: Moderated, tested: int, conjugate: bool, point_mass: bool
) -> tuple[Floats, Floats]:
    """A rotation (p, p) that makes theta's prior diagonal, and its variances (null/changed, p).

    The variances are in units of a gene's own noise if `conjugate`, and else of rate / shape. With
    a point mass, the tested coordinates are turned only among themselves.
    """
    genes, p = fits.z.shape
    if conjugate:
        weights = np.maximum(moderated.degrees - 2, 1) / moderated.degrees / moderated.variances
        spread = (fits.z.T * weights) @ fits.z - fits.z_noise
    else:
        noise = fits.within.sum() / fits.degrees.sum()
        spread = (fits.z.T @ fits.z - noise * fits.z_noise) * moderated.shape / moderated.rate
    spread /= genes

    split = tested if point_mass else 0
    changed, changed_axes = np.linalg.eigh(spread[:split, :split])
    others, other_axes = np.linalg.eigh(spread[split:, split:])
    variances = np.zeros((2, p))
    variances[1, :split] = np.maximum(changed / (1 - null_share_of(moderated.p)), TESTED_FLOOR)
    variances[:, split:] = np.maximum(others, UNTESTED_FLOOR)
    return block_diag(changed_axes, other_axes), variances
