"""The paper's two-way clustering (Algorithm 1): complete linkage on Euclidean distances."""

from collections.abc import Sequence

import fastcluster
import numpy as np

from cams_core.arrays import Floats, Ints, kernel
from cams_core.candidates import Candidates
from cams_core.prepare import MIN_GENES
from cams_core.proposers.base import Space
from cams_core.stages import checkpoint


class Tree:
    """The complete-linkage tree of a matrix's rows. Merge i makes node `leaves + i`."""

    def __init__(self, rows: Floats) -> None:
        rows = rows.astype(float)
        self.leaves = len(rows)
        # Complete linkage depends only on the order of distances, so squares will do.
        # SciPy gives the same trees in 1.2 times the time for 1,600 rows, and 3 times for 100.
        merges = fastcluster.linkage(
            _squared_distances(rows @ rows.T), "complete", preserve_input=False
        )
        self.squared_heights = merges[:, 2]
        self.children = merges[:, :2].astype(int)
        self.sizes = np.concatenate([np.ones(self.leaves, int), merges[:, 3].astype(int)])
        self._order, self._starts = _leaf_order(self.children, self.sizes)

    def members(self, node: int) -> Ints:
        start = self._starts[node]
        return np.sort(self._order[start : start + self.sizes[node]])

    def cut(self, counts: Sequence[int]) -> Ints:
        """The distinct nodes that are clusters when the tree is cut into each of `counts`."""
        nodes = []
        for count in counts:
            done = self.leaves - min(count, self.leaves)
            later = np.append(self.children[done:], 2 * self.leaves - 2)
            nodes.append(later[later < self.leaves + done])
        return np.unique(np.concatenate(nodes))

    def highest_split(self, least: int) -> Ints:
        """The clusters of `least` or more, at the highest cut that has two such; else none.

        One merge later fewer than two are left, so these are the two that it joins.
        """
        both_large = np.flatnonzero(self.sizes[self.children].min(axis=1) >= least)
        return self.children[both_large[-1:]].ravel()


@kernel
def _squared_distances(products: Floats) -> Floats:
    count = len(products)
    lengths = np.diag(products).copy()
    out = np.empty(count * (count - 1) // 2)
    done = 0
    for i in range(count - 1):
        row, later, inner = out[done : done + count - i - 1], lengths[i + 1 :], products[i, i + 1 :]
        for j in range(len(row)):
            row[j] = max(lengths[i] + later[j] - 2 * inner[j], 0.0)
        done += len(row)
    return out


@kernel
def _leaf_order(children: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """An order of the leaves in which every node is a run, and where each run starts."""
    leaves = len(children) + 1
    starts = np.zeros(len(sizes), np.int64)
    for merge in range(leaves - 2, -1, -1):
        left, right = children[merge]
        starts[left] = starts[leaves + merge]
        starts[right] = starts[left] + sizes[left]
    return np.argsort(starts[:leaves]), starts


class TreeProposer:
    """Clusters one chunk of genes, then the patients on each gene cluster."""

    def __init__(self, space: Space) -> None:
        self.space = space

    def count(self) -> int:
        return self.space.settings.shuffles * self.space.chunks

    def propose(self, index: int) -> Candidates:
        values, chunk = self.space.values, self.space.chunk(index)
        genes = Tree(values[chunk])
        groups = []
        for node in genes.cut(self.space.settings.cuts):
            if genes.sizes[node] < MIN_GENES:
                continue
            checkpoint()
            identifier = chunk[genes.members(node)]
            patients = Tree(values[identifier].T)
            for cluster in patients.highest_split(self.space.min_patients):
                members = np.zeros(patients.leaves, bool)
                members[patients.members(cluster)] = True
                groups.append((members, identifier))
        return Candidates.describe(values, groups, "trees")
