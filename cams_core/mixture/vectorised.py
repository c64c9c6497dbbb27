"""Logarithms, exponentials and a weighted choice that compile to SIMD instructions.

A Gibbs sweep takes one logarithm and one exponential for every pair of gene and cluster. Calls to
the C library keep those loops scalar; these polynomials are accurate to float32 and do not.
"""

import numpy as np

from cams_core.arrays import Floats
from cams_core.compiling import step

LANES = 32
"""Rows of weights are padded to a multiple of this, so that no loop has a scalar remainder."""

f32 = np.float32
ROOT_HALF_BITS = 0x3F3504F3
LARGEST_EXPONENT = 70.0


@step
def log1p(x: np.float32) -> np.float32:
    """log(1 + x) for x >= 0, as e log 2 + 2 atanh(s), with 1 + x = 2^e (1 + s) / (1 - s)."""
    bits = f32(f32(1) + x).view(np.int32)
    exponent = np.int32(np.int32(bits - ROOT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (x if exponent == 0 else mantissa - f32(1)) / (mantissa + f32(1))
    t = s * s
    series = f32(2) + t * (f32(2 / 3) + t * (f32(2 / 5) + t * f32(2 / 7)))
    return f32(exponent) * f32(np.log(2)) + s * series


@step
def exp(x: np.float32) -> np.float32:
    """exp(x), flushed to 0 below -LARGEST_EXPONENT and level above LARGEST_EXPONENT."""
    limit = f32(LARGEST_EXPONENT)
    bounded = x if x < limit else limit
    bounded = bounded if bounded > -limit else -limit
    biased = np.int32(bounded * f32(1 / np.log(2)) + f32(127.5))
    r = bounded - f32(np.int32(biased - 127)) * f32(np.log(2))
    tail = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * tail))
    return series * np.int32(biased << 23).view(np.float32) if x > -limit else f32(0)


@step
def choose(weights: Floats, width: int, current: int, uniform: float) -> int:
    """Draw one of the first `width` slots, given log weights, which are overwritten.

    Weights are taken relative to the best of slots 0, 1 and `current`, which saves a search for
    the maximum. They saturate only if the present state has a probability below exp(-70).
    """
    reference = max(weights[0], weights[1], weights[current])
    total = f32(0)
    for slot in range(width):
        weights[slot] = exp(weights[slot] - reference)
        total += weights[slot]
    # Most genes stay where they are, so that slot is tried first.
    left = f32(uniform) * total - weights[current]
    if left < 0:
        return current
    weights[current] = 0
    for block in range(width // LANES):
        mass = f32(0)
        for lane in range(LANES):
            mass += weights[block * LANES + lane]
        if mass <= left:
            left -= mass
            continue
        for slot in range(block * LANES, (block + 1) * LANES):
            left -= weights[slot]
            if left < 0:
                return slot
    return current
