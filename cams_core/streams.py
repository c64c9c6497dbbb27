"""The independent random streams. Renumbering one changes every seeded result."""

from enum import IntEnum


class Stream(IntEnum):
    SHUFFLE = 1
    MODULE_SEEDS = 2
    SPECTRAL = 3
    PERMUTATIONS = 4
    N01 = 5
    SVD = 6
    BROAD_STARTS = 7
    TREE_SAMPLE = 8
    ORBITS = 9
    PROGRAMS = 21
    SPLITS = 22
    MULTIPLIERS = 23
    PROGNOSTIC_SCORE = 31
    OUTER_FOLDS = 101
    PENALTY = 102
    PLACEMENT = 103
    STABILITY = 104
    COHERENCE = 105
