"""The cohort's main splits: a few dozen ways to divide the patients, made without the outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans, vq

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.lowrank import principal_axes
from cams_core.overlap import jaccard
from cams_core.programs.axes import Axes, correlations
from cams_core.programs.discovery import (
    KEPT_PATIENTS,
    MOST_LEADING,
    RUNS,
    Component,
    signed_mean,
)
from cams_core.proposers.fitting import best_thresholds
from cams_core.stages import checkpoint
from cams_core.streams import Stream
from cams_core.whitening import strongest

CLUSTERS = (2, 3, 4, 5)
_CLUSTERED_GENES, _CLUSTERED_AXES = 500, 10
_RESAMPLES, _STARTS = 24, 3
_MOST_CLUSTERED = 2000
"""More patients than this do not move a centroid, so a resample takes no more."""
_SAME_SPLIT = 0.9
_FOLLOWS, _SWITCH, _ONE_POPULATION = 0.5, 0.85, 0.65


@dataclass(frozen=True)
class Split:
    """A division of the patients in two.

    Attributes:
        smaller: The patients on its smaller side.
        stability: That side's mean Jaccard index with its like in each resampled run.
        separation: The share of the variance along its markers that lies between the sides.
            Cutting one normal population in two gives 0.64, and two distinct groups nearly 1.
        clusters: The k of the k-means that gave it, or 0 for a threshold on a program.
    """

    smaller: Bools
    stability: float
    separation: float
    clusters: int

    @property
    def weight(self) -> float:
        """How much it looks like a real division of the patients, before any outcome is seen."""
        distinct = 1 + 15 * max(self.separation - _ONE_POPULATION, 0)
        return (self.stability * distinct * (2 if self.clusters else 1)) ** 1.5


def find_splits(axes: Axes, components: Sequence[Component], least: int, seed: int) -> list[Split]:
    """Each cluster against the rest, then the two levels of each program. Sides have `least`."""
    if axes.z.shape[1] < 2 * least:
        return []
    splits: list[Split] = []
    voted = [*_cluster_votes(axes, seed), *_program_votes(axes.z, components, least)]
    for versions, runs, clusters in voted:
        members = versions.mean(axis=0) > 0.5
        if 2 * members.sum() > len(members):
            members, versions = ~members, ~versions
        known = np.array([split.smaller for split in splits], bool).reshape(-1, len(members))
        repeats = jaccard(np.vstack([known, ~known]), members).max(initial=0) >= _SAME_SPLIT
        if members.sum() >= least and not repeats:
            stability = float(jaccard(versions, members).sum() / runs)
            splits.append(Split(members, stability, _separation(axes.z, members), clusters))
    return splits


def _cluster_votes(axes: Axes, seed: int) -> Iterator[tuple[Bools, int, int]]:
    """For each cluster of k-means, its like in each resample, by patients.

    Genes keep their own scale here: those that switch on and off then outweigh the rest, which
    follows known tumour subtypes more closely than standardised genes do.
    """
    sizes = np.linalg.norm(axes.components, axis=1)
    shared_spread = axes.deviations * np.linalg.norm(axes.loadings * sizes, axis=1)
    genes = strongest(shared_spread, _CLUSTERED_GENES)
    first = _k_means(axes, genes, 2, seed)
    # A few genes that are only ever on or off, such as the sex chromosomes', would otherwise
    # divide every later cluster too.
    halves = first[0].mean(axis=0) > 0.5
    following = np.abs(correlations(axes.z[genes], halves[None])[:, 0]) > _FOLLOWS
    few = following.sum() < min(MOST_LEADING, len(genes) / 4)
    yield from ((votes, _RESAMPLES, 2) for votes in first)
    narrow = few and _separation(axes.z, halves) > _SWITCH
    for clusters in CLUSTERS if narrow else CLUSTERS[1:]:
        voted = _k_means(axes, genes[~following] if narrow else genes, clusters, seed)
        yield from ((votes, _RESAMPLES, clusters) for votes in voted)


def _k_means(axes: Axes, genes: Ints, clusters: int, seed: int) -> Bools:
    """Clusters by resamples by patients: the most typical run's clusters, and their like."""
    values = axes.z[genes] * axes.deviations[genes, None]
    points = principal_axes(values - values.mean(axis=0), _CLUSTERED_AXES)[1].T.astype(float)
    points /= max(points.std(), 1e-30)
    size = min(round(KEPT_PATIENTS * len(points)), _MOST_CLUSTERED)
    runs = np.empty((_RESAMPLES, clusters, len(points)), bool)
    for run in range(_RESAMPLES):
        checkpoint()
        random = random_stream(seed, Stream.SPLITS, clusters, run)
        centres, _ = kmeans(random.permutation(points)[:size], clusters, _STARTS, 1e-4, rng=random)
        runs[run] = vq(points, centres)[0] == np.arange(clusters)[:, None]
    every = runs.reshape(-1, len(points))
    alike = jaccard(every, every).reshape(_RESAMPLES, clusters, _RESAMPLES, clusters)
    typical = alike.max(axis=3).sum(axis=(1, 2)).argmax()
    return runs[np.arange(_RESAMPLES), alike[typical].argmax(axis=2)]


def _separation(z: Floats, members: Bools) -> float:
    return float(correlations(_along_markers(z, members), members[None])[0, 0] ** 2)


def _program_votes(
    z: Floats, components: Sequence[Component], least: int
) -> Iterator[tuple[Bools, int, int]]:
    """For each program, its high side in each run that found it, redrawn on that side's markers."""
    for component in components:
        checkpoint()
        high = _high_sides(np.array([signed_mean(one, z) for one in component.versions]), least)
        yield _high_sides(_along_markers(z, high), least), len(RUNS), 0


def _along_markers(z: Floats, groups: Bools) -> Floats:
    """Groups by patients: the score of the genes that set each group apart most."""
    sides = np.atleast_2d(groups).astype(np.float32)
    differences = (sides - sides.mean(axis=1, keepdims=True)) @ z.T
    markers = [strongest(row, MOST_LEADING) for row in differences]
    return np.array(
        [row[genes] @ z[genes] for row, genes in zip(differences, markers, strict=True)]
    )


def _high_sides(scores: Floats, least: int) -> Bools:
    return ~best_thresholds(scores - scores.mean(axis=1, keepdims=True), least)
