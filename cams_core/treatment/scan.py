"""The treatment against every split and every program, with the tests' joint null."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.programs.scan import DRAWS, Multipliers
from cams_core.programs.structure import Structure
from cams_core.stages import checkpoint
from cams_core.treatment.trial import Trial


@dataclass(frozen=True)
class Modifiers:
    """The splits and programs that could be tested. Arrays have shape (tests,) unless given.

    Attributes:
        index: Its place among the splits followed by the programs.
        z: The score test of a larger effect inside the split, or with more of the program.
        estimates: Shape (tests, 2): the effects of a `Contrast`.
        errors: Their standard errors.
        gap_errors: Those of their differences.
        null: Shape (tests, DRAWS): `z` in each draw of the multipliers.
    """

    index: Ints
    z: Floats
    estimates: Floats
    errors: Floats
    gap_errors: Floats
    null: Floats


def scan_modifiers(
    structure: Structure, indices: Iterable[int], compared: Bools, trial: Trial, draws: Multipliers
) -> Modifiers:
    """`compared` marks the trial's patients among all."""
    splits, found = len(structure.splits), {}
    for index in indices:
        checkpoint()
        if index < splits:
            contrast = trial.across(structure.splits.sides[index, compared])
        else:
            contrast = trial.along(structure.programs.scores[index - splits, compared])
        if contrast and contrast.test.shares.any():
            found[index] = contrast
    contrasts = found.values()
    return Modifiers(
        np.array(list(found), int),
        np.array([one.test.z[0] for one in contrasts]),
        np.reshape([one.effects.estimates for one in contrasts], (-1, 2)),
        np.reshape([one.effects.errors for one in contrasts], (-1, 2)),
        np.array([one.gap_error for one in contrasts]),
        np.array([draws.z(one.test.shares) for one in contrasts], np.float32).reshape(-1, DRAWS),
    )
