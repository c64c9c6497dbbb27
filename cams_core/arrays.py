"""Names for the array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def random_stream(seed: int, *path: int) -> np.random.Generator:
    """The generator for one piece of work, the same whichever worker runs it and when."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and cache it on disk.

    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    from numba import njit  # Readers import this module and should not wait for numba.

    options = njit(
        cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}
    )
    return cast(Function, options(function))
