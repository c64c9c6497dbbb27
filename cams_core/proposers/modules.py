"""Grow gene modules after whitening, and split the patients on each.

Whitening flattens the few axes that dominate any clustering, so that a small set of genes shifted
in some patients stands out. From a seed gene, the search alternates between weighting the genes
that follow a profile over patients and averaging them into a new profile. In the last rounds the
profile is a split of the patients into two groups.
"""

from dataclasses import dataclass, replace

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.candidates import Candidates
from cams_core.compiling import loop
from cams_core.kernel import TOP
from cams_core.lowrank import LowRank
from cams_core.once import once
from cams_core.overlap import distinct_splits
from cams_core.products import product
from cams_core.proposers.base import MARKER_Z, Space, excess
from cams_core.proposers.fitting import Refine, best_thresholds, by_single_moves, by_sweeps, centred
from cams_core.settings import SearchSettings
from cams_core.stages import checkpoint
from cams_core.streams import Stream
from cams_core.whitening import LARGE_COHORT

_TRIED = 2048
"""Genes that one shard weighs up as seeds."""
_SHARDS_PER_SHUFFLE = (3, 6)
_TIGHT, _RANDOM, _AXES = 150, 300, 30
"""Seeds per shard: genes with close neighbours find small modules, and random genes large, faint
ones. The first shard also starts from the main axes of variation, for the largest."""
_BROAD_AXES, _BROAD_STARTS, _BROAD_KEPT = (2, 4, 8, 16, 30), 100, 10
_SOFT_ROUNDS, _SPLIT_ROUNDS = 8, 4
_CLEAR_ROUNDS, _FAINT = 2, 40
"""In a large cohort: the rounds for seeds of clear modules, and how many others are followed."""
_EXCESS_BY_CHANCE = np.array([0.00499, 0.0186])
"""The mean and variance of what a standard normal z adds to `excess`."""
_LOW_Z, _HIGH_Z = 2.5, 6.0
"""A gene's weight rises between these. The cap keeps a seed from outvoting its neighbours."""
_NEIGHBOUR_Z = 4.5
_GENES_AT_ONCE = 256
_SAME_PROFILE = 0.7
_NEWTON = 0.5
"""Genes that follow a profile by chance hold it in place. This share of their pull is taken off,
as in FastICA's fixed-point step (Hyvarinen 1999)."""


@dataclass(frozen=True)
class _Geometry:
    """What the shards share.

    Attributes:
        covariance: Of the patients; None if it would be larger than the genes that it comes from.
        axes: The main axes of variation, shape (axes, patients).
    """

    covariance: Floats | None
    unwhiten: Floats | LowRank
    refine: Refine
    axes: Floats


def module_shards(genes: int, settings: SearchSettings) -> int:
    per_shuffle = int(np.clip(-(-genes // (2 * _TRIED)), *_SHARDS_PER_SHUFFLE))
    # A small panel soon runs out of seeds.
    return settings.shuffles * min(per_shuffle, -(-genes // (4 * _RANDOM)))


class ModuleProposer:
    def __init__(self, space: Space) -> None:
        self.space = space

    @property
    def _is_large(self) -> bool:
        return self.space.values.shape[1] > LARGE_COHORT

    @once
    def _geometry(self) -> _Geometry:
        whiten, genes = self.space.whitened
        unwhiten: Floats | LowRank
        if isinstance(whiten, LowRank):
            vectors, unwhiten, refine = whiten.axes, whiten.power(-1), by_sweeps(whiten)
        else:
            weights, vectors = np.linalg.eigh(whiten)
            unwhiten, refine = (vectors / weights) @ vectors.T, by_single_moves(whiten)
        return _Geometry(
            covariance=product(genes.T, genes) / len(genes)
            if genes.shape[1] <= 2 * len(genes)
            else None,
            unwhiten=unwhiten,
            refine=refine,
            axes=vectors[:, : min(_AXES, min(genes.shape) // 2)].T,
        )

    def count(self) -> int:
        return module_shards(len(self.space.values), self.space.settings)

    def propose(self, index: int) -> Candidates:
        space, geometry = self.space, self._geometry
        if space.values.shape[1] < 2 * space.min_patients:
            return Candidates.describe(space.values, [], "modules")
        axes = geometry.axes[: 0 if index else None]
        directions = self._grown(np.vstack([space.whitened[1][self._seeds(index)], axes]))
        # Whitening asks too exact a fit of a strong subtype whose members vary, so the plain
        # threshold on each profile is proposed too.
        plain = _distinct(best_thresholds(directions @ geometry.unwhiten, space.min_patients))
        splits = self._split(directions)
        if index == 0:
            broad = self._broad_splits()
            plain, splits = np.vstack([plain, broad]), np.vstack([splits, broad])
        for _ in range(_SPLIT_ROUNDS - 1):
            splits = self._split(self._follow(space.directions(splits))[0])

        splits = np.vstack([splits, plain])
        sides = np.stack([splits, ~splits], axis=1).reshape(-1, splits.shape[1])
        markers, structure = space.portraits(sides)
        found = Candidates.describe(space.values, [*zip(sides, markers, strict=True)], "modules")
        return replace(found, structure=structure)

    def _grown(self, seeds: Floats) -> Floats:
        """The directions that the seeds lead to.

        In a large cohort a clear module shows in its seed's own correlations, and is reached at
        once; further rounds let it drift to a larger one. Of the other seeds, only the most
        promising are worth following.
        """
        directions, z = self._follow(seeds, 0)
        if not self._is_large:
            return self._followed(directions)
        evidence = excess(np.minimum(np.abs(z, out=z), _HIGH_Z, out=z))
        mean, variance = z.shape[1] * _EXCESS_BY_CHANCE
        of_itself = _HIGH_Z**2 - MARKER_Z**2
        clear = evidence > of_itself + mean + 3 * np.sqrt(variance)
        faint = directions[~clear][np.argsort(-evidence[~clear], kind="stable")[:_FAINT]]
        return np.vstack([self._followed(directions[clear], _CLEAR_ROUNDS), self._followed(faint)])

    def _followed(self, directions: Floats, rounds: int = _SOFT_ROUNDS - 1) -> Floats:
        """The distinct directions that so many rounds give."""
        for _ in range(rounds):
            directions = self._follow(directions)[0]
            repeats = np.tril(np.abs(directions @ directions.T) > _SAME_PROFILE, -1).any(axis=1)
            directions = directions[~repeats]
        return directions

    def _follow(self, directions: Floats, newton: float = _NEWTON) -> tuple[Floats, Floats]:
        """The weighted mean of the genes that follow each direction, at unit length; and z."""
        checkpoint()
        genes, covariance = self.space.whitened[1], self._geometry.covariance
        z = self.space.z_scores(directions)
        sums, rising = np.zeros(directions.shape, np.float32), np.zeros(len(z), np.float32)
        for start in range(0, len(genes), _GENES_AT_ONCE):
            checkpoint()
            _add_weighted(z, genes, start, sums, rising)
        if covariance is None:
            lengths = np.linalg.norm(z, axis=1) * len(genes) ** 0.5
            chance = product(z, genes)
        else:
            chance = product(directions, covariance)
            lengths = np.sqrt(np.einsum("ij,ij->i", chance, directions))
        chance /= lengths.clip(1e-12)[:, None]
        # Only where no gene has any weight does the last term matter.
        moved = sums - newton * rising[:, None] * chance + 1e-3 * directions
        return moved / np.linalg.norm(moved, axis=1, keepdims=True), z

    def _split(self, directions: Floats) -> Bools:
        """The distinct splits of the patients that fit the directions best."""
        geometry, least = self._geometry, self.space.min_patients
        profiles, targets = directions @ geometry.unwhiten, directions @ self.space.whitened[0]
        return _distinct(geometry.refine(best_thresholds(profiles, least), targets, least))

    def _broad_splits(self) -> Bools:
        """The splits that lie most nearly within the first few axes of variation.

        A subtype that moves a large share of the genes has no module that stands out.
        """
        random, found = random_stream(self.space.settings.seed, Stream.BROAD_STARTS), []
        for count in _BROAD_AXES:
            axes = self._geometry.axes[:count]
            profiles = random.standard_normal((_BROAD_STARTS, len(axes)), np.float32) @ axes
            for _ in range(_SOFT_ROUNDS):
                splits = _distinct(best_thresholds(profiles, self.space.min_patients))
                members = centred(splits)
                profiles = members @ axes.T @ axes
            within = np.linalg.norm(profiles, axis=1) / np.linalg.norm(members, axis=1)
            found.append(splits[np.argsort(-within, kind="stable")[:_BROAD_KEPT]])
        return np.vstack(found)

    def _seeds(self, index: int) -> Ints:
        genes = self.space.whitened[1]
        parts = min(self.count(), -(-len(genes) // _TRIED))
        sweep, part = divmod(index, parts)
        random = random_stream(self.space.settings.seed, Stream.MODULE_SEEDS, sweep)
        tried = np.array_split(random.permutation(len(genes)), parts)[part]
        if self._is_large:  # Half of the genes will do, as one gene of a module is enough.
            tried = tried[: max(_TRIED, len(tried)) // 2]
        tried = tried[:_TRIED]
        blocks = np.array_split(tried, -(-len(tried) // 256))
        closeness = np.concatenate([_closeness(product(genes[block], genes.T)) for block in blocks])
        ranked = tried[np.argsort(-closeness, kind="stable")]
        # A later sweep goes further down the list.
        tight = _spread_out(genes, ranked, _TIGHT * (sweep + 1))[_TIGHT * sweep :]
        return np.concatenate([tight, np.setdiff1d(tried[:_RANDOM], tight)])


def _distinct(splits: Bools) -> Bools:
    return splits[distinct_splits(splits)[0]]


def _closeness(r: Floats) -> Floats:
    """Each row's sum over its nearest genes, but for the nearest few.

    Those are the gene itself and other probes of it, which make no module.
    """
    np.abs(r, out=r).partition(-min(TOP, r.shape[1]), axis=1)
    return np.sort(r[:, -TOP:], axis=1)[:, :-3].sum(axis=1)


def _spread_out(genes: Floats, ranked: Ints, count: int) -> Ints:
    """The first `count` of the ranked genes that are not close to an earlier one."""
    close = _NEIGHBOUR_Z / np.sqrt(genes.shape[1] - 1)
    chosen: list[int] = []
    for block in np.array_split(ranked, -(-len(ranked) // 256)):
        rows = genes[block]
        free = (np.abs(product(rows, genes[chosen].T)) <= close).all(axis=1)
        for place, apart in enumerate(np.abs(rows @ rows.T) <= close):
            if free[place]:
                chosen.append(block[place])
                free &= apart
        if len(chosen) >= count:
            break
    return np.array(chosen[:count])


@loop
def _add_weighted(z: Floats, genes: Floats, start: int, sums: Floats, rising: Floats) -> None:
    """Add a block of genes to each direction's weighted sum, and count the weights still rising."""
    for d in range(len(z)):
        total, scores = sums[d], z[d]
        for g in range(start, min(start + _GENES_AT_ONCE, len(genes))):
            size = abs(scores[g])
            if size > _LOW_Z:
                weight = (size if size < _HIGH_Z else _HIGH_Z) - _LOW_Z
                signed, gene = np.float32(weight if scores[g] > 0 else -weight), genes[g]
                rising[d] += size < _HIGH_Z
                for i in range(len(total)):
                    total[i] += signed * gene[i]
