"""The stage that runs the proposers and settles which candidates are tested."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cams_core.arrays import Bools, Ints
from cams_core.candidates import Candidates, merge_identical, most_structured
from cams_core.errors import InputError
from cams_core.once import forget
from cams_core.overlap import jaccard
from cams_core.proposers.base import Proposer, Space
from cams_core.proposers.modules import ModuleProposer
from cams_core.proposers.spectral import SpectralProposer
from cams_core.proposers.supplied import SuppliedProposer
from cams_core.proposers.trees import TreeProposer
from cams_core.settings import MAX_SUBTYPES
from cams_core.stages import Arrays, Stage, State, concatenate
from cams_core.studies import follows_studies

PROPOSERS: dict[str, Callable[[Space], Proposer]] = {
    "modules": ModuleProposer,
    "trees": TreeProposer,
    "spectral": SpectralProposer,
}


def candidate_stage(
    space: Space,
    supplied: Mapping[str, Bools],
    seconds: float,
    sides: Callable[[State], Candidates] | None = None,
    studies: Ints | None = None,
) -> Stage:
    """Its merged arrays are `Candidates`. Supplied groups and `sides` are always tested.

    A proposal that follows the `studies` is not.
    """
    limit = space.settings.max_subtypes
    given = SuppliedProposer(space, supplied)
    names = dict.fromkeys(space.settings.proposers)
    proposers = [given, *(PROPOSERS[name](space) for name in names if name in PROPOSERS)]

    def shard(state: State, index: int) -> Arrays:
        for proposer in proposers:
            if index < proposer.count():
                break
            index -= proposer.count()
        found = merge_identical(proposer.propose(index))
        if limit and len(found) and not found.structure.any():
            found = replace(found, structure=space.portraits(found.members)[1])
        return found.arrays()

    def joined(parts: Sequence[Arrays]) -> Candidates:
        nothing = Candidates.describe(space.values, [], "").arrays()
        return Candidates(**concatenate({}, [nothing, *parts]))

    def merge(state: State, parts: Sequence[Arrays]) -> Arrays:
        forget(space, "whitened")
        named = joined(parts[: given.count()])
        found = merge_identical(joined(parts[given.count() :]))
        found = found.take(np.flatnonzero(~follows_studies(found.members, studies)))
        if limit:
            found = most_structured(found, limit)
        elif len(found) > MAX_SUBTYPES:
            raise InputError(
                f"These settings propose {len(found):,} candidates, and the limit is "
                f"{MAX_SUBTYPES:,}. Lower 'shuffles', or set 'max_subtypes'."
            )
        tested = named
        for more in (found, *([merge_identical(sides(state))] if sides else [])):
            new = (jaccard(more.members, tested.members) < 1).all(axis=1)
            tested = joined([tested.arrays(), more.take(np.flatnonzero(new)).arrays()])
        return tested.arrays()

    def count(state: State) -> int:
        return sum(proposer.count() for proposer in proposers)

    return Stage("candidates", "Proposing subtypes", seconds, count, shard, merge)
