"""The standard estimate, which trusts the theoretical null."""

import numpy as np
import scipy

from cams_core.arrays import Floats, Ints


def null_share(p_values: Floats) -> Floats:
    """Equation 5 with lambda = 0.5, along the last axis.

    At least one p-value counts as large, as a share of 0 would make every test a discovery.
    """
    large = np.maximum((p_values > 0.5).sum(axis=-1), 1)
    return np.minimum(2 * large / p_values.shape[-1], 1)


def standard_fdr(p_values: Floats) -> Floats:
    """Storey's q-values (equation 4, made monotone), along the last axis."""
    if p_values.shape[-1] == 0:
        return p_values.copy()
    return scipy.stats.false_discovery_control(p_values, axis=-1) * null_share(p_values)[..., None]


def standard_calls(p_values: Floats, level: float) -> Ints:
    """How many of `standard_fdr` are below the level, which needs no gene's own."""
    ranks = np.arange(1, p_values.shape[-1] + 1)
    expected = np.sort(p_values) * len(ranks) * null_share(p_values)[..., None]
    return (ranks * (expected < level * ranks)).max(axis=-1)
