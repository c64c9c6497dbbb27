"""Grow gene modules after whitening, and split the patients on each.

Whitening flattens the few axes that dominate any clustering, so that a small set of genes shifted
in some patients stands out. From a seed gene, the search alternates between weighting the genes
that follow a profile over patients and averaging them into a new profile. In the last rounds the
profile is a split of the patients into two groups.
"""

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, kernel, random_stream
from cams_core.candidates import Candidates
from cams_core.cohort import once
from cams_core.kernel import to_tiles, top_standardised
from cams_core.labelings import as_columns
from cams_core.proposers.base import Space
from cams_core.stages import checkpoint
from cams_core.streams import Stream

_TRIED = 2048
"""Genes that one shard weighs up as seeds."""
_SHARDS_PER_SHUFFLE = (1, 6)
_TIGHT, _RANDOM = 80, 48
"""Seeds grown per shard: those with the closest neighbours find small modules, and random ones
find large, faint modules."""
_SOFT_ROUNDS, _SPLIT_ROUNDS = 8, 4
_LOW_Z, _HIGH_Z = 2.5, 4.5
"""A gene's weight rises between these. The cap keeps a seed from outvoting its neighbours."""


class ModuleProposer:
    def __init__(self, space: Space) -> None:
        self.space = space

    @once
    def _tiles(self) -> Floats:
        return to_tiles(self.space.whitened[1])

    def count(self) -> int:
        per_shuffle = np.clip(-(-len(self.space.values) // (2 * _TRIED)), *_SHARDS_PER_SHUFFLE)
        return self.space.settings.shuffles * int(per_shuffle)

    def propose(self, index: int) -> Candidates:
        space = self.space
        if space.values.shape[1] < 2 * space.min_patients:
            return Candidates.describe(space.values, [], "modules")
        whiten, genes = space.whitened
        metric = (whiten @ whiten).astype(float)
        metric -= metric.mean(axis=0)  # Memberships count only after centring.
        unwhiten = np.linalg.inv(whiten)

        directions = genes[self._seeds(index)]
        for _ in range(_SOFT_ROUNDS):
            checkpoint()
            directions = _follow(space.z_scores(directions), genes, directions)
        for round_ in range(_SPLIT_ROUNDS):
            checkpoint()
            splits = best_splits(
                directions @ unwhiten, directions @ whiten, metric, space.min_patients
            )
            splits = np.unique(splits ^ splits[:, :1], axis=0)
            if round_ + 1 < _SPLIT_ROUNDS:
                directions = space.directions(splits)
                directions = _follow(space.z_scores(directions), genes, directions)

        pairs = zip(splits, space.markers(splits), strict=True)
        groups = [(side, markers) for split, markers in pairs for side in (split, ~split)]
        return Candidates.describe(space.values, groups, "modules")

    def _seeds(self, index: int) -> Ints:
        genes = self.space.whitened[1]
        parts = min(self.count(), -(-len(genes) // _TRIED))
        sweep, part = divmod(index, parts)
        random = random_stream(self.space.settings.seed, Stream.MODULE_SEEDS, sweep)
        tried = np.array_split(random.permutation(len(genes)), parts)[part][:_TRIED]
        ones = np.ones(genes.shape[1], np.float32)
        # The nearest few are the gene itself and other probes of it, which make no module.
        closeness = np.concatenate(
            [
                top_standardised(self._tiles, as_columns(genes[block]), ones)[0][:, :-3].sum(axis=1)
                for block in np.array_split(tried, -(-len(tried) // 512))
            ]
        )
        ranked = tried[np.argsort(-closeness, kind="stable")]
        # A later sweep goes further down the list.
        tight = _spread_out(genes, ranked, _TIGHT * (sweep + 1))[_TIGHT * sweep :]
        return np.union1d(tight, tried[:_RANDOM])


@kernel
def _spread_out(genes: Floats, ranked: Ints, count: int) -> Ints:
    """The first `count` of the ranked genes that are not close to an earlier one."""
    close = _HIGH_Z / np.sqrt(genes.shape[1] - 1)
    chosen = np.empty(count, np.int64)
    size = 0
    for gene in ranked:
        for other in chosen[:size]:
            if abs(np.dot(genes[gene], genes[other])) > close:
                break
        else:
            chosen[size] = gene
            size += 1
            if size == count:
                break
    return chosen[:size]


@kernel
def _follow(z: Floats, genes: Floats, previous: Floats) -> Floats:
    """The weighted mean of the genes that follow each direction, at unit length."""
    # Only where no gene has any weight does the previous direction matter.
    directions = previous * np.float32(1e-3)
    for d in range(len(z)):
        direction = directions[d]
        for g in range(z.shape[1]):
            if abs(z[d, g]) > _LOW_Z:
                weight = np.float32(np.copysign(min(abs(z[d, g]), _HIGH_Z) - _LOW_Z, z[d, g]))
                gene = genes[g]
                for i in range(len(direction)):
                    direction[i] += weight * gene[i]
        direction /= np.linalg.norm(direction)
    return directions


@kernel
def best_splits(profiles: Floats, targets: Floats, metric: Floats, least: int) -> Bools:
    """For each target a, a membership m with a locally largest (m'a)^2 / (m' metric m).

    That is the squared correlation of membership and profile after whitening. It starts from the
    best threshold on the profile, and moves single patients while both sides keep `least`.
    """
    count, patients = profiles.shape
    splits = np.zeros((count, patients), np.bool_)
    for d in range(count):
        target, members = targets[d], splits[d]
        order = np.argsort(profiles[d])
        total, best, size = 0.0, -1.0, least
        for k in range(1, patients - least + 1):
            total += profiles[d, order[k - 1]]
            if k >= least and total * total / (k * (patients - k)) > best:
                best, size = total * total / (k * (patients - k)), k
        members[order[:size]] = True

        pull = metric @ members.astype(np.float64)
        along, length = float(target[members].sum()), pull[members].sum()
        for _ in range(patients):
            best, mover = along * along / length * (1 + 1e-9), -1
            for i in range(patients):
                step = -1 if members[i] else 1
                if least <= size + step <= patients - least:
                    fit = (along + step * target[i]) ** 2 / (
                        length + 2 * step * pull[i] + metric[i, i]
                    )
                    if fit > best:
                        best, mover = fit, i
            if mover < 0:
                break
            step = -1 if members[mover] else 1
            along += step * target[mover]
            length += 2 * step * pull[mover] + metric[mover, mover]
            pull += step * metric[mover]
            members[mover] = step > 0
            size += step
    return splits
