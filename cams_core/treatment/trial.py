"""Two arms of patients, and whether the effect of one against the other varies among them.

A split is tested as a program is, with the arm in the program's place.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.likelihoods import information
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS
from cams_core.prognosis.folds import FOLDS, outcome_folds
from cams_core.programs.interaction import (
    Effects,
    RandomEffect,
    ScoreTests,
    SplitModel,
    can_fit,
    covariate_terms,
    effects,
)
from cams_core.regression import regress
from cams_core.stages import checkpoint
from cams_core.streams import Stream


@dataclass(frozen=True)
class Contrast:
    """The treatment's effect in two sets of patients.

    They are the outside and the inside of a split, or the patients one standard deviation below
    and above a program's mean.

    Attributes:
        test: The score test of a larger effect in the second, with an axis of tests of length 1.
        effects: Shape (2,).
        gap_error: The standard error of their difference.
    """

    test: ScoreTests
    effects: Effects
    gap_error: float


def with_covariates(outcome: Outcome, *terms: Floats) -> Outcome:
    """Each of `terms` has shape (patients,)."""
    given = [] if outcome.covariates is None else [outcome.covariates]
    return replace(outcome, covariates=np.column_stack([*given, *terms]))


def prognostic_score(outcome: Outcome, model: RandomEffect, seed: int) -> Floats:
    """Each tested patient's risk by the ridge regression, refitted without that patient's fold.

    Hazard and odds ratios shrink towards 1 where risks vary, so one effect for all looks like two
    if risks vary more on one side of a split. Adjusting for this score takes that away. A score
    that had seen the patient's own outcome would inflate the effect instead.
    """
    covariates = covariate_terms(outcome)
    terms, free = np.vstack([covariates, model.features]), np.zeros(len(covariates))
    penalties = np.append(free, np.full(len(model.features), model.precision))
    start = np.append(free, model.coefficients)
    folds = outcome_folds(random_stream(seed, Stream.PROGNOSTIC_SCORE), outcome)
    score = np.zeros(len(folds))
    for fold in range(FOLDS):
        checkpoint()
        training, held = np.flatnonzero(folds != fold), folds == fold
        likelihood = outcome.take(training).likelihood()
        own = terms[None, :, training[likelihood.patients]]
        fitted = regress(likelihood, own, penalties, start, tolerance=1e-4).coefficients[0]
        score[held] = fitted[len(free) :] @ model.features[:, held]
    return score


@dataclass(frozen=True)
class Trial:
    """Patients who all have an outcome and an arm. The outcome's covariates lack the arm."""

    outcome: Outcome
    treated: Bools

    def take(self, patients: Bools) -> "Trial":
        return Trial(self.outcome.take(patients), self.treated[patients])

    def adjusted(self, *terms: Floats) -> "Trial":
        return Trial(with_covariates(self.outcome, *terms), self.treated)

    @property
    def free_variation(self) -> float:
        """The arm's sum of squares that strata and covariates leave; n / 4 in a 1:1 trial."""
        count = len(self.treated)
        likelihood = Outcome(
            "continuous", self.treated.astype(float), None, None, self.outcome.strata
        ).likelihood()
        terms = np.vstack([self.treated, covariate_terms(self.outcome)])[
            None, :, likelihood.patients
        ]
        at = likelihood.at(np.zeros((1, 1, count)))
        roots = likelihood.information_roots(at, terms)
        squares = information(roots, roots)[0] / at.weights[0, 0, 0]
        slopes = np.linalg.lstsq(squares[1:, 1:], squares[1:, 0], rcond=1e-10)[0]
        return float(squares[0, 0] - squares[0, 1:] @ slopes)

    @property
    def is_determined(self) -> bool:
        """Whether the arms overlap less than two arms of `MIN_CLASS` like patients would."""
        return self.free_variation < MIN_CLASS / 2 - 1e-6

    @property
    def can_compare(self) -> bool:
        return bool(len(self.treated)) and can_fit(self.outcome) and not self.is_determined

    def effect(self) -> Effects:
        """That of the treated against the controls, shape (1,)."""
        return effects(self.outcome, self.treated[None].astype(float))

    def p_value(self) -> float:
        """Wald's for `effect`, or the score test's if that is infinite. It needs a covariate."""
        if np.isnan(z := self.effect().z[0]):
            arm = self.treated[None].astype(float)
            z = self._whole().added(arm, np.zeros((1, 0, arm.size)))[0].z[0]
        return float(2 * ndtr(-abs(z)))

    def _whole(self) -> SplitModel:
        return SplitModel(self.outcome, np.ones(len(self.treated), int))

    def across(self, sides: Ints) -> Contrast | None:
        """None if a side is too small. `sides` is 1 inside, 0 outside and -1 where unknown."""
        parts = [self.take(sides == side) for side in (0, 1)]
        if not all(part.can_compare for part in parts):
            return None
        test, _ = SplitModel(self.outcome, sides).differs(self.treated[None].astype(float))
        found = Effects.joined([part.effect() for part in parts])
        return Contrast(test, found, float(np.hypot(*found.errors)))

    def along(self, score: Floats) -> Contrast | None:
        """None if there are too few patients. `score` is a program, in standard deviations."""
        arm, product = self.treated.astype(float), self.treated * score
        if not self.adjusted(score, product).can_compare:
            return None
        test, _ = self._whole().added(product[None], np.array([[arm, score]]))
        # The arm's own coefficient is its effect where the product term is 0.
        ends = [self.adjusted(score, product - arm * level).effect() for level in (-1, 1)]
        slope = effects(with_covariates(self.outcome, score, arm), product[None])
        return Contrast(test, Effects.joined(ends), 2 * float(slope.errors[0]))
