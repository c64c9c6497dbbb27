"""The effects in the winning subgroup, corrected for its having won.

The winner's z is normal, but is seen only if it beat the other tests and, for a claim, the critical
value. Its mean is estimated from the distribution given that selection, which is median-unbiased
(compare Andrews, Kitagawa and McCloskey 2024). The effect common to both sides is independent of
their difference, so the selection does not touch it.
"""

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr

from cams_core.arrays import Floats

_LEVELS = np.array([0.5, 0.025, 0.975])
_QUANTILES, _MEANS, _EFFECTS = 200, 400, 2001
_REACH = 6


def winning_thresholds(null: Floats, bonus: Floats, winner: int) -> Floats:
    """For each draw, the z from which the winner beats the rest, if they follow only through it.

    Args:
        null: Tests by draws.
        bonus: What is added to each test's z squared.
    """
    others = np.arange(len(null)) != winner
    rho = np.asarray(np.corrcoef(null))[winner, others, None].clip(-0.999, 0.999)
    rest = null[others] - rho * null[winner]
    handicap = bonus[others, None] - bonus[winner]
    # The larger root of z^2 = (rho z + rest)^2 + handicap. Without one, every z wins.
    square = rest**2 + (1 - rho**2) * handicap
    roots = (rho * rest + np.sqrt(square.clip(0))) / (1 - rho**2)
    return np.where(square > 0, roots, 0).max(axis=0, initial=0)


def plausible_means(z: float, thresholds: Floats) -> tuple[Floats, Floats]:
    """A grid of the true means of `z`, and the confidence in each, which adds up to 1.

    `z` is positive, and was seen because it passed one of the equally likely `thresholds`. The
    confidence in a mean below 0 goes to 0: the correction never reverses the difference.
    """
    levels = np.quantile(thresholds, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    means = np.linspace(0, z + _REACH, _MEANS)

    def log_passing(least: Floats) -> Floats:
        return logsumexp(log_ndtr(means[:, None] - least), axis=1)

    beyond = np.exp(log_passing(np.maximum(levels, z)) - log_passing(levels))
    # Each step's confidence stands at its middle.
    middles = np.append(0, (means[1:] + means[:-1]) / 2)
    return middles, np.diff(np.maximum.accumulate(beyond), prepend=0)


def corrected_effects(
    z: float, thresholds: Floats, estimates: Floats, errors: Floats, gap_error: float
) -> Floats:
    """Shape (3, 2): the two effects of a `Contrast`, and the ends of their 95% intervals."""
    if not np.isfinite([*estimates, *errors, gap_error]).all():
        return np.full((3, 2), np.nan)
    gap, variances = estimates[1] - estimates[0], np.square(errors)
    means, confidence = plausible_means(abs(z), thresholds)
    # The score test's standard error is the larger, unless the difference is next to nothing.
    unit = max(abs(gap) / max(abs(z), 1), gap_error)
    moves = np.sign(z) * unit * (means - abs(z))
    # Each effect's regression on the difference, and the deviation that this leaves.
    slopes = ((variances[1] - variances[0]) / gap_error**2 + np.array([-1, 1])) / 2
    deviations = np.sqrt((variances - np.square(slopes * gap_error)).clip(1e-4 * variances))
    corrected = np.empty((3, 2))
    for side in (0, 1):
        centres, deviation = estimates[side] + slopes[side] * moves, deviations[side]
        grid = np.linspace(centres.min() - 3 * deviation, centres.max() + 3 * deviation, _EFFECTS)
        below = ndtr((grid[:, None] - centres) / deviation) @ confidence
        corrected[:, side] = np.interp(_LEVELS, below, grid)
    return corrected
