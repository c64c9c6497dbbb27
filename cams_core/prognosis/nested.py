"""Nested cross-validation of the whole procedure: the choice of subtype, genes and penalty.

Candidates never see an outcome, so the folds share them. All else that a fold uses comes from its
training patients' outcomes.
"""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.cohort import Cohort
from cams_core.inference.verdicts import FAMILY_JACCARD
from cams_core.labelings import Labelings
from cams_core.outcome import Outcome
from cams_core.outcome_names import Method
from cams_core.overlap import jaccard
from cams_core.prognosis.accuracy import Concordance, beyond_covariates, concordance
from cams_core.prognosis.fitting import fit_model
from cams_core.prognosis.folds import FOLDS, outcome_folds
from cams_core.streams import Stream


@dataclass(frozen=True)
class NestedFigures:
    """The subtype's model and the whole cohort's on the same patients, and the latter on all."""

    subtype: Concordance | None
    whole_cohort: Concordance | None
    everyone: Concordance | None
    coverage: float


def folds_agreeing(subtypes: Bools, choices: Ints, members: Bools) -> int:
    """How many folds chose a row of `subtypes`, shape (subtypes, patients), like `members`."""
    return int((jaccard(subtypes[choices[choices >= 0]], members) >= FAMILY_JACCARD).sum())


def outer_folds(outcome: Outcome, seed: int) -> Ints:
    return outcome_folds(random_stream(seed, Stream.OUTER_FOLDS), outcome)


class NestedCrossValidation:
    """The outer folds of a cohort's tested patients. `method` is that of the whole cohort."""

    def __init__(self, cohort: Cohort, seed: int, method: Method = "lasso") -> None:
        self.cohort, self.seed, self.method = cohort, seed, method
        self.outcome = cohort.outcome.take(cohort.tested)
        self.folds = outer_folds(self.outcome, seed)

    def labelings(self) -> Labelings:
        """Each fold's scores, from its training patients alone, for the search to score."""
        design = self.cohort.design
        scores = np.full((FOLDS, len(self.folds)), np.nan)
        for fold in range(FOLDS):
            training = np.flatnonzero(self.folds != fold)
            raw, basis = self.outcome.take(training).scores(), design.basis(training)
            scores[fold, training] = raw - basis @ (basis.T @ raw)
        return Labelings(design.family, scores, np.tile(design.events, (FOLDS, 1)))

    @staticmethod
    def choices(scores: Floats) -> Ints:
        """Each fold's best candidate by `scores`, shape (candidates, folds); -1 if all are 0."""
        return np.vstack([np.zeros(FOLDS), scores]).argmax(axis=0) - 1

    def predict(self, fold: int, members: Bools | None) -> Floats:
        """The scores of the fold's held-out members (by default all), and NaN for the rest."""
        tested, values = self.cohort.tested, self.cohort.prepared.values
        inside = np.arange(len(tested)) if members is None else np.flatnonzero(members[tested])
        held_out = self.folds[inside] == fold
        risk = np.full(len(tested), np.nan)
        if held_out.any():
            method: Method = self.method if members is None else "lasso"
            training = tested[inside[~held_out]]
            fitted = fit_model(method, values, self.cohort.outcome, training, self.seed)
            scores = fitted.scores(values, tested[inside])
            risk[inside[held_out]] = beyond_covariates(scores, self.outcome.take(inside))[held_out]
        return risk

    def figures(self, subtype: Floats, whole: Floats) -> NestedFigures:
        """Judge the folds' pooled scores. Only patients of one fold are compared."""
        covered = np.isfinite(subtype)
        outcome, folds = self.outcome.take(covered), self.folds[covered]
        return NestedFigures(
            concordance(subtype[covered], outcome, folds),
            concordance(whole[covered], outcome, folds),
            concordance(whole, self.outcome, self.folds),
            float(covered.mean()),
        )
