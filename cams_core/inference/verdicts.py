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
    """The fields of `Findings` that the two tests decide, in the candidates' own order.

    `order` lists the candidates by rank.
    """

    verdict: Verdict
    p_any: float
    order: Ints
    verdicts: Ints
    p_specific: Floats
    p_association: Floats
    scores: Floats
    score_genes: Ints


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
