"""From p-values to verdicts, ranks and families."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cams_core.arrays import Bools, Floats, Ints

SubtypeVerdict = Literal["specific", "associated", "none"]
SUBTYPE_VERDICTS: tuple[SubtypeVerdict, ...] = ("specific", "associated", "none")
SPECIFIC, ASSOCIATED, NONE = range(3)

Verdict = Literal["subtype_specific", "cohort_wide", "subtype_associated", "none"]

FAMILY_JACCARD = 0.7


@dataclass(frozen=True)
class Judgement:
    """What the two tests decide. Arrays have shape (candidates,), in the order of proposal.

    Attributes:
        order: The candidates, by rank.
        p_cohort: The p-value of the whole cohort's own association test.
    """

    verdict: Verdict
    p_any: float
    p_cohort: float
    order: Ints
    verdicts: Ints
    p_association: Floats
    p_specific: Floats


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
    if max(p_any, p_cohort) <= alpha:
        return "cohort_wide"
    return "subtype_associated" if (verdicts == ASSOCIATED).any() else "none"
