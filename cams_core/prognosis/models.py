"""What a fitted prognostic model is, and plain regressions on a few terms."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.outcome import Outcome
from cams_core.prognosis.lasso import LassoSignature
from cams_core.regression import regress
from cams_core.stages import checkpoint

LIMIT = 0.7
"""In standard deviations. Real genes have heavy tails, and how far out a value is says little."""


def bounded(z: Floats, limit: float = LIMIT) -> Floats:
    checkpoint()
    return limit * np.tanh(z / limit)


@dataclass(frozen=True)
class BoundedSignature(LassoSignature):
    """Each gene counts by its `bounded` z, so its coefficient is the slope at its mean.

    Attributes:
        centres: The mean of each gene's bounded z in the training patients.
    """

    centres: Floats

    def scores(self, values: Floats, patients: Ints) -> Floats:
        means, deviations = np.array([self.means, self.deviations], np.float32)[..., None]
        z = (values[self.genes].take(patients, axis=1) - means) / deviations
        weights = self.coefficients * self.deviations
        return self.intercept - weights @ self.centres + np.einsum("g,gp->p", weights, bounded(z))


@dataclass(frozen=True)
class Side:
    """Patients whose score by `rule` is above 0 get that of `difference` added to theirs."""

    rule: LassoSignature
    difference: LassoSignature


@dataclass(frozen=True)
class Fitted:
    """A model of the genes, beside which any covariates stood.

    Attributes:
        side: None unless the genes' effects depend on a subtype.
        clinical: The covariates' coefficients, shape (terms,).
        informative: Whether it beat a model without genes on held-out patients.
        penalty: The lasso's.
    """

    signature: LassoSignature
    side: Side | None
    clinical: Floats
    informative: bool
    penalty: float | None = None

    @classmethod
    def without_genes(cls, outcome: Outcome) -> "Fitted":
        none, nothing = np.zeros(0), np.zeros(len(outcome.values))
        level = outcome.family.intercept(outcome.values, nothing)
        clinical = fit_terms(outcome, np.zeros((1, 0, len(nothing)))).clinical[0]
        return cls(LassoSignature(none.astype(int), none, none, none, level), None, clinical, False)

    def scores(self, values: Floats, patients: Ints) -> Floats:
        """The linear predictor of these columns of the matrix, with covariates at their means."""
        scores = self.signature.scores(values, patients)
        if self.side:
            inside = self.side.rule.scores(values, patients) > 0
            scores += inside * self.side.difference.scores(values, patients)
        return scores


@dataclass(frozen=True)
class TermFits:
    """Regressions on some terms and the outcome's covariates, in the units of each.

    Attributes:
        coefficients: Models by terms, as are their standard `errors`.
        clinical: Models by covariates.
        log_likelihood: Shape (models,).
    """

    coefficients: Floats
    errors: Floats
    clinical: Floats
    log_likelihood: Floats


def fit_terms(outcome: Outcome, terms: Floats, prior: float = 0.0) -> TermFits:
    """`terms` has shape (models, terms, patients), and each stratum has its own baseline.

    `prior` is the precision of a normal prior on each effect per standard deviation. At 1 it only
    keeps an effect finite where a rare category has no event.
    """
    models, count, patients = terms.shape
    covariates = np.zeros((patients, 0)) if outcome.covariates is None else outcome.covariates
    design = np.hstack([terms, np.broadcast_to(covariates.T, (models, *covariates.T.shape))])
    scale = np.where(np.ptp(design, axis=-1) > 0, design.std(axis=-1), np.inf)
    design = (design - design.mean(axis=-1, keepdims=True)) / scale[..., None]
    likelihood = outcome.likelihood()
    precision = prior / (outcome.family.loss_scale(outcome.values) or 1)
    fit = regress(likelihood, design[..., likelihood.patients], precision, tolerance=1e-12)
    effects = fit.coefficients / scale
    errors = np.where(np.isfinite(scale), fit.errors / scale, np.inf)
    return TermFits(
        effects[:, :count], errors[:, :count], effects[:, count:], fit.at.log_likelihood
    )
