"""Groups of patients that the user names: a clinical column, or another tool's clusters."""

from collections.abc import Mapping

import numpy as np

from cams_core.arrays import Bools
from cams_core.candidates import Candidates
from cams_core.proposers.base import Space


class SuppliedProposer:
    """Each group is a candidate, identified by the genes that set it apart."""

    def __init__(self, space: Space, groups: Mapping[str, Bools]) -> None:
        self.space = space
        self.groups = groups

    def count(self) -> int:
        return 1 if self.groups else 0

    def propose(self, index: int) -> Candidates:
        members = np.array(list(self.groups.values()))
        groups = list(zip(members, self.space.portraits(members)[0], strict=True))
        return Candidates.describe(self.space.values, groups, list(self.groups))
