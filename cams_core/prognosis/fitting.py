"""Choosing the penalty by cross-validation, and the paper's leave-one-out predictions."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.outcome import Outcome
from cams_core.outcome_names import Method
from cams_core.prognosis.accuracy import beyond_covariates
from cams_core.prognosis.blend import fit_blend
from cams_core.prognosis.folds import outcome_folds, training_sets
from cams_core.prognosis.lasso import Fit, Lasso, LassoSignature, Path
from cams_core.prognosis.models import Fitted
from cams_core.streams import Stream
from cams_core.whitening import LARGE_COHORT

PENALTIES = 0.85 ** np.arange(1, 19)
"""As shares of the penalty that admits no gene, so that every model can rank patients."""

_PATIENCE = 3
_FITS_AT_ONCE = 64
_LARGE_FOLDS = 20
"""In a large group a fit for each patient would take quadratic time, and tell no more."""


@dataclass(frozen=True)
class Tuned:
    """The model of all of a lasso's patients, at the penalty with the least held-out loss.

    Attributes:
        informative: Whether that loss is below the loss of a model without genes.
    """

    penalty: float
    signature: LassoSignature
    fit: Fit
    informative: bool


def tune(lasso: Lasso, seed: int) -> Tuned:
    """Walk down the penalties until the held-out loss has stopped falling."""
    folds = outcome_folds(random_stream(seed, Stream.PENALTY), lasso.outcome)
    path = Path(lasso, training_sets(folds))

    def held_out_loss() -> float:
        return sum(map(lasso.held_out_loss, path.fits[1:], path.training[1:]))

    without_genes = held_out_loss()
    losses: list[float] = []
    models: list[Tuned] = []
    for penalty in max(path.entry, 1e-12) * PENALTIES:
        path.step(penalty)
        losses.append(held_out_loss())
        models.append(Tuned(penalty, path.signature(0), path.fits[0], losses[-1] < without_genes))
        if len(losses) - np.argmin(losses) > _PATIENCE:
            break
    return models[np.argmin(losses)]


def as_fitted(lasso: Lasso, tuned: Tuned) -> Fitted:
    covariates = lasso.outcome.covariates
    deviations = np.zeros(0) if covariates is None else covariates.std(axis=0)
    # The covariates are the first rows of every fit, and are standardised there.
    clinical = tuned.fit.beta[1 : 1 + len(deviations)] / np.where(deviations, deviations, np.inf)
    return Fitted(tuned.signature, None, clinical, tuned.informative, tuned.penalty)


def fit_model(
    method: Method, values: Floats, outcome: Outcome, patients: Ints, seed: int
) -> Fitted:
    """`values` has shape (genes, all patients), and `outcome` is that of all patients."""
    if method == "blend":
        return fit_blend(values, outcome, patients, seed)
    lasso = Lasso(values, outcome, patients)
    return as_fitted(lasso, tune(lasso, seed))


def leave_one_out(lasso: Lasso, penalty: float, start: Fit | None = None) -> list[LassoSignature]:
    """For each of the lasso's patients, the model of the others, or of the other folds."""
    folds = np.arange(len(lasso.patients))
    count = len(folds) if len(folds) <= LARGE_COHORT else _LARGE_FOLDS
    if count < len(folds):
        folds[np.argsort(lasso.outcome.values, kind="stable")] = folds % count
    signatures: list[LassoSignature] = []
    for left_out in np.array_split(np.arange(count), -(-count // _FITS_AT_ONCE)):
        path = Path(lasso, left_out[:, None] != folds, start)
        path.step(penalty)
        signatures += map(path.signature, range(len(left_out)))
    return [signatures[fold] for fold in folds]


def left_out_scores(values: Floats, lasso: Lasso, signatures: list[LassoSignature]) -> Floats:
    """Each patient's score from the model that did not see them."""
    pairs = zip(signatures, lasso.patients[:, None], strict=True)
    return np.concatenate([signature.scores(values, patient) for signature, patient in pairs])


@dataclass(frozen=True)
class LeftOut:
    """Each of a lasso's patients under the model that did not see them, shape (patients,).

    Attributes:
        adjusted: The part of the linear predictor that the covariates do not explain.
        selected: For each gene of the tuned signature, the share of the fits that kept it.
    """

    risk: Floats
    poor: Bools
    adjusted: Floats
    selected: Floats


def left_out(values: Floats, lasso: Lasso, tuned: Tuned) -> LeftOut:
    """`values`, shape (genes, all patients), is the matrix that the lasso was made from."""
    refits, outcome = leave_one_out(lasso, tuned.penalty, tuned.fit), lasso.outcome
    scores = left_out_scores(values, lasso, refits)
    risk = outcome.family.risk(scores)
    kept = np.bincount(np.concatenate([refit.genes for refit in refits]), minlength=len(values))
    return LeftOut(
        risk,
        risk >= outcome.family.poor_from(outcome.values),
        beyond_covariates(scores, outcome),
        kept[tuned.signature.genes] / len(refits),
    )
