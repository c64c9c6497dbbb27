"""The one way that loops are compiled, and cached on disk where that can be written to."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "_compiled_"
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,  # Only C would call it, and it takes time to compile.
}


def kernel(function: Function, **options: Any) -> Function:
    """Compile a serial function that releases the GIL.

    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    from numba import njit  # Those who only read results should not wait for numba.

    compiled = njit(nogil=True, **_OPTIONS, **options)(_marked(function))
    with suppress(RuntimeError):  # With no folder to write to, each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def loop(function: Function) -> Function:
    """A kernel that allocates nothing, and so compiles several times as fast.

    New arrays, slice assignment and NumPy's functions each cost a fresh install up to seconds.
    """
    return kernel(function, _nrt=False)


def part(function: Function, **options: Any) -> Function:
    """A function that is compiled only into the kernels that call it; Python runs it as it is.

    That spares compiling a wrapper for Python, and a copy for each constant that it is given.
    """
    from numba.extending import register_jitable

    return cast(Function, register_jitable(**_OPTIONS, **options)(_marked(function)))


def step(function: Function) -> Function:
    """A part that allocates nothing, and is inlined."""
    return part(function, _nrt=False, forceinline=True)


def pasted(function: Function) -> Function:
    """A kernel whose source is pasted into its callers.

    Each level of compiled calls optimises all the code below it again, and this is no level.
    """
    return kernel(function, inline="always")


def primitive(function: Callable[..., Any]) -> Callable[..., Any]:
    """One of numba's intrinsics: it gives its signature, and a function that writes its code."""
    from numba.extending import intrinsic

    return cast(Callable[..., Any], intrinsic(_marked(function)))


def _marked(function: Function) -> Function:
    """numba's cache watches only the function's own file, and names its entries after this."""
    function.__qualname__ += f"{_MARK}{_fingerprint(function)}"
    return function


def _fingerprint(function: Callable[..., Any]) -> str:
    """Changes with the function's file, this one, and the kernels and numbers that it imports."""
    digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
    digest.update(Path(__file__).read_bytes())
    for name, value in sorted(function.__globals__.items()):
        if isinstance(value, int | float | np.number):
            digest.update(f"{name}={value}".encode())
        elif _MARK in (called := getattr(value, "__qualname__", "")):
            digest.update(called.encode())
    return digest.hexdigest()[:8]
