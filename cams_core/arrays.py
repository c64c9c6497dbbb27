"""Names for the array types, and seeded random generators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def random_stream(seed: int, *path: int) -> np.random.Generator:
    """The generator for one piece of work, the same whichever worker runs it and when."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))
