"""A search-wide permutation test as two stages, the second of which may be skipped.

A labeling is the observed outcome or a permuted one, and every subtype gets the same ones. A shard
scores a block of subtypes on a block of labelings, and returns only their observed scores and each
labeling's maximum.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Generic, TypeVar

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.inference.p_values import min_p
from cams_core.overlap import distinct_splits
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State, concatenate
from cams_core.streams import Stream

FIRST_ROUND = 99
BLOCK = 500
_PERHAPS = 0.45
"""Work that only a finding brings counts for this share, so estimates err alike either way."""

_SCOPES = ("subtypes", "cohort")
"""The whole cohort is one test of its own, so it stays out of the subtypes' maxima."""

Draws = TypeVar("Draws")


@dataclass(frozen=True)
class Scored:
    """What a test gave for the subtypes, or for the whole cohort. Scores go by their names.

    Attributes:
        observed: Each group's score on the observed outcome, shape (groups,).
        genes: The genes behind it, shape (groups, TOP), padded with -1.
        in_folds: Its score on each training fold's outcomes alone, shape (groups, folds).
        null: The largest score of any of the groups, shape (labelings,), the observed first.
    """

    observed: dict[str, Floats]
    genes: dict[str, Ints]
    in_folds: dict[str, Floats]
    null: dict[str, Floats]

    def p_values(self) -> Floats:
        """Each group's empirical p-value, adjusted for all these groups and scores."""
        return min_p(np.array([*self.null.values()]), np.array([*self.observed.values()]))


@dataclass(frozen=True)
class PermutationTest(Generic[Draws]):
    """The stage `name` scores the outcome and 99 permutations, and `name + "-more"` the rest.

    Attributes:
        name: The first stage's name.
        label: The stages' label.
        seconds: The CPU time of all groups on a block of this many labelings.
        conditional: Whether the test runs only if an earlier one found something.
        per_shard: How many splits a shard scores. A group and its complement are one.
        scores: The names of the scores.
        groups: Masks over the patients, with None for the whole cohort; empty to skip the test.
        draw: Gives that many random labelings. In the first round the observed one goes before
            them, and those of training folds may follow, which are scored but not tested.
        score: For each of some groups, on these labelings: the scores, shape (scores, labelings),
            and in the first round what else to keep, with `genes` of shape (scores, TOP).
    """

    name: str
    label: str
    seconds: Callable[[int], float]
    per_shard: int
    settings: SearchSettings
    scores: tuple[str, ...]
    groups: Callable[[State], Sequence[Bools | None]]
    draw: Callable[[State, int, np.random.Generator, bool], Draws]
    score: Callable[[Sequence[Bools | None], Draws, bool], Iterable[tuple[Floats, Arrays]]]
    conditional: bool = False
    _latest: dict[int, Draws] = field(default_factory=dict, init=False)
    _dealt: list[dict[int, Bools | None]] = field(default_factory=list, init=False)
    _drawing: Lock = field(default_factory=Lock, init=False)

    @property
    def stages(self) -> list[Stage]:
        first, *later = map(self.seconds, self._sizes)
        first *= _PERHAPS if self.conditional else 1
        if later and (self.conditional or self.settings.stop_early):
            later[0] *= _PERHAPS  # Whoever asks for more blocks than this expects a finding.
        return [
            Stage(
                self.name,
                self.label,
                first,
                self._blocks,
                self._first_shard,
                self._first_merge,
            ),
            Stage(
                f"{self.name}-more",
                self.label,
                sum(later),
                self._more_count,
                self._more_shard,
                self._more_merge,
            ),
        ]

    def scored(self, state: State, cohort: bool = False) -> Scored:
        """The subtypes' results, or the whole cohort's."""
        first = state[self.name]
        rows = first["is_cohort"] == cohort
        own = (first[key][rows].swapaxes(0, 1) for key in ("observed", "genes", "in_folds"))
        null = _maxima([first, state[f"{self.name}-more"]], "cohort" if cohort else "subtypes")
        return Scored(*(dict(zip(self.scores, part, strict=True)) for part in (*own, null)))

    def p_any(self, state: State) -> float:
        """The p-value of the best score of any kind, in any subtype or the whole cohort."""
        return _p_any([state[self.name], state[f"{self.name}-more"]])

    @property
    def _sizes(self) -> list[int]:
        """The permutations in each block of labelings."""
        total = self.settings.permutations
        later = range(FIRST_ROUND, total, BLOCK)
        return [min(FIRST_ROUND, total), *(min(BLOCK, total - start) for start in later)]

    def _drawn(self, state: State, block: int) -> Draws:
        """A block of labelings. The shards that use it follow one another, and share it."""
        with self._drawing:
            if block not in self._latest:
                self._latest.clear()
                random = random_stream(self.settings.seed, Stream.PERMUTATIONS, block)
                self._latest[block] = self.draw(state, self._sizes[block], random, block == 0)
            return self._latest[block]

    def _shards(self, state: State) -> list[dict[int, Bools | None]]:
        """The groups of each block, by their rows. Both sides of a split go to the same one."""
        with self._drawing:
            if not self._dealt and (groups := self.groups(state)):
                patients = max(1 if group is None else len(group) for group in groups)
                masks = [np.ones(patients, bool) if group is None else group for group in groups]
                blocks = distinct_splits(np.array(masks))[1] // self.per_shard
                self._dealt.extend({} for _ in range(blocks.max() + 1))
                for row, block in enumerate(blocks):
                    self._dealt[block][row] = groups[row]
            return self._dealt

    def _blocks(self, state: State) -> int:
        return len(self._shards(state))

    def _block(self, state: State, block: int, labelings: int) -> Arrays:
        """One block of groups on one block of labelings."""
        dealt, first = self._shards(state)[block], labelings == 0
        groups = [*dealt.values()]
        results = [*self.score(groups, self._drawn(state, labelings), first)]
        scores = np.stack([scores for scores, _ in results])
        tested, in_folds = np.split(scores, [first + self._sizes[labelings]], axis=2)
        is_cohort = np.array([members is None for members in groups])
        maxima = {
            scope: tested[rows].max(axis=0, initial=0, keepdims=True)
            for scope, rows in zip(_SCOPES, (~is_cohort, is_cohort), strict=True)
        }
        if not first:
            return maxima
        kept = {key: np.stack([kept[key] for _, kept in results]) for key in results[0][1]}
        own = {"is_cohort": is_cohort, "observed": tested[:, :, 0], "in_folds": in_folds}
        return kept | own | maxima | {"rows": np.array([*dealt])}

    def _first_shard(self, state: State, index: int) -> Arrays:
        return self._block(state, index, 0)

    def _first_merge(self, state: State, parts: Sequence[Arrays]) -> Arrays:
        merged = concatenate(state, parts)
        order = np.argsort(merged.pop("rows", []))
        return {
            key: array.max(axis=0) if key in _SCOPES else array[order]
            for key, array in merged.items()
        }

    def _more_count(self, state: State) -> int:
        # Stopping can only turn a rejection into none, so the test keeps its size; and the p-value
        # at the stop is a plain empirical p-value (after Besag and Clifford 1991).
        if not state[self.name]:
            return 0
        hopeless = _p_any([state[self.name]]) >= max(0.2, 4 * self.settings.alpha)
        if self.settings.stop_early and hopeless:
            return 0
        return self._blocks(state) * (len(self._sizes) - 1)

    def _more_shard(self, state: State, index: int) -> Arrays:
        labelings, block = divmod(index, self._blocks(state))
        return self._block(state, block, labelings + 1)

    def _more_merge(self, state: State, parts: Sequence[Arrays]) -> Arrays:
        self._latest.clear()
        if not parts:
            return {}
        blocks = self._blocks(state)
        starts = range(0, len(parts), blocks)
        rounds = [self._first_merge(state, parts[at : at + blocks]) for at in starts]
        return {scope: _maxima(rounds, scope) for scope in _SCOPES}


def _maxima(rounds: Sequence[Arrays], scope: str) -> Floats:
    """Shape (scores, labelings), over the rounds that ran."""
    return np.hstack([arrays[scope] for arrays in rounds if arrays])


def _p_any(rounds: Sequence[Arrays]) -> float:
    null = np.vstack([_maxima(rounds, scope) for scope in _SCOPES])
    return float(min_p(null, null[:, :1])[0])
