"""The mean-variance trend of log counts (Law, Chen, Shi and Smyth, 2014).

The fewer reads a gene has, the noisier its logarithm. Dividing each gene by the noise that is
usual at its mean makes the genes exchangeable, as the moderated tests and the mixtures assume.
"""

import numpy as np
import scipy

from cams_core.arrays import Floats
from cams_core.mixture.moderated import log_variances
from cams_core.mixture.reduction import Fits

KNOTS, FEWEST_GENES = 4, 30


def noise_scales(means: Floats, fits: Fits) -> Floats:
    """The usual standard deviation at each gene's mean, relative to the typical gene's.

    It is a natural cubic spline of the log variances, and flat if too few genes can show it.
    """
    noisy = fits.within > 0
    knots = np.unique(np.quantile(means[noisy], np.linspace(0, 1, KNOTS)))
    if noisy.sum() < FEWEST_GENES or len(knots) < 2:
        return np.ones(len(means))
    spline = scipy.interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    basis = spline(means.clip(knots[0], knots[-1]))
    trend = basis @ np.linalg.lstsq(basis[noisy], log_variances(fits))[0]
    return np.asarray(np.exp((trend - trend.mean()) / 2))
