"""Splitting the patients in two so that the membership follows a profile."""

from collections.abc import Callable

import numpy as np

from cams_core.arrays import Bools, Floats
from cams_core.compiling import loop
from cams_core.lowrank import LowRank
from cams_core.stages import checkpoint

_MOVES, _SWEEPS = 1000, 5

Refine = Callable[[Bools, Floats, int], Bools]
"""Improves splits, given the targets a = M p of their profiles p and the smallest side.

With M = W^2, the aim is a large (m'a)^2 / (m'M m): the squared correlation of a membership m and
its profile after whitening.
"""


def best_thresholds(profiles: Floats, least: int) -> Bools:
    """For each centred profile, the low side of its best cut that leaves `least` on both sides."""
    checkpoint()
    patients = profiles.shape[1]
    ascending, sizes = np.sort(profiles, axis=1), np.arange(least, patients - least + 1)
    sums = np.cumsum(ascending, axis=1, dtype=float)[:, least - 1 : patients - least]
    sums *= sums
    sums /= sizes * (patients - sizes)
    size = sizes[sums.argmax(axis=1)]
    last = ascending[np.arange(len(profiles)), size - 1, None]
    splits = profiles <= last
    for row in np.flatnonzero(splits.sum(axis=1) > size):  # The cut runs through a tie.
        splits[row, np.argsort(profiles[row], kind="stable")[size[row] :]] = False
    return splits


def by_single_moves(whiten: Floats) -> Refine:
    """Moves the one patient who gains most, again and again."""
    metric = (whiten @ whiten).astype(float)
    metric -= metric.mean(axis=0)  # Memberships count only after centring.

    def refine(splits: Bools, targets: Floats, least: int) -> Bools:
        splits = splits.copy()
        _move(splits, targets, splits @ metric.T, metric, least)
        return splits

    return refine


def by_sweeps(whiten: LowRank) -> Refine:
    """Moves all patients at once, since a large cohort has too many to move one by one.

    The aim is the least (p - b m)'M(p - b m). No eigenvalue of M is above c, so it falls when b m
    is refitted by plain least squares to b m + M(p - b m) / c (a majorise-minimise step).
    """
    metric = whiten.power(2)

    def refine(splits: Bools, targets: Floats, least: int) -> Bools:
        splits, moving = splits.copy(), np.arange(len(splits))
        for _ in range(_SWEEPS):
            members, target = centred(splits[moving]), targets[moving]
            pull = members @ metric
            b = ((members * target).sum(axis=1) / (members * pull).sum(axis=1))[:, None]
            fitted = b * members + (target - b * pull) / metric.rest
            moved = best_thresholds(-np.sign(b) * fitted, least)
            changed = (moved != splits[moving]).any(axis=1)
            splits[moving], moving = moved, moving[changed]
        return splits

    return refine


def centred(groups: Bools) -> Floats:
    return groups - groups.mean(axis=1, keepdims=True, dtype=np.float32)


@loop
def _move(splits: Bools, targets: Floats, pulls: Floats, metric: Floats, least: int) -> None:
    patients = len(metric)
    for d in range(len(splits)):
        members, target, pull = splits[d], targets[d], pulls[d]
        size, along, length = 0, 0.0, 0.0
        for i in range(patients):
            if members[i]:
                size, along, length = size + 1, along + target[i], length + pull[i]
        for _ in range(_MOVES):
            best, mover = along * along / length * (1 + 1e-9), -1
            for i in range(patients):
                step = -1 if members[i] else 1
                if least <= size + step <= patients - least:
                    moved = along + step * target[i]
                    fit = moved * moved / (length + 2 * step * pull[i] + metric[i, i])
                    if fit > best:
                        best, mover = fit, i
            if mover < 0:
                break
            step = -1 if members[mover] else 1
            along += step * target[mover]
            length += 2 * step * pull[mover] + metric[mover, mover]
            for i in range(patients):
                pull[i] += step * metric[mover, i]
            members[mover] = step > 0
            size += step
