"""The same logarithm for a patient, whoever was read with them.

The reader takes log2(x + 1) of a whole unlogged matrix if one value in it is near zero, and
otherwise log2(x). Either can be undone.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from cams.reading.dataset import Dataset

_NEAR_ZERO = 1e-3


def log_offset(dataset: Dataset) -> Literal[0, 1] | None:
    """What the reader added before it took the logarithm of linear values, if it did."""
    offsets: dict[str, Literal[0, 1]] = {"log2(x)": 0, "log2(x + 1)": 1}
    return None if dataset.reading.centred else offsets.get(dataset.reading.transform.split(",")[0])


def with_log_offset(dataset: Dataset, wanted: int | None) -> Dataset:
    """With None, each patient gets the offset that the reader would give them alone."""
    if (offset := log_offset(dataset)) is None or offset == (wanted or 0):
        return dataset
    linear = np.exp2(dataset.values, dtype=float) - offset
    offsets = np.fmin.reduce(linear) <= _NEAR_ZERO if wanted is None else wanted
    return replace(
        dataset, values=np.log2(np.maximum(linear + offsets, _NEAR_ZERO)).astype(np.float32)
    )
