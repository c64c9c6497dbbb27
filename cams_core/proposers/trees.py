"""The paper's two-way clustering (Algorithm 1): complete linkage on Euclidean distances."""

from collections.abc import Sequence

import fastcluster
import numpy as np
from scipy.spatial.distance import squareform

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.candidates import Candidates
from cams_core.prepare import MIN_GENES
from cams_core.proposers.base import Space
from cams_core.stages import checkpoint
from cams_core.streams import Stream
from cams_core.whitening import LARGE_COHORT

MOST_PATIENTS = {"default": LARGE_COHORT, "paper": 2000}
"""A tree's cost grows with the square of its leaves, so a larger cohort is sampled."""
_FEWEST_SAMPLED = 3


class Tree:
    """The complete-linkage tree of a matrix's rows. Merge i makes node `leaves + i`."""

    def __init__(self, rows: Floats) -> None:
        self.leaves = len(rows)
        # Complete linkage depends only on the order of distances, so squares will do.
        # SciPy gives the same trees in 1.2 times the time for 1,600 rows, and 3 times for 100.
        merges = fastcluster.linkage(_squared_distances(rows), "complete", preserve_input=False)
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


def _squared_distances(rows: Floats) -> Floats:
    """Between all pairs of rows, condensed."""
    count, length = rows.shape
    products, width = np.zeros((count, count)), max(LARGE_COHORT, int(1e10 / count**2))
    for start in range(0, length, width):
        checkpoint()
        part = rows[:, start : start + width]
        products += part @ part.T
    lengths = products.diagonal().copy()
    products *= -2
    products += np.add.outer(lengths, lengths)
    return squareform(products, checks=False).clip(0)


def _leaf_order(children: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """An order of the leaves in which every node is a run, and where each run starts."""
    leaves, lengths, starts = len(children) + 1, sizes.tolist(), [0] * len(sizes)
    for node, (left, right) in reversed(list(enumerate(children.tolist(), leaves))):
        starts[left], starts[right] = starts[node], starts[node] + lengths[left]
    return np.argsort(starts[:leaves]), np.array(starts)


class TreeProposer:
    """Clusters one chunk of genes, then the patients on each gene cluster."""

    def __init__(self, space: Space) -> None:
        self.space = space

    def count(self) -> int:
        return self.space.settings.shuffles * self.space.chunks

    def propose(self, index: int) -> Candidates:
        values, chunk = self.space.values, self.space.chunk(index)
        genes = Tree(values[chunk].astype(float if values.shape[1] <= LARGE_COHORT else np.float32))
        settings, patients = self.space.settings, values.shape[1]
        order = random_stream(settings.seed, Stream.TREE_SAMPLE, index).permutation(patients)
        sample = np.sort(order[: MOST_PATIENTS[settings.preset]])
        groups = []
        for node in genes.cut(settings.cuts):
            if genes.sizes[node] < MIN_GENES:
                continue
            checkpoint()
            identifier = chunk[genes.members(node)]
            groups += [(members, identifier) for members in self._clusters(identifier, sample)]
        return Candidates.describe(values, groups, "trees")

    def _clusters(self, identifier: Ints, sample: Ints) -> list[Bools]:
        """The two clusters of patients on these genes, or none.

        If the tree has only a sample of them, every patient joins the nearer cluster's mean.
        """
        values, least = self.space.values[identifier], self.space.min_patients
        patients = values.shape[1]
        tree = Tree(values[:, sample].T.astype(float))
        nodes = tree.highest_split(max(_FEWEST_SAMPLED, round(least * len(sample) / patients)))
        clusters = np.zeros((len(nodes), patients), bool)
        for members, node in zip(clusters, nodes, strict=True):
            members[sample[tree.members(node)]] = True
        if len(sample) == patients or not len(nodes):
            return list(clusters)
        first, second = (values[:, members].mean(axis=1) for members in clusters)
        nearer = (first - second) @ values > (first @ first - second @ second) / 2
        return [nearer, ~nearer] if least <= nearer.sum() <= patients - least else []
