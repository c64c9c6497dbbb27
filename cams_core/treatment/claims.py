"""From the tests of all splits and programs to p-values, a verdict and the lead estimate."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.programs.claims import adjusted_p_values
from cams_core.programs.interaction import Effects
from cams_core.programs.structure import Structure
from cams_core.treatment.scan import Modifiers
from cams_core.treatment.selection import corrected_effects, winning_thresholds
from cams_core.treatment.trial import Trial

TreatmentVerdict = Literal["depends_on_subtype", "depends_on_program", "uniform", "none"]

_PROGRAM_WEIGHT = 0.5
"""Of a found program, where found splits have a mean weight of 1."""


@dataclass(frozen=True)
class TreatmentTests:
    """A row for each tested split and program, in rank order: prior hypotheses, then the others.

    Attributes:
        split: Its index, or -1 for a program.
        program: Its index, or -1 for a split.
        z: As in `Modifiers`, and so are `effects`, of shape (tests, 2), and `gap_errors`.
        p_differs: Adjusted for all tests of the row's family.
        differs: Whether that is at most alpha.
        prior: Whether it is among the user's own hypotheses, which are a family apart.
    """

    split: Ints
    program: Ints
    z: Floats
    effects: Effects
    gap_errors: Floats
    p_differs: Floats
    differs: Bools
    prior: Bools

    def __len__(self) -> int:
        return len(self.z)

    @property
    def stronger_side(self) -> Ints:
        """Where the treatment does more. Of opposite effects, that is the surer one."""
        sizes, sure = np.abs(self.effects.estimates), np.abs(self.effects.z)
        opposed = self.effects.estimates.prod(axis=1, keepdims=True) < 0
        return np.nan_to_num(np.where(opposed, sure, sizes), nan=np.inf).argmax(axis=1)


@dataclass(frozen=True)
class TreatmentFindings:
    """All that a search keeps of its treatment.

    Attributes:
        arms: Shape (patients,): 1 for the treated, 0 for controls, -1 for those not compared.
        score: The prognostic score in the same shape; NaN for those not compared.
        overall: Shape (2,): the effect in all patients, with that score and without it.
        p_overall: That of the first.
        leaders: The best row of each family that has tests. The first is the lead: a claim, if
            there is one, and a prior hypothesis if that leaves a choice.
        corrected: Shape (leaders, 3, 2): their effects; see `corrected_effects`.
    """

    verdict: TreatmentVerdict
    arms: Ints
    score: Floats
    overall: Effects
    p_overall: float
    tests: TreatmentTests
    leaders: Ints
    corrected: Floats


def judge_treatment(
    structure: Structure, found: Modifiers, trial: Trial, arms: Ints, score: Floats, alpha: float
) -> TreatmentFindings:
    """`trial` is not yet adjusted for `score`; the other arguments are `TreatmentFindings`'s."""
    adjusted = trial.adjusted(score[arms >= 0])
    overall, p_overall = Effects.joined([adjusted.effect(), trial.effect()]), adjusted.p_value()
    splits, programs = structure.splits, structure.programs
    prior = np.append(splits.supplied, programs.supplied)[found.index]
    weights = np.append(splits.weights, np.where(programs.supplied, 1, _PROGRAM_WEIGHT))
    bonus = 2 * np.log(weights[found.index])
    strength, drawn = np.square(found.z) + bonus, np.square(found.null) + bonus[:, None]
    maxima = np.array([drawn[own].max(axis=0, initial=-np.inf) for own in (~prior, prior)])
    p_differs = adjusted_p_values(maxima[None], strength, prior)

    def corrected(best: int) -> Floats:
        family, z = prior == prior[best], found.z[best]
        effects = Effects(found.estimates[best], found.errors[best])
        if family.sum() == 1:
            return effects.intervals()
        thresholds = winning_thresholds(found.null[family], bonus[family], family[:best].sum())
        # A prior hypothesis is reported whatever its p-value.
        if p_differs[best] <= alpha and not prior[best]:
            critical = np.quantile(maxima[0], 1 - alpha) - bonus[best]
            thresholds = np.maximum(thresholds, np.sqrt(max(critical, 0)))
        return corrected_effects(
            z, thresholds, effects.estimates, effects.errors, found.gap_errors[best]
        )

    order = np.lexsort((-strength, ~prior))
    index, is_split = found.index[order], found.index[order] < len(splits)
    tests = TreatmentTests(
        np.where(is_split, index, -1),
        np.where(is_split, -1, index - len(splits)),
        found.z[order],
        Effects(found.estimates[order], found.errors[order]),
        found.gap_errors[order],
        p_differs[order],
        p_differs[order] <= alpha,
        prior[order],
    )
    leaders = np.unique(~tests.prior, return_index=True)[1]
    leaders = leaders[np.argsort(~tests.differs[leaders], kind="stable")]
    verdict: TreatmentVerdict = "none" if p_overall > alpha else "uniform"
    if len(leaders) and tests.differs[leaders[0]]:
        verdict = "depends_on_subtype" if is_split[leaders[0]] else "depends_on_program"
    estimates = np.reshape([corrected(best) for best in order[leaders]], (-1, 3, 2))
    return TreatmentFindings(verdict, arms, score, overall, p_overall, tests, leaders, estimates)
