"""Permutation p-values that allow for the search, and for trying several scores."""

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
        null: Scores by labelings, the observed one included: each score's maximum over the search.
        scores: Scores by subtypes.
    """

    def smallest(values: Floats) -> Floats:
        return np.min([tail_share(*pair) for pair in zip(null, values, strict=True)], axis=0)

    reached = np.searchsorted(np.sort(smallest(null)), smallest(scores), side="right")
    return np.maximum(reached, 1) / null.shape[1]
