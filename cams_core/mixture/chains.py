"""The chains as stages: a burn-in, then rounds that double the sweeps until the chains agree.

Each round is a few segments, and each chain of a segment is a shard. A worker that dies loses one
segment of one chain, and the stages after convergence have no shards.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cams_core.arrays import Floats, Ints, random_stream
from cams_core.mixture import segments
from cams_core.mixture.convergence import acceptable, diagnose
from cams_core.mixture.hypotheses import Hypothesis
from cams_core.mixture.prepare import PreparedExperiment
from cams_core.mixture.sampler import TRACES
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.similarity import spaced
from cams_core.stages import Arrays, Stage, State

MONITORED = (*TRACES, "alpha")
SEGMENTS_PER_ROUND = 4
JOINED = ("draws", "thetas", "log_posteriors")
SUMMED = ("theta_sums", "q_sums", "size_sums")


def _name(segment: int) -> str:
    return f"segment_{segment}"


def _in_use(finished: list[Arrays]) -> list[Arrays]:
    """Chains that needed extending had perhaps not settled, so their first quarter is dropped."""
    if len(finished) <= SEGMENTS_PER_ROUND:
        return finished
    ends = np.cumsum([segment["traces"].shape[1] for segment in finished])
    return finished[np.count_nonzero(ends <= ends[-1] / 4) :]


def _finished(state: State) -> list[Arrays]:
    finished: list[Arrays] = []
    while (name := _name(len(finished) + 1)) in state and "traces" in state[name]:
        finished.append(state[name])
    return finished


def _traces(used: list[Arrays]) -> Floats:
    return np.concatenate([segment["traces"] for segment in used], axis=1).transpose(2, 0, 1)


@dataclass(frozen=True)
class Posterior:
    """The segments that the results rest on, and the sweeps that each chain made after burn-in."""

    used: list[Arrays]
    sweeps: int
    kept: Ints

    @classmethod
    def of(cls, state: State, settings: MixtureSettings) -> "Posterior":
        finished = _finished(state)
        used = _in_use(finished)
        count = sum(len(segment["draws"]) for segment in used)
        sweeps = sum(segment["traces"].shape[1] for segment in finished)
        return cls(used, sweeps, spaced(np.arange(count), settings.draws))

    def _joined(self, name: str) -> np.ndarray:
        return np.concatenate([segment[name] for segment in self.used])

    @property
    def traces(self) -> Floats:
        """Shape (MONITORED, chains, sweeps)."""
        return _traces(self.used)

    @property
    def draws(self) -> Ints:
        return self._joined("draws")[self.kept]

    @property
    def log_posteriors(self) -> Floats:
        return self._joined("log_posteriors")[self.kept]

    @property
    def null_chances(self) -> Floats:
        """The posterior probabilities of no effect, shape (chains, genes)."""
        sweeps = sum(segment["traces"].shape[1] for segment in self.used)
        return np.sum([segment["null_chances"] for segment in self.used], axis=0) / sweeps

    def mean(self, sums: str) -> Floats:
        count = sum(len(segment["draws"]) for segment in self.used)
        return np.sum([segment[sums] for segment in self.used], axis=0) / count

    def theta_draws(self, genes: slice) -> tuple[list[Floats], Ints]:
        """A table of effects in parts of shape (clusters, p), and its rows, (draws, genes)."""
        counts = np.concatenate([s["draws"].max(axis=1).astype(int) + 1 for s in self.used])
        labels = np.concatenate([segment["draws"][:, genes] for segment in self.used])
        thetas = [segment["thetas"] for segment in self.used]
        return thetas, (labels + (np.cumsum(counts) - counts)[:, None])[self.kept]


def _stack(state: State, parts: Sequence[Arrays]) -> Arrays:
    joins = dict.fromkeys(JOINED, np.concatenate) | dict.fromkeys(SUMMED, partial(np.sum, axis=0))
    merged = {name: joins.get(name, np.stack)([p[name] for p in parts]) for name in parts[0]}
    return merged | {"converged": np.array(False)}


def chain_stages(
    hypothesis: Hypothesis, settings: MixtureSettings, sweep_seconds: float
) -> list[Stage]:
    """The stages that follow "prepare"."""

    def burn_in(state: State, chain: int) -> Arrays:
        rng = random_stream(settings.seed, 0, chain)
        return segments.burn_in(
            PreparedExperiment.from_arrays(state["prepare"]), settings, chain, rng
        )

    def segment_stage(number: int) -> Stage:
        extension = (number - 1) // SEGMENTS_PER_ROUND
        sweeps = math.ceil(settings.sweeps / SEGMENTS_PER_ROUND) * 2 ** max(extension - 1, 0)
        # With half as many from an extension, the segments in use always hold enough draws.
        draws = settings.draws / settings.chains / SEGMENTS_PER_ROUND / (2 if extension else 1)
        before = _name(number - 1)

        def shard(state: State, chain: int) -> Arrays:
            data = PreparedExperiment.from_arrays(state["prepare"])
            rng = random_stream(settings.seed, number, chain)
            return segments.sample(
                data, hypothesis, settings, state[before], chain, sweeps, math.ceil(draws), rng
            )

        def merge(state: State, parts: Sequence[Arrays]) -> Arrays:
            if not parts:
                return {"converged": np.array(True)}
            merged = _stack(state, parts)
            if number % SEGMENTS_PER_ROUND == 0:
                earlier = [state[_name(segment)] for segment in range(1, number)]
                traces = _traces(_in_use([*earlier, merged]))
                merged["converged"] = np.array(all(acceptable(*diagnose(t)) for t in traces))
            return merged

        likelihood = 4.0**-extension
        return Stage(
            _name(number),
            "Sampling clusterings",
            settings.chains * sweeps * sweep_seconds * likelihood,
            lambda state: 0 if state[before]["converged"] else settings.chains,
            shard,
            merge,
        )

    seconds = settings.chains * settings.burn_in * sweep_seconds
    first = Stage(_name(0), "Burning in", seconds, lambda _: settings.chains, burn_in, _stack)
    count = SEGMENTS_PER_ROUND * (1 + settings.extensions)
    return [first, *(segment_stage(number + 1) for number in range(count))]
