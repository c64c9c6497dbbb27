"""The follow-up's random streams, numbered apart from the search's."""

from enum import IntEnum


class Stream(IntEnum):
    OUTER_FOLDS = 101
    PENALTY = 102
    PLACEMENT = 103
    STABILITY = 104
    COHERENCE = 105
