"""Splitting patients for cross-validation."""

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.outcome import Outcome

FOLDS = 5
FOLD_DEPENDENCE = 2.0
"""Folds are not independent: one patient helps to predict another, who helps to predict the first.

That can double the variance of a cross-validated figure, so its interval allows for as much.
"""


def deal(random: np.random.Generator, *classes: Floats | Ints | Bools) -> Ints:
    """Each patient's fold, with every combination of the classes spread evenly over the folds."""
    order = np.lexsort((random.permutation(len(classes[0])), *classes))
    return np.argsort(order) % FOLDS


def outcome_folds(random: np.random.Generator, outcome: Outcome) -> Ints:
    """Folds that share out the events, and within those the strata."""
    strata = np.zeros(len(outcome.values), int) if outcome.strata is None else outcome.strata
    return deal(random, strata, outcome.events)


def training_sets(folds: Ints) -> Bools:
    """Shape (1 + folds, patients): everyone, and then each fold's training patients."""
    return np.arange(-1, FOLDS)[:, None] != folds
