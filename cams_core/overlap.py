"""How alike groups of patients are."""

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.products import product

_BLOCK = 512


def jaccard(groups: Bools, others: Bools) -> Floats:
    """Shape (groups, others), from masks of shape (..., patients): the share who are in both."""
    left, right = np.atleast_2d(groups).astype(np.float32), np.atleast_2d(others).astype(np.float32)
    both = product(left, right.T)
    either = np.add.outer(left.sum(axis=1), right.sum(axis=1))
    either -= both
    return np.divide(both, np.maximum(either, 1, out=either), dtype=float)


def follow_leaders(groups: Bools, threshold: float) -> Ints:
    """Going down the list, each group joins the first leader this close to it, or leads.

    Returns the index of each group's leader, which for a leader is its own.
    """
    leader = np.arange(len(groups))
    for start in range(0, len(groups), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(groups)))
        earlier = np.flatnonzero(leader[:start] == np.arange(start))
        if len(earlier):
            close = jaccard(groups[block], groups[earlier]) >= threshold
            joins = close.any(axis=1)
            leader[block[joins]] = earlier[close[joins].argmax(axis=1)]
            block = block[~joins]
        close = jaccard(groups[block], groups[block]) >= threshold
        free = np.ones(len(block), bool)
        for index in range(len(block)):
            if free[index]:
                leader[block[free & close[index]]] = block[index]
                free &= ~close[index]
    return leader


def distinct_splits(groups: Bools) -> tuple[Ints, Ints]:
    """One group for each split of the patients in two, and each group's place among those."""
    packed = np.packbits(groups ^ groups[:, :1], axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
