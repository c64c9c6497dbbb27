"""From p-values to verdicts, ranks and families."""

from typing import Literal

import numpy as np

from cams_core.arrays import Bools, Floats, Ints

SubtypeVerdict = Literal["specific", "differs", "associated", "none"]
SUBTYPE_VERDICTS: tuple[SubtypeVerdict, ...] = ("specific", "associated", "none", "differs")
SPECIFIC, ASSOCIATED, NONE, DIFFERS = range(4)
"""Results store these numbers, so a new verdict goes last."""

Verdict = Literal[
    "subtype_specific", "subtype_dependent", "cohort_wide", "subtype_associated", "none"
]

FAMILY_JACCARD = 0.7


def subtype_verdicts(
    p_any: float, p_association: Floats, p_specific: Floats, inside: Bools, alpha: float
) -> Ints:
    """Each subtype's index into `SUBTYPE_VERDICTS`."""
    associated = (p_association <= alpha) & (p_any <= alpha)
    specific = associated & (p_specific <= alpha) & inside
    return np.select([specific, associated], [SPECIFIC, ASSOCIATED], NONE)


def analysis_verdict(p_any: float, p_cohort: float, verdicts: Ints, alpha: float) -> Verdict:
    if (verdicts == SPECIFIC).any():
        return "subtype_specific"
    if (verdicts == DIFFERS).any():
        return "subtype_dependent"
    if max(p_any, p_cohort) <= alpha:
        return "cohort_wide"
    return "subtype_associated" if (verdicts == ASSOCIATED).any() else "none"
