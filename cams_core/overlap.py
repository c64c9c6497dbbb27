"""How alike groups of patients are."""

from itertools import islice

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.products import product
from cams_core.stages import checkpoint


def jaccard(groups: Bools, others: Bools) -> Floats:
    """Shape (groups, others), from masks of shape (..., patients): the share who are in both."""
    left, right = np.atleast_2d(groups).astype(np.float32), np.atleast_2d(others).astype(np.float32)
    both = product(left, right.T)
    either = np.add.outer(left.sum(axis=1), right.sum(axis=1))
    either -= both
    return np.divide(both, np.maximum(either, 1, out=either), dtype=float)


def follow_leaders(groups: Bools, threshold: float, most: int | None = None) -> Ints:
    """Going down the list, each group joins the first leader this close to it, or leads.

    Returns the index of each group's leader, which for a leader is its own. It stops at `most`
    leaders, and then gives -1 to the groups that are close to none of them.
    """
    packed = np.packbits(np.pad(groups, [(0, 0), (0, -groups.shape[1] % 64)]), axis=1)
    words, sizes = np.ascontiguousarray(packed).view(np.uint64).T.copy(), groups.sum(axis=1)
    leader = np.full(len(groups), -1)
    for first in islice((at for at in range(len(groups)) if leader[at] < 0), most):
        checkpoint()
        both = np.bitwise_count(words[:, first:] & words[:, first, None]).sum(0, np.int32)
        close = both / np.maximum(sizes[first] + sizes[first:] - both, 1) >= threshold
        leader[first:][close & (leader[first:] < 0)] = leader[first] = first
    return leader


def distinct_splits(groups: Bools) -> tuple[Ints, Ints]:
    """One group for each split of the patients in two, and each group's place among those."""
    packed = np.packbits(groups ^ groups[:, :1], axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
