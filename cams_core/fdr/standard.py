"""The standard estimate, which trusts the theoretical null."""

import numpy as np
from scipy.special import betainc

from cams_core.arrays import Floats


def two_sided_p(r: Floats, degrees_of_freedom: int) -> Floats:
    """The p-value of the t-test that a correlation stands for."""
    return betainc(degrees_of_freedom / 2, 0.5, np.clip(1 - np.square(r, dtype=float), 0, 1))


def null_share(p_values: Floats) -> Floats:
    """Equation 5 with lambda = 0.5, along the last axis.

    At least one p-value counts as large, as a share of 0 would make every test a discovery.
    """
    large = np.maximum((p_values > 0.5).sum(axis=-1), 1)
    return np.minimum(2 * large / p_values.shape[-1], 1)


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjusted p-values along the last axis. Importing scipy.stats' takes most of a second."""
    count = p_values.shape[-1]
    order = np.argsort(p_values, axis=-1)[..., ::-1]
    ratios = np.take_along_axis(p_values, order, -1) * count / np.arange(count, 0, -1)
    adjusted = np.empty(p_values.shape)
    np.put_along_axis(adjusted, order, np.minimum.accumulate(ratios, axis=-1), -1)
    return adjusted


def standard_fdr(p_values: Floats) -> Floats:
    """Storey's q-values (equation 4, made monotone), along the last axis."""
    if p_values.shape[-1] == 0:
        return p_values.copy()
    return benjamini_hochberg(p_values) * null_share(p_values)[..., None]
