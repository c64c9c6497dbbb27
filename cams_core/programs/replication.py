"""One interaction that was fixed beforehand, tested in other patients."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from cams_core.arrays import Floats, Ints
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import Z_95
from cams_core.programs.claims import POWER
from cams_core.programs.interaction import Effects, SplitModel, can_fit, effects

ALPHA = 0.05


@dataclass(frozen=True)
class SideContrast:
    """A program's effect on the two sides of a split.

    Attributes:
        sides: Shape (2,): outside, and inside.
        z: The score test of a larger effect inside.
    """

    sides: Effects
    z: float

    @property
    def difference(self) -> Effects:
        """Inside less outside, shape (1,)."""
        return Effects(np.diff(self.sides.estimates), np.hypot(*self.sides.errors)[None])

    def p(self, direction: int) -> float:
        """One-sided, for a difference of this sign."""
        return float(ndtr(-direction * self.z))

    def verdict(self, direction: int) -> Literal["replicated", "not_replicated", "contradicted"]:
        """A contradiction is a difference the other way that a two-sided test would show."""
        if self.p(direction) <= ALPHA:
            return "replicated"
        return "contradicted" if direction * self.z <= -Z_95 else "not_replicated"

    @property
    def detectable(self) -> float:
        """The size of difference that the one-sided test has 80% power for."""
        return float((ndtri(1 - ALPHA) + ndtri(POWER)) * self.difference.errors[0])


def contrast(outcome: Outcome, score: Floats, sides: Ints) -> SideContrast | None:
    """None if a side has too few events. All have shape (patients,), tested or not."""
    known = outcome.tested & (sides >= 0)
    outcome, score, sides = outcome.take(known), score[None, known], sides[known]
    halves = [sides == side for side in (0, 1)]
    if not all(can_fit(outcome.take(half)) and np.ptp(score[:, half]) > 0 for half in halves):
        return None
    fits = [effects(outcome.take(half), score[:, half]) for half in halves]
    return SideContrast(
        Effects.joined(fits),
        float(SplitModel(outcome, sides).differs(score)[0].z[0]),
    )
