"""A search-wide permutation test as two stages, the second of which may be skipped.

Every subtype gets the same permutations. A shard scores a block of subtypes on a block of
labelings, and returns only their observed scores and each labeling's maximum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from cams_core.arrays import Bools, Floats, random_stream
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State, checkpoint, concatenate
from cams_core.streams import Stream

FIRST_ROUND = 99
BLOCK = 500

Draws = TypeVar("Draws")


@dataclass(frozen=True)
class PermutationTest(Generic[Draws]):
    """The stage `name` scores the outcome and 99 permutations, and `name + "-more"` the rest.

    Attributes:
        name: The first stage's name.
        label: The stages' label.
        seconds: The CPU time for a thousand labelings.
        per_shard: How many subtypes a shard scores.
        groups: The subtypes to score, by patients; none if the test is not needed.
        draw: Gives that many random labelings. In the first round the observed one goes before
            them, and bystanders, which are scored but are no part of the test, may follow.
        score: For a subtype and labelings: scores by labelings, and what else to keep about it.
        best_p: The smallest p-value that the maxima so far give.
    """

    name: str
    label: str
    seconds: float
    per_shard: int
    settings: SearchSettings
    groups: Callable[[State], Sequence[Bools | None]]
    draw: Callable[[int, np.random.Generator, bool], Draws]
    score: Callable[[Bools | None, Draws, bool], tuple[Floats, Arrays]]
    best_p: Callable[[Floats], float]

    @property
    def stages(self) -> list[Stage]:
        first, more = self._sizes[0], sum(self._sizes[1:])
        return [
            Stage(
                self.name,
                self.label,
                self.seconds * (first + 100) / 1000,
                self._blocks,
                self._first_shard,
                self._first_merge,
            ),
            Stage(
                f"{self.name}-more",
                self.label,
                self.seconds * more / 1000,
                self._more_count,
                self._more_shard,
                self._more_merge,
            ),
        ]

    def maxima(self, state: State) -> Floats:
        """Scores by labelings, the observed one first."""
        rounds = state[self.name], state[f"{self.name}-more"]
        return np.hstack([arrays["maxima"] for arrays in rounds if arrays])

    @property
    def _sizes(self) -> list[int]:
        """The permutations in each block of labelings."""
        total = self.settings.permutations
        later = range(FIRST_ROUND, total, BLOCK)
        return [min(FIRST_ROUND, total), *(min(BLOCK, total - start) for start in later)]

    def _drawn(self, block: int) -> Draws:
        random = random_stream(self.settings.seed, Stream.PERMUTATIONS, block)
        return self.draw(self._sizes[block], random, block == 0)

    def _blocks(self, state: State) -> int:
        return -(-len(self.groups(state)) // self.per_shard)

    def _scored(
        self, state: State, block: int, labelings: Draws, first: bool
    ) -> list[tuple[Floats, Arrays]]:
        results = []
        for members in self.groups(state)[block * self.per_shard : (block + 1) * self.per_shard]:
            checkpoint()
            results.append(self.score(members, labelings, first))
        return results

    def _first_shard(self, state: State, index: int) -> Arrays:
        tested = 1 + self._sizes[0]
        results = self._scored(state, index, self._drawn(0), True)
        scores = np.stack([scores for scores, _ in results])
        return {key: np.stack([kept[key] for _, kept in results]) for key in results[0][1]} | {
            "observed": scores[:, :, 0],
            "bystanders": scores[:, :, tested:],
            "maxima": scores[:, :, :tested].max(axis=0, keepdims=True),
        }

    def _first_merge(self, state: State, parts: Sequence[Arrays]) -> Arrays:
        merged = concatenate(state, parts)
        return merged and merged | {"maxima": merged["maxima"].max(axis=0)}

    def _more_count(self, state: State) -> int:
        # Stopping can only turn a rejection into none, so the test keeps its size; and the p-value
        # at the stop is a plain permutation p-value (after Besag and Clifford 1991).
        if not state[self.name]:
            return 0
        hopeless = self.best_p(state[self.name]["maxima"]) >= max(0.2, 4 * self.settings.alpha)
        if self.settings.stop_early and hopeless:
            return 0
        return self._blocks(state) * (len(self._sizes) - 1)

    def _more_shard(self, state: State, index: int) -> Arrays:
        labelings, subtypes = divmod(index, self._blocks(state))
        results = self._scored(state, subtypes, self._drawn(labelings + 1), False)
        return {"maxima": np.max([scores for scores, _ in results], axis=0)}

    def _more_merge(self, state: State, parts: Sequence[Arrays]) -> Arrays:
        if not parts:
            return {}
        blocks = self._blocks(state)
        maxima = [part["maxima"] for part in parts]
        rounds = [np.max(maxima[at : at + blocks], axis=0) for at in range(0, len(parts), blocks)]
        return {"maxima": np.hstack(rounds)}
