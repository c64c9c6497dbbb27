"""Sums over the patients of several groups, for the price of one sum over all of them.

A few groups cut the patients into atoms: sets of patients who belong to the same groups. Each
atom is summed once, and a group's sum is that of its atoms.
"""

from itertools import pairwise

import numpy as np

from cams_core.arrays import Bools, Floats, Ints

_ATOM_PATIENTS, _MOST_GROUPS = 40, 6
"""Adding an atom to its groups costs as much as some 20 patients do, and its sums need memory."""


def groups_at_once(patients: int) -> int:
    return int(np.clip(round(np.log2(patients / _ATOM_PATIENTS)), 1, _MOST_GROUPS))


class Atoms:
    """The atoms of `groups`, shape (groups, patients).

    Attributes:
        patients: Those who are in any group, one atom after another.
        labels: The atom of each of those.
    """

    def __init__(self, groups: Bools) -> None:
        bits = np.arange(len(groups))
        codes = (1 << bits) @ groups
        self.patients: Ints = np.argsort(codes, kind="stable")[np.count_nonzero(codes == 0) :]
        present, starts, self.labels = np.unique(codes[self.patients], True, True)
        self._runs = [slice(*ends) for ends in pairwise([*starts, len(self.patients)])]
        self._in_groups = (present >> bits[:, None] & 1).astype(np.float32)

    def __len__(self) -> int:
        return len(self._runs)

    def in_groups(self, by_atom: Floats) -> Floats:
        """Sums with atoms on the first axis, as sums with groups there."""
        return np.tensordot(self._in_groups, by_atom, 1)

    def products(self, left: Floats, right: Floats, work: Floats | None = None) -> Floats:
        """`left.T @ right` within each group, for rows that follow `patients`.

        `work` is room for each atom's product.
        """
        if work is None:
            work = np.empty((len(self), left.shape[1], right.shape[1]), right.dtype)
        for run, product in zip(self._runs, work, strict=True):
            np.dot(left[run].T, right[run], product)
        return self.in_groups(work)
