"""A result's arrays on disk. Large ones are memory-mapped, so a server can keep many open."""

from pathlib import Path

import numpy as np

from cams_core.stages import Arrays

MAPPED_BYTES = 2**22


def save_arrays(path: Path, arrays: Arrays) -> None:
    """Write `NAME.npz` and, beside it, `NAME.KEY.npy` for each large array."""
    large = {key for key, array in arrays.items() if array.nbytes > MAPPED_BYTES}
    np.savez(path, allow_pickle=False, **{k: v for k, v in arrays.items() if k not in large})
    for key in large:
        np.save(path.with_suffix(f".{key}.npy"), arrays[key], allow_pickle=False)


def load_arrays(path: Path) -> Arrays:
    with np.load(path) as small:
        arrays = dict(small)
    for file in path.parent.glob(f"{path.stem}.*.npy"):
        arrays[file.stem.partition(".")[2]] = np.asarray(np.load(file, mmap_mode="c"))
    return arrays
