"""Split R-hat and effective sample size (Gelman et al., Bayesian Data Analysis, chapter 11)."""

import numpy as np

from cams_core.arrays import Floats

LARGEST_R_HAT = 1.05
LEAST_EFFECTIVE_SIZE = 100.0
STUCK_R_HAT = 1000.0
"""Stands for infinity, when chains never move and disagree."""


def diagnose(trace: Floats) -> tuple[float, float]:
    """R-hat and the effective sample size of a trace, shape (chains, sweeps)."""
    length = trace.shape[1] // 2
    halves = np.vstack([trace[:, :length], trace[:, -length:]])
    if np.ptp(halves) <= 1e-9 * np.abs(halves).max():
        return 1.0, float(halves.size)
    centred = halves - halves.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(centred, 2 * length)) ** 2
    covariances = np.fft.irfft(power)[:, :length].mean(axis=0) / length
    within = covariances[0] * length / (length - 1)
    pooled = covariances[0] + halves.mean(axis=1).var(ddof=1)
    correlations = 1 - (within - covariances) / pooled
    correlations[0] = 1
    # Geyer's initial monotone sequence: sums of adjacent lags, while they stay positive.
    pairs = np.minimum.accumulate(correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1))
    time = max(2 * pairs[pairs > 0].sum() - 1, 1.0)
    r_hat = np.sqrt(pooled / max(within, pooled / STUCK_R_HAT**2))
    return float(r_hat), float(halves.size / time)


def acceptable(r_hat: float, effective_size: float) -> bool:
    return r_hat <= LARGEST_R_HAT and effective_size >= LEAST_EFFECTIVE_SIZE
