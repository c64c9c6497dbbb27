"""The stage that counts N01 in every group."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np

from cams_core.arrays import Bools, random_stream
from cams_core.cohort import Cohort
from cams_core.cost import Cost
from cams_core.fdr.bins import HALF
from cams_core.fdr.n01 import count_n01
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State, checkpoint
from cams_core.streams import Stream


def n01_stage(
    cohort: Cohort,
    settings: SearchSettings,
    cost: Cost,
    groups: Callable[[State], Sequence[Bools | None]],
) -> Stage:
    """Its arrays have a row for each group, with NaN counts where N01 was left out."""
    per_shard, published = cost.per_shard(cost.n01), settings.preset == "paper"

    def shard(state: State, index: int) -> Arrays:
        start = index * per_shard
        block = groups(state)[start : start + per_shard]
        out: Arrays = {
            "counts": np.full((len(block), settings.n01_permutations + 1), np.nan),
            "ratio": np.full(len(block), np.nan),
            "z_counts": np.zeros((len(block), 2 * HALF), np.int32),
            "null_tails": np.zeros((len(block), HALF)),
            "null_share": np.zeros(len(block)),
        }
        for row, members in enumerate(block):
            checkpoint()
            group = cohort.group(members)
            # Keyed by its patients, a group's counts do not depend on what else is tested.
            key = start + row if published else zlib.crc32(group.patients.tobytes())
            found = count_n01(
                cohort,
                group,
                settings.n01_permutations,
                random_stream(settings.seed, Stream.N01, key),
                skip=settings.skip_small_n01 and members is not None,
                published=published,
            )
            if found is not None:
                out["counts"][row], out["ratio"][row] = found.counts, found.ratio
                out["z_counts"][row] = found.curve.counts
                out["null_tails"][row] = found.curve.null_tails
                out["null_share"][row] = found.curve.null_share
        return out

    def count(state: State) -> int:
        return -(-len(groups(state)) // per_shard)

    return Stage("n01", "Counting genes (N01)", cost.subtypes * cost.n01, count, shard)
