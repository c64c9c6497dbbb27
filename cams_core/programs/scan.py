"""Every program against every split, with the joint null distribution of all the tests."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.kernel import inverse_lengths
from cams_core.outcome import Outcome
from cams_core.programs.axes import correlations, standardised
from cams_core.programs.interaction import (
    Effects,
    RandomEffect,
    ScoreTests,
    SplitModel,
    can_fit,
    effects,
    fit_random_effect,
)
from cams_core.programs.structure import Structure
from cams_core.stages import checkpoint
from cams_core.streams import Stream

DRAWS = 1999
OWN_THRESHOLD = 0.7
"""A split that correlates more than this with a program is a threshold on it. A difference
between its sides would show a bent dose-response curve, and no subtype."""
_FULL_WEIGHT_Z, _LEAST_WEIGHT = 6, 0.25
_PROGRAM_SHARE, _MOST_BENDS = 0.25, 60
_WIDER = 10
"""Ridge regression shrinks the cohort-wide signal, and what it leaves over can pass for an
interaction. With this many times the prior variance that bias is negligible."""
_BLOCK_CELLS, _SOURCES = 2**20, 2560


@dataclass(frozen=True)
class Scanned:
    """Arrays have shape (splits, programs), with NaN for a pair that was not tested.

    Attributes:
        z: The score test of a larger effect inside than outside.
        z_mixed: The same in the mixed model.
        z_beyond: The same in the wide one of `CohortModel`.
        bonus: Twice the log of the pair's weight, which is added to z squared.
        overlap: The correlation of the program with membership.
        estimates: Shape (splits, programs, 2): the program's effect outside, and inside.
        errors: Their standard errors.
        null: Shape (splits, 2, DRAWS): the largest weighted z squared among the split's blind
            pairs in each draw, and among its prior hypotheses.
        null_beyond: The same for the mixed model.
    """

    z: Floats
    z_mixed: Floats
    z_beyond: Floats
    bonus: Floats
    overlap: Floats
    estimates: Floats
    errors: Floats
    null: Floats
    null_beyond: Floats

    @classmethod
    def untested(cls, structure: Structure, splits: int | None = None) -> "Scanned":
        """With `splits` rows, or by default all."""
        shape = len(structure.splits) if splits is None else splits, len(structure.programs)
        return cls(
            *np.full((5, *shape), np.nan),
            *np.full((2, *shape, 2), np.nan),
            *np.full((2, shape[0], 2, DRAWS), -np.inf, np.float32),
        )

    @classmethod
    def stacked(cls, parts: Sequence["Scanned"]) -> "Scanned":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


@dataclass(frozen=True)
class CohortModel:
    """What one model of all patients says.

    Attributes:
        random: The cohort-wide signal.
        wide: The same with a wider prior, and with room for each program's effect to bend.
        overall: Each program's effect on its own.
    """

    random: RandomEffect
    wide: RandomEffect
    overall: Effects

    def bonus(self, z: Floats) -> Floats:
        """Twice the log weight of pairs whose common slope has this z.

        Effects of opposite signs average to nothing, so every pair gets some of the mean weight.
        """
        mean = slope_weight(np.nan_to_num(self.overall.z)).mean()
        return 2 * np.log(slope_weight(z) + _LEAST_WEIGHT * mean)


def prior_pairs(structure: Structure) -> Bools:
    """Shape (splits, programs): pairs made of all that the user supplied, of either kind."""
    splits, programs = structure.splits.supplied, structure.programs.supplied
    pairs = (splits | ~splits.any())[:, None] & (programs | ~programs.any())
    return pairs & (splits.any() or programs.any())


def slope_weight(z: Floats) -> Floats:
    """A program that predicts on one side predicts on average too, so such pairs weigh more.

    That average is independent of the difference (Dai et al. 2012), so the test keeps its level.
    """
    return (1 + np.minimum(np.square(z), _FULL_WEIGHT_Z**2) / 4) ** 3


def _features(structure: Structure, tested: Ints) -> Floats:
    """The principal components and the programs, with variances that add up to 1."""
    components = structure.components[:, tested].astype(float)
    components *= np.sqrt((1 - _PROGRAM_SHARE) / max(components.var(axis=1).sum(), 1e-300))
    found = structure.programs.scores[~structure.programs.supplied][:, tested]
    return np.vstack([components, found * np.sqrt(_PROGRAM_SHARE / max(len(found), 1))])


def cohort_model(structure: Structure, outcome: Outcome) -> CohortModel:
    """`outcome` covers all patients."""
    tested = np.flatnonzero(outcome.tested)
    outcome, features = outcome.take(tested), _features(structure, tested)
    overall = effects(outcome, structure.programs.scores[:, tested])
    random = fit_random_effect(outcome, features)
    bends = standardised(np.square(structure.programs.scores[-_MOST_BENDS:, tested].clip(-3, 3)))
    features = np.vstack([features, bends * np.sqrt(_PROGRAM_SHARE / max(len(bends), 1))])
    wide = fit_random_effect(outcome, features, [_WIDER / random.precision])
    return CohortModel(random, wide, overall)


class Multipliers:
    """Normal draws for the tested patients and the features, which every split shares.

    A test's joint null with the others depends only on their correlations. Those stay within
    about 0.02 when the patients of a very large cohort, with random signs, share `_SOURCES` draws.
    """

    def __init__(self, seed: int, whole: CohortModel) -> None:
        random = random_stream(seed, Stream.MULTIPLIERS)
        sources = sum(whole.wide.features.shape)
        self._draws = random.standard_normal((min(sources, _SOURCES), DRAWS), np.float32)
        self._signs = random.choice([-1, 1], sources).astype(np.float32)

    def z(self, shares: Floats) -> Floats:
        """Shape (tests, DRAWS), for the `shares` of `ScoreTests`."""
        if len(self._signs) > _SOURCES:
            signed = shares * self._signs[: shares.shape[1]]
            signed = np.pad(signed, [(0, 0), (0, -shares.shape[1] % _SOURCES)])
            shares = signed.reshape(len(shares), -1, _SOURCES).sum(axis=1)
            shares *= inverse_lengths(np.square(shares).sum(axis=1, keepdims=True))
        return shares @ self._draws[: shares.shape[1]]


def scan_split(
    structure: Structure, split: int, outcome: Outcome, whole: CohortModel, draws: Multipliers
) -> Scanned:
    """One split's tests, with an axis of splits of length 1."""
    tested, out = outcome.tested, Scanned.untested(structure, 1)
    sides, scores = (
        structure.splits.sides[split, tested],
        structure.programs.scores.compress(tested, axis=1),
    )
    outcome, prior = outcome.take(tested), prior_pairs(structure)[split]
    z, z_mixed, z_beyond, bonus, overlap, estimates, errors, null, null_beyond = (
        array[0] for array in vars(out).values()
    )
    overlap[:] = correlations(scores[:, sides >= 0], sides[None, sides >= 0])[:, 0]

    def keep(tests: ScoreTests, block: Ints, maxima: Floats) -> Floats:
        drawn = np.square(draws.z(tests.shares)) + bonus[block, None]
        for family, own in enumerate((~prior[block], prior[block])):
            maxima[family] = np.maximum(maxima[family], drawn[own].max(axis=0, initial=-np.inf))
        return tests.z

    by_side = [outcome.take(sides == side) for side in (0, 1)]
    if all(map(can_fit, by_side)):
        model = SplitModel(outcome, sides)
        mixed, wide = model.beyond(whole.random), model.beyond(whole.wide)
        named = structure.splits.supplied[split] & structure.programs.supplied
        wanted = np.flatnonzero(named | (np.abs(overlap) <= OWN_THRESHOLD))
        terms = 2 + 2 * (0 if outcome.covariates is None else outcome.covariates.shape[1])
        size = int(np.clip(_BLOCK_CELLS // (terms * len(sides)), 8, 64))
        for block in (wanted[start : start + size] for start in range(0, len(wanted), size)):
            checkpoint()
            tests, common = model.differs(scores[block])
            bonus[block] = 2 * np.log(structure.splits.weights[split])
            # Hypotheses that the user named in full are weighted alike.
            bonus[block] += np.where(named[block], 0, whole.bonus(common))
            z[block] = keep(tests, block, null)
            z_mixed[block] = mixed(scores[block]).z
            z_beyond[block] = keep(wide(scores[block]), block, null_beyond)
        for side, own in enumerate(by_side):
            found = effects(own, scores[wanted].compress(sides == side, axis=1))
            estimates[wanted, side], errors[wanted, side] = found.estimates, found.errors
    return out
