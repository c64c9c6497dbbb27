"""What this machine can do, against which a job's estimates are read."""

import os
import sys
import timeit
from functools import cache, partial
from pathlib import Path

import numpy as np

from cams_core.errors import InputError

_REFERENCE_SECONDS = 5.6e-5
"""What `slowness` times, on the machine that the stages' seconds were measured on."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def slowness() -> float:
    """This machine's time for matrix products, relative to the reference machine's.

    It is the least of many times, each far shorter than a process's turn on a core, so that
    other work on the machine does not raise it.
    """
    # Until a larger product has used OpenBLAS's buffers, the small ones take 1.6 times as long.
    np.matmul(*np.ones((2, 128, 128), np.float32))
    matrices = np.ones((4, 64, 64), np.float32)  # Too small for BLAS to share among threads.
    product = partial(np.matmul, matrices, matrices[0], out=np.empty_like(matrices))
    return min(timeit.repeat(product, number=1, repeat=200)) / _REFERENCE_SECONDS


def memory_limit() -> float:
    """The bytes of the machine, of its container, or of `ulimit -v`, whichever are fewest."""
    if sys.platform == "win32":
        return np.inf
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    texts = (path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists())
    limits += [int(text) for text in texts if text.isdigit()]
    return min(limit for limit in limits if limit > 0)


def check_memory(needed: float, limit: float, where: str = "this machine allows") -> None:
    if needed > limit:
        raise InputError(
            f"The job would need about {needed / 2**30:,.1f} GiB of memory, and {where} "
            f"{limit / 2**30:,.1f} GiB. Keep fewer genes, such as the most variable, or run it "
            "with more memory."
        )
