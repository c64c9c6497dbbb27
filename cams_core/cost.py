"""Rough CPU times of the search's parts, from the shape of the data alone.

They size the shards, weigh the progress bar and price a job. No result depends on them.
"""

from dataclasses import dataclass

from cams_core.settings import SearchSettings

_FLOPS = 7e10
_SHARD_SECONDS = 0.4
_MOST_PER_SHARD = 128


@dataclass(frozen=True)
class Cost:
    genes: int
    patients: int
    tested: int
    settings: SearchSettings
    always_tested: int = 0

    @property
    def subtypes(self) -> float:
        proposed = self.settings.shuffles * max(200, self.genes / 15)
        proposed *= any(name != "splits" for name in self.settings.proposers)
        return min(proposed, self.settings.max_subtypes or proposed) + self.always_tested

    @property
    def proposing(self) -> float:
        per_gene = 2e-5 + 6e-7 * self.patients + 2e-9 * self.patients**2
        return 0.2 + self.settings.shuffles * self.genes * per_gene

    def association(self, labelings: int) -> float:
        """One subtype, of half the patients."""
        size = self.tested / 2
        return 5e-4 + self.genes * (4 * size + 40) * (labelings + size) / _FLOPS

    def specificity(self, labelings: int) -> float:
        return 5e-4 + self.genes * (2 * self.tested + 20) * labelings / _FLOPS

    @property
    def n01(self) -> float:
        labelings = self.settings.n01_permutations + 51
        return 1e-3 + self.genes * labelings * (self.tested + 60) / _FLOPS

    @staticmethod
    def per_shard(seconds: float) -> int:
        """How many subtypes make a shard, if each takes this long."""
        return max(1, min(_MOST_PER_SHARD, round(_SHARD_SECONDS / seconds)))
