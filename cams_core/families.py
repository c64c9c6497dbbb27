"""What a family of like subtypes agrees on, and whether other samples of patients would show it."""

import fastcluster
import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.stages import checkpoint
from cams_core.streams import Stream

RESAMPLES = 30
_KEPT = 0.8
_MOST_PER_SIDE = 250


def consensus(members: Bools, found: Ints) -> Floats:
    """For each patient, the share of the family's proposals that hold them.

    `members` has shape (subtypes, patients), and `found` says how often each was proposed.
    """
    return found @ members / found.sum()


def stability(identifier: Floats, members: Bools, seed: int) -> float:
    """How well Ward clustering of resampled patients on these genes gives the group again.

    This is the mean of the best Jaccard index, after Hennig (2007). It is taken on the smaller
    side of the split, since any large cluster overlaps a large group. `identifier` has shape
    (genes, patients).
    """
    random = random_stream(seed, Stream.STABILITY)
    smaller = members if 2 * members.sum() <= len(members) else ~members
    if not smaller.any():
        return 0.0
    sides = [np.flatnonzero(side) for side in (smaller, ~smaller)]
    sizes = [min(round(_KEPT * len(side)), _MOST_PER_SIDE) for side in sides]
    left, right = np.triu_indices(sum(sizes), 1)
    best = []
    for _ in range(RESAMPLES):
        checkpoint()
        kept = np.concatenate([random.permutation(sides[i])[: sizes[i]] for i in range(2)])
        resampled = identifier[:, kept]
        products = (resampled.T @ resampled).astype(float)
        squared = products[left, left] + products[right, right] - 2 * products[left, right]
        tree = fastcluster.linkage(np.sqrt(squared.clip(0)), "ward")
        best.append(_best_branch(tree, smaller[kept]))
    return float(np.mean(best))


def _best_branch(tree: Floats, group: Bools) -> float:
    """The largest Jaccard index of the group with a branch, or with all that is not on one."""
    counts = group.astype(int).tolist()
    for left, right in tree[:-1, :2].astype(int).tolist():
        counts.append(counts[left] + counts[right])
    shared, sizes = np.array(counts), np.append(np.ones(len(group)), tree[:-1, 3])
    shared, sizes = np.append(shared, group.sum() - shared), np.append(sizes, len(group) - sizes)
    return float((shared / (sizes + group.sum() - shared)).max())
