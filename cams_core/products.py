"""Matrix products that can be interrupted."""

import numpy as np

from cams_core.arrays import Floats
from cams_core.stages import checkpoint

_STEP = 4e9
"""Multiplications between checkpoints: a fraction of a second."""


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right`, a block of columns at a time."""
    out = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    width = max(16, int(_STEP / max(left.size, 1)))
    for start in range(0, right.shape[1], width):
        checkpoint()
        np.matmul(left, right[:, start : start + width], out=out[:, start : start + width])
    return out
