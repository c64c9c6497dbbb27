"""Empirical p-values that hold the family-wise error rate over subtypes and over scores.

This is the single-step method of Westfall and Young (1993): the largest score over the subtypes,
and then the smallest p-value over the scores.
"""

import numpy as np

from cams_core.arrays import Floats

# The same labeling can score a rounding error apart in two products; such scores are ties.
_TIE = 1e-5


def tail_share(null: Floats, scores: Floats) -> Floats:
    """The share of `null`, which includes the observed labeling, that reaches each score."""
    below = np.searchsorted(np.sort(null), scores - _TIE * np.abs(scores))
    return (len(null) - below) / len(null)


def min_p(null: Floats, scores: Floats) -> Floats:
    """The smallest of several scores' p-values, calibrated against that of every labeling.

    Args:
        null: Each score's maximum over the search, shape (scores, labelings), with the observed.
        scores: Shape (scores, subtypes).
    """

    def smallest(values: Floats) -> Floats:
        return np.min([tail_share(*pair) for pair in zip(null, values, strict=True)], axis=0)

    reached = np.searchsorted(np.sort(smallest(null)), smallest(scores), side="right")
    return np.maximum(reached, 1) / null.shape[1]
