"""The two simulation studies of Dahl (2007): conditions A and B at three times."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from cams_core.arrays import Bools, Floats, Ints

Clustering = Literal["heavy", "moderate", "weak", "none"]
CLUSTER_SIZES: dict[Clustering, int] = {"heavy": 100, "moderate": 20, "weak": 5, "none": 1}
EFFECT_SD = 1.1

SIMTAC_CLUSTERS: dict[int, dict[tuple[int, ...], int]] = {
    120: {(): 1},
    40: {(): 2, (1,): 1},
    15: {(): 6, (1,): 1, (1, 2): 1},
    5: {(): 19, (1,): 2, (1, 2): 2, (0, 1, 2): 1},
    2: {(): 48, (1,): 4, (1, 2): 4, (0, 1, 2): 4},
    1: {(): 95, (1,): 5, (1, 2): 5, (0, 1, 2): 5, (2,): 5, (0, 1): 5},
}
"""By size, how many clusters differ at which times (counted from 0)."""


@dataclass(frozen=True)
class SimulatedExperiment:
    """Simulated data with their truth.

    Attributes:
        values: Shape (genes, samples).
        treatments: "A" or "B" for each sample.
        times: "1", "2" and so on for each sample.
        clusters: Each gene's true cluster.
        differences: Shape (genes, times), the true B - A.
    """

    values: Floats
    treatments: list[str]
    times: list[str]
    clusters: Ints
    differences: Floats

    @property
    def differential(self) -> Bools:
        return np.asarray(self.differences.any(axis=1))


def _experiment(
    differs: Bools,
    clusters: Ints,
    noise_sd: Floats,
    replicates: int,
    correlation: float,
    rng: np.random.Generator,
) -> SimulatedExperiment:
    """`differs` has shape (clusters, times); `clusters` and `noise_sd` have shape (genes,)."""
    count, times = differs.shape
    a, redrawn = rng.normal(0, EFFECT_SD, (2, count, times))
    b = np.where(differs, redrawn, a)
    means = np.repeat(np.hstack([a, b]), replicates, axis=1)[clusters]
    own = rng.standard_normal(means.shape)
    shared = rng.standard_normal((count, means.shape[1]))[clusters]
    noise = np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared
    values = rng.normal(8, 1, (len(clusters), 1)) + means + noise_sd[:, None] * noise
    return SimulatedExperiment(
        values,
        [level for level in "AB" for _ in range(times * replicates)],
        [str(time + 1) for _ in "AB" for time in range(times) for _ in range(replicates)],
        clusters,
        (b - a)[clusters],
    )


def simulate_bemma_study(
    clustering: Clustering | int = "moderate",
    *,
    genes: int = 1200,
    times: int = 3,
    replicates: int = 3,
    differential_share: float = 0.25,
    correlation: float = 0.0,
    seed: int = 0,
) -> SimulatedExperiment:
    """Clusters of equal size that share their means and their precision.

    Args:
        clustering: A level of the study, or the number of genes in a cluster.
        differential_share: The share of clusters in which B differs from A at some times.
        correlation: The correlation of the noise of two genes in one cluster.
    """
    rng = np.random.default_rng(seed)
    size = clustering if isinstance(clustering, int) else CLUSTER_SIZES[clustering]
    clusters = rng.permutation(genes) // size
    count = int(clusters.max()) + 1
    subsets = [list(s) for n in range(times) for s in combinations(range(times), n + 1)]
    differs = np.zeros((count, times), bool)
    for cluster in range(round(count * differential_share)):
        differs[cluster, subsets[rng.integers(len(subsets))]] = True
    noise_sd = rng.gamma(10, 1 / 10, count)[clusters] ** -0.5
    return _experiment(differs, clusters, noise_sd, replicates, correlation, rng)


def simulate_simtac_study(
    *, replicates: int = 3, correlation: float = 0.0, seed: int = 0
) -> SimulatedExperiment:
    """720 genes in 216 clusters of unequal size, with noise levels that ignore the clusters."""
    rng = np.random.default_rng(seed)
    kinds = [
        (size, times)
        for size, counts in SIMTAC_CLUSTERS.items()
        for times, count in counts.items()
        for _ in range(count)
    ]
    differs = np.array([[time in times for time in range(3)] for _, times in kinds])
    clusters = rng.permutation(np.repeat(np.arange(len(kinds)), [size for size, _ in kinds]))
    noise_sd = rng.permutation(np.resize([0.5, 1.0, 1.5], len(clusters)))
    return _experiment(differs, clusters, noise_sd, replicates, correlation, rng)
