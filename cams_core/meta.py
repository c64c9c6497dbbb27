"""Inverse-variance meta-analysis of independent estimates."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from cams_core.arrays import Floats


@dataclass(frozen=True)
class Pooled:
    """NaN for what too few studies leave undefined.

    Attributes:
        estimate: The common effect, with its standard `error`.
        weights: Shape (studies,): each one's share of it.
        q: Cochran's statistic, with its p-value `p_heterogeneity`.
        i_squared: The share of the variation between studies that exceeds chance.
        tau_squared: DerSimonian and Laird's variance between studies.
        random_estimate: The mean effect under that variance, with `random_error`.
    """

    estimate: float
    error: float
    weights: Floats
    q: float = np.nan
    p_heterogeneity: float = np.nan
    i_squared: float = np.nan
    tau_squared: float = np.nan
    random_estimate: float = np.nan
    random_error: float = np.nan


def pool(estimates: Floats, errors: Floats) -> Pooled:
    """Both have shape (studies,), and a study with NaN is left out."""
    known = np.isfinite(estimates + errors)
    y, w, shares = estimates[known], errors[known] ** -2.0, np.zeros(len(known))
    if not known.any():
        return Pooled(np.nan, np.nan, shares)
    shares[known] = w / w.sum()
    common, freedom = float(np.average(y, weights=w)), len(y) - 1
    if not freedom:
        return Pooled(common, w.sum() ** -0.5, shares)
    q = float(w @ (y - common) ** 2)
    tau_squared = max(q - freedom, 0) / (w.sum() - w @ w / w.sum())
    random = 1 / (1 / w + tau_squared)
    return Pooled(
        common,
        w.sum() ** -0.5,
        shares,
        q=q,
        p_heterogeneity=chdtrc(freedom, q),
        i_squared=1 - freedom / max(q, freedom),
        tau_squared=tau_squared,
        random_estimate=float(np.average(y, weights=random)),
        random_error=random.sum() ** -0.5,
    )
