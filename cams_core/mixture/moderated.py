"""Gene-by-gene inference with moderated variances (Smyth, 2004).

Its p-values hold however the genes are correlated. It also gives the mixtures their prior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, fdtrc, polygamma, stdtr

from cams_core.arrays import Floats
from cams_core.mixture.reduction import Fits

SHAPE_RANGE = (0.5, 50.0)


@dataclass(frozen=True)
class Moderated:
    """The prior lambda ~ Gamma(shape, rate), and moderated F tests. Arrays have shape (genes,).

    `degrees` are the degrees of freedom of the posterior `variances`: residual plus prior.
    """

    shape: float
    rate: float
    variances: Floats
    degrees: Floats
    f: Floats
    p: Floats


def log_variances(fits: Fits) -> Floats:
    """Unbiased estimates of the log variances, for the genes that have any noise."""
    noisy = fits.within > 0
    return np.asarray(np.log(fits.within[noisy] / 2) - digamma(fits.degrees[noisy] / 2))


def moderate(fits: Fits, scales: Floats | None = None) -> Moderated:
    """Match the prior to the mean and variance of log W, and test each gene.

    With `scales`, a gene's prior standard deviation is in proportion to its scale.
    """
    noisy = fits.within > 0
    usual = np.ones(len(noisy)) if scales is None else scales**2
    logs = log_variances(fits) - np.log(usual[noisy])
    distinct, counts = np.unique(fits.degrees[noisy], return_counts=True)
    excess = logs.var(ddof=1) - np.average(polygamma(1, distinct / 2), weights=counts)
    excess = np.clip(excess, *polygamma(1, SHAPE_RANGE[::-1]))
    shape = brentq(lambda a: polygamma(1, a) - excess, SHAPE_RANGE[0] / 2, SHAPE_RANGE[1] * 2)
    rate = float(np.exp(logs.mean() + digamma(shape)))
    degrees = fits.degrees + 2 * shape
    variances = (fits.within + 2 * rate * usual) / degrees
    tested = np.maximum(fits.tested_degrees, 1)
    f = fits.tested_squares / tested / variances
    return Moderated(shape, rate, variances, degrees, f, fdtrc(tested, degrees, f))


def equivalence_p(estimates: Floats, errors: Floats, degrees: Floats, margin: float) -> Floats:
    """Two one-sided tests (TOST) that all of a gene's effects lie within the margin; 1 if unknown.

    `estimates` and their standard `errors` have shape (genes, effects).
    """
    p = stdtr(degrees[:, None], (np.abs(estimates) - margin) / errors)
    return np.nan_to_num(p, nan=1.0).max(axis=1)
