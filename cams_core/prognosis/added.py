"""What genes add to the covariates: three models, judged on the same held-out patients."""

from dataclasses import dataclass, replace

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.outcome import Outcome
from cams_core.outcome_names import Method
from cams_core.prognosis.accuracy import beyond_covariates, concordance
from cams_core.prognosis.fitting import fit_model
from cams_core.prognosis.models import Fitted, fit_terms

_FINITE = 1.0
"""The prior of a fold's regression, in which a rare category may have no event."""


@dataclass(frozen=True)
class HeldOut:
    """Each patient's linear predictors from models that did not see them, shape (patients,).

    Attributes:
        marker: The genes' score as it enters the combined model.
        genes: The model without covariates.
        clinical: The model without genes; None without covariates.
        learned: Whether the folds chose the genes' weights.
    """

    folds: Ints
    marker: Floats
    genes: Floats
    clinical: Floats | None
    combined: Floats
    learned: bool


def _centred(outcome: Outcome) -> Floats:
    if outcome.covariates is None:
        return np.zeros((len(outcome.values), 0))
    return outcome.covariates - outcome.covariates.mean(axis=0)


def _regressed(outcome: Outcome, terms: Floats, folds: Ints) -> Floats:
    """Held-out predictors from the covariates and `terms`, shape (terms, patients)."""
    scores, centred = np.empty(len(folds)), terms - terms.mean(axis=1, keepdims=True)
    for held in np.unique(folds)[:, None] == folds:
        fit = fit_terms(outcome.take(~held), terms[None, :, ~held], _FINITE)
        scores[held] = (fit.coefficients[0] @ centred + _centred(outcome) @ fit.clinical[0])[held]
    return scores


def _clinical(outcome: Outcome, folds: Ints) -> Floats | None:
    if outcome.covariates is None:
        return None
    return _regressed(outcome, np.zeros((0, len(folds))), folds)


@dataclass(frozen=True)
class CrossFitting:
    """Some `patients`, as columns of `values` and entries of `outcome`, and the fold of each."""

    values: Floats
    outcome: Outcome
    patients: Ints
    folds: Ints
    method: Method
    seed: int

    def fit(self, fold: int) -> Fitted:
        training = self.patients[self.folds != fold]
        return fit_model(self.method, self.values, self.outcome, training, self.seed)

    def fits(self) -> list[Fitted]:
        return [self.fit(fold) for fold in range(self.folds.max() + 1)]

    def scores(self, fits: list[Fitted]) -> Floats:
        scores = np.empty(len(self.folds))
        for fold, fitted in enumerate(fits):
            held = self.folds == fold
            scores[held] = fitted.scores(self.values, self.patients[held])
        return scores

    def adjusted(self, fits: list[Fitted]) -> Floats:
        """The part of `scores` that the covariates do not explain."""
        outcome = self.outcome.take(self.patients)
        by_fold = [beyond_covariates(f.scores(self.values, self.patients), outcome) for f in fits]
        return np.array(by_fold)[self.folds, np.arange(len(self.folds))]

    def held_out(self, fits: list[Fitted]) -> HeldOut:
        """`fits` are those of `fits()`. With covariates, the genes are fitted again without."""
        outcome, marker = self.outcome.take(self.patients), self.scores(fits)
        if outcome.covariates is None:
            return HeldOut(self.folds, marker, marker, None, marker, True)
        alone = replace(self, outcome=replace(self.outcome, covariates=None))
        clinical = np.array([fitted.clinical for fitted in fits])[self.folds]
        combined = marker + (_centred(outcome) * clinical).sum(axis=1)
        genes = alone.scores(alone.fits())
        return HeldOut(self.folds, marker, genes, _clinical(outcome, self.folds), combined, True)


def held_out_score(score: Floats, outcome: Outcome, folds: Ints, directed: bool) -> HeldOut:
    """For a `score` that was fixed without these outcomes.

    A model's score is `directed`, and is taken as it is. The folds find a gene list's slope.
    """
    alone = replace(outcome, covariates=None)
    genes = score if directed else _regressed(alone, score[None], folds)
    combined = genes if outcome.covariates is None else _regressed(outcome, score[None], folds)
    return HeldOut(folds, score, genes, _clinical(outcome, folds), combined, False)


def apparent(score: Floats, outcome: Outcome) -> tuple[float, float, float]:
    """The concordance without and with a score, fitted to everyone, and twice the log ratio."""
    figures, likelihoods = [], []
    for terms in np.zeros((0, len(score))), score[None]:
        fit = fit_terms(outcome, terms[None])
        found = concordance(
            fit.coefficients[0] @ terms + _centred(outcome) @ fit.clinical[0], outcome
        )
        figures.append(found.value if found else 0.5)
        likelihoods.append(fit.log_likelihood[0])
    return figures[0], figures[1], max(2 * (likelihoods[1] - likelihoods[0]), 0.0)
