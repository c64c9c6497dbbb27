"""An interaction within each of several studies."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.meta import pool
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import Z_95
from cams_core.programs.interaction import Effects, effects
from cams_core.programs.structure import Structure
from cams_core.studies import study_members, study_share

_UNEVEN = 0.02
"""Where the studies explain less of a split than this, they cannot make its interaction."""


def study_effects(outcome: Outcome, scores: Floats, sides: Ints, studies: Ints) -> Effects:
    """Shape (programs, studies, 2): outside and inside; NaN where there are too few events.

    `scores` is programs by patients, and the others cover all patients.
    """
    parts, tested = study_members(studies), outcome.tested
    estimates, errors = np.full((2, len(scores), len(parts), 2), np.nan)
    for study, part in enumerate(parts):
        for side in (0, 1):
            patients = part[tested[part] & (sides[part] == side)]
            if (own := outcome.take(patients)).enough:
                found = effects(own, scores[:, patients])
                estimates[:, study, side], errors[:, study, side] = found.estimates, found.errors
    return Effects(estimates, errors)


def differences(sides: Effects) -> Effects:
    """Inside less outside, over a last axis of two."""
    return Effects(np.diff(sides.estimates)[..., 0], np.linalg.norm(sides.errors, axis=-1))


@dataclass(frozen=True)
class WithinStudies:
    """A program that predicts in one study only also differs along any split that favours it."""

    structure: Structure
    outcome: Outcome
    studies: Ints

    def confirms(self, split: Ints, program: Ints, z: Floats) -> Bools:
        """Which of these differences hold among patients of one study, where that is in doubt."""
        holds = np.ones(len(split), bool)
        for one in np.unique(split):
            sides, rows = self.structure.splits.sides[one], np.flatnonzero(split == one)
            known = self.outcome.tested & (sides >= 0)
            if study_share(sides[None, known] == 1, self.studies[known])[0] > _UNEVEN:
                scores = self.structure.programs.scores[program[rows]]
                gaps = differences(study_effects(self.outcome, scores, sides, self.studies))
                for row, *own in zip(rows, gaps.estimates, gaps.errors, strict=True):
                    within = pool(*own)
                    holds[row] = np.sign(z[row]) * within.estimate / within.error >= Z_95
        return holds
