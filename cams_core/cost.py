"""The CPU time and memory of the search's parts, from the shape of the data alone.

They size the shards, weigh the progress bar, and price or refuse a job. A result depends on them
only in its rounding. Seconds are those of the reference machine; `benchmarks.search.large` checks
them.
"""

from dataclasses import dataclass

from cams_core.kernel import TILE
from cams_core.proposers.base import chunk_count
from cams_core.proposers.modules import module_shards
from cams_core.proposers.trees import MOST_PATIENTS
from cams_core.settings import SearchSettings
from cams_core.whitening import LARGE_COHORT, RANK

_PRODUCT = 5.3e-11
"""One multiplication and addition, within a float32 matrix product."""
_SPLITS = 0.55
"""Distinct splits for each candidate: most come with their complement."""
_SHARD_SECONDS = 0.4
_MOST_PER_SHARD = 128
_TOGETHER = 24
"""A large cohort's shard rearranges the matrix, which costs as much as a few splits do."""


@dataclass(frozen=True)
class Cost:
    """`terms` counts the strata and the covariates."""

    genes: int
    patients: int
    tested: int
    settings: SearchSettings
    always_tested: int = 0
    terms: int = 1

    @property
    def subtypes(self) -> float:
        proposed = 400 * self._module_shards + 1.5 * self._clusters * self._tree_shards
        proposed += 14 * self._chunks * ("spectral" in self.settings.proposers)
        return min(proposed, self.settings.max_subtypes or proposed) + self.always_tested

    @property
    def splits(self) -> float:
        return _SPLITS * self.subtypes

    @property
    def proposing(self) -> float:
        genes, patients, cells = self.genes, self.patients, self.genes * self.patients
        whitening = cells * (7e-8 + 10 * min(patients, RANK) * _PRODUCT)
        followed, seeds = (700, max(1024, genes / 30)) if patients > LARGE_COHORT else (2200, genes)
        directions = followed + min(genes, seeds, 2048)
        module = 0.2 + directions * genes * (patients * _PRODUCT + 3e-9) + 1.8e-4 * patients
        sampled, clusters = min(patients, MOST_PATIENTS[self.settings.preset]), self._clusters
        tree = self._chunk**2 * (patients * _PRODUCT / 2 + 3e-8)
        tree += clusters * (1e-3 + 3e-8 * sampled**2)
        tree += len(self.settings.cuts) * self._chunk * (8e-9 * patients + _PRODUCT * sampled**2)
        spectral = (1 + 1e-6 * self._chunk * patients) * ("spectral" in self.settings.proposers)
        shards = self._module_shards * module + self._tree_shards * tree + self._chunks * spectral
        return whitening + shards + self.always_tested * cells * 1e-9

    def association(self, labelings: int) -> float:
        """Both sides of one split, on one block of labelings."""
        genes, size = self._padded, 0.47 * self.tested
        if self.tested <= LARGE_COHORT:
            whitening = 1e-3 + size**2 * (2.2e-7 + 2 * genes * _PRODUCT) + 3e-9 * genes * size
            each = 4e-6 + 4e-8 * size + genes * (2 * size * _PRODUCT + 1e-9)
            return (whitening + 3e-10 * genes * size * self.terms + labelings * each) / _SPLITS
        cells = self.genes * self.tested
        each = 5e-6 + 1.3e-12 * cells + 6e-10 * genes + 1.7e-9 * self.tested
        adjusting = 4 * self._adjusting(self.tested / 2, labelings)
        return 1.9e-9 * cells + 1.4e-7 * (genes + self.tested) + adjusting + labelings * each

    def specificity(self, labelings: int) -> float:
        """One split, on one block of flips."""
        genes, patients = self._padded, self.tested
        if patients > LARGE_COHORT:
            each = 4e-6 + 2.8e-9 * genes
            return 1e-3 + patients * (5e-7 + 1.4e-9 * self.genes) + labelings * each
        on_all_scales = min(genes, 30 * labelings)
        each = 5e-6 + 5e-8 * patients + genes * (patients * _PRODUCT + 1e-9)
        return 2e-3 + patients * (4e-7 + 5e-10 * genes + 1e-9 * on_all_scales) + labelings * each

    @property
    def n01(self) -> float:
        """One subtype."""
        labelings = self.settings.n01_permutations + (51 if self.settings.preset == "paper" else 1)
        genes, size = self._padded, self.tested / 2
        shape = 6e-9 * min(size, 500) * min(genes, 1500)
        shape += self._adjusting(2 * size, labelings)
        if self.tested > LARGE_COHORT:
            each = 4e-12 * size * self.genes + 3e-9 * genes
            return 2e-3 + size * (7e-7 + 1.4e-9 * self.genes) + shape + labelings * each
        each = 2e-8 * size + genes * (1.2 * size * _PRODUCT + 2.5e-9)
        return 2e-3 + 1e-9 * size * genes + shape + labelings * each

    @property
    def memory(self) -> float:
        """The bytes that shards share: nine copies of the matrix, and the labelings' sums."""
        matrix, block = 4 * self._padded * self.patients, min(self.settings.permutations, 500)
        testing = max(9 * matrix, 4 * matrix + block * (8 * self.genes + 50 * self.tested))
        return testing + self.subtypes * (6 * self.patients + 8 * block)

    @property
    def shard_memory(self) -> float:
        """What each running shard adds: for a gene tree, a round of modules, or a model."""
        tree = 32 * self._chunk**2 + 8 * self._chunk * self.patients
        modules = 4000 * self.genes + 15_000 * self.patients
        return max(tree * bool(self._tree_shards), modules, 4 * self.genes * self.patients)

    @staticmethod
    def per_shard(seconds: float) -> int:
        """How many pieces of work make a shard, if each takes this long."""
        return max(1, round(min(_MOST_PER_SHARD, _SHARD_SECONDS / seconds)))

    def splits_per_shard(self, seconds: float) -> int:
        return max(self.per_shard(seconds), _TOGETHER * (self.tested > LARGE_COHORT))

    def _adjusting(self, patients: float, labelings: int) -> float:
        """Freeing one group's products of the nuisance terms."""
        return self.genes * self.terms * (9e-11 * patients + 5.5e-11 * (labelings + self.terms))

    @property
    def _padded(self) -> int:
        return -(-self.genes // TILE) * TILE

    @property
    def _chunks(self) -> int:
        return self.settings.shuffles * chunk_count(self.genes, self.settings)

    @property
    def _chunk(self) -> float:
        return self.genes / chunk_count(self.genes, self.settings)

    @property
    def _clusters(self) -> float:
        """The gene clusters of a chunk that are large enough to cluster patients on."""
        return 0.6 * sum(min(cut, self._chunk / 20) for cut in self.settings.cuts)

    @property
    def _tree_shards(self) -> int:
        return self._chunks * ("trees" in self.settings.proposers)

    @property
    def _module_shards(self) -> int:
        return module_shards(self.genes, self.settings) * ("modules" in self.settings.proposers)
