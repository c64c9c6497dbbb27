"""The default prognostic model: broad programs, leading genes and any dependence on a subtype.

Each part is a ridge regression of the outcome's ranks on the genes, and differs from the others
only in the prior variance that it gives each gene. Weights that are learned from few events are
noise, so the main part has fixed ones, and any other part must earn its place on inner folds.
The same folds give the slope that turns the score into a risk.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.labelings import orthonormal
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import rank_scores
from cams_core.prognosis.folds import FOLD_DEPENDENCE, outcome_folds, training_sets
from cams_core.prognosis.models import BoundedSignature, Fitted, Side, bounded, fit_terms
from cams_core.stages import checkpoint
from cams_core.streams import Stream

_VARIABLE_GENES, _LEADING_GENES = 2000, 200
"""A fit takes the most variable genes, and those that correlate most with its outcomes."""
_WIDEST = 3.0
"""A gene's prior effect grows with its deviation, up to this multiple of the median gene's."""
_PENALTY = 6.0
"""The prior ratio of noise to what the genes explain."""
_SIDE_AXES, _SIDE_GENES, _SMALLEST_SIDE = 5, 100, 0.15
_INFORMATIVE, _ENTRY, _SIDE_ENTRY = 2.5, 3.0, 4.5
"""The held-out z from which the model beats chance, and from which a further part enters.

Folds share patients, so in noise such a z has a standard deviation of about 1.5.
"""
_BLOCK = 2048


class _Genes:
    """The genes that any fit takes, bounded, and less what covariates and strata explain.

    Attributes:
        responses: Shape (fits, patients): the outcome's ranks, and 0 outside each fit's `training`.
        terms: Shape (genes, patients), each row of unit length.
        variances: Shape (genes,), their prior variances before any outcome is seen, in proportion.
        variable: Which of them are among the most variable.
        taken: Shape (fits, genes): which of them each fit takes.
    """

    def __init__(self, values: Floats, outcome: Outcome, patients: Ints, training: Bools) -> None:
        self._values, self._patients, self.training = values, patients, training
        strata = np.zeros(len(patients)) if outcome.strata is None else outcome.strata
        design = [strata[:, None] == np.unique(strata)]
        if outcome.covariates is not None:
            design.append(outcome.covariates - outcome.covariates.mean(axis=0))
        self._design, self._strata = np.hstack(design).astype(float), design[0].shape[1]
        self._nuisance = orthonormal(self._design).astype(np.float32)
        self.ranks = self._adjusted(rank_scores(outcome).astype(np.float32))
        self.responses = self.within_folds(self.ranks)

        spreads, pulls = np.empty(len(values)), np.empty((len(training), len(values)))
        for start in range(0, len(values), _BLOCK):
            checkpoint()
            rows = slice(start, start + _BLOCK)
            terms, spreads[rows], _ = self._terms(rows)
            pulls[:, rows] = np.abs(self.responses @ terms.T)
        variable = _largest(spreads, _VARIABLE_GENES)
        taken = variable | _largest(pulls, _LEADING_GENES)
        self._rows = np.flatnonzero(taken.any(axis=0))
        self.terms, _, self._lengths = self._terms(self._rows)
        self.variable, self.taken = variable[self._rows], taken[:, self._rows]
        typical = np.median(spreads[variable]) if variable.any() else 1
        self.variances = np.minimum(spreads[self._rows] / typical, _WIDEST) ** 2

    def _adjusted(self, block: Floats) -> Floats:
        return block - np.dot(block @ self._nuisance, self._nuisance.T)

    def _terms(self, rows: Ints | slice) -> tuple[Floats, Floats, Floats]:
        """Rows of unit length, their spreads before the bound, and their lengths after it.

        A gene that the covariates and strata explain gets a spread of 0, and is never taken.
        """
        own, deviations = self._centred(rows)
        spreads = _lengths(self._adjusted(own))
        spreads[spreads <= 1e-5 * _lengths(own)] = 0
        terms = self._adjusted(bounded(own / np.maximum(deviations, 1e-30)[:, None]))
        lengths = np.where(spreads > 0, np.maximum(_lengths(terms), 1e-3), np.inf)
        terms /= lengths[:, None]
        return terms, spreads, lengths

    def _centred(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        """The patients' values and the genes' deviations. A z is the whole matrix's, as it is in an
        exported model."""
        block = self._values[rows]
        block = block - block.mean(axis=1, keepdims=True, dtype=float).astype(np.float32)
        return block.take(self._patients, axis=1), _lengths(block) / block.shape[1] ** 0.5

    def within_folds(self, response: Floats) -> Floats:
        means = (self.training @ response / self.training.sum(axis=1))[:, None]
        return ((response - means) * self.training).astype(np.float32)

    def signature(self, weights: Floats) -> tuple[BoundedSignature, Floats]:
        """Weights of `terms` as a model of expression, and the patients' scores."""
        kept = np.flatnonzero(weights)
        rows, (own, deviations) = self._rows[kept], self._centred(self._rows[kept])
        coefficients = weights[kept] / self._lengths[kept] / deviations
        means = self._values[rows].mean(axis=1, dtype=float)
        centres = bounded(own / deviations[:, None]).mean(axis=1, dtype=float)
        signature = BoundedSignature(rows, coefficients, means, deviations, 0.0, centres)
        return signature, signature.scores(self._values, self._patients)

    def on_covariates(self, scores: Floats) -> Floats:
        """The slopes of the patients' `scores` on the covariates, within strata."""
        return np.linalg.lstsq(self._design, scores)[0][self._strata :]


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _largest(sizes: Floats, count: int) -> Bools:
    """Along the last axis, up to `count` that are above 0."""
    chosen = np.zeros(sizes.shape, bool)
    np.put_along_axis(chosen, np.argsort(-sizes, kind="stable")[..., :count], True, axis=-1)
    return chosen & (sizes > 0)


def _shares(sizes: Floats) -> Floats:
    return sizes / np.maximum(sizes.sum(axis=-1, keepdims=True), 1e-30)


def _ridge(genes: _Genes, responses: Floats, prior: Floats) -> Floats:
    """Each fit's weights, in the shape of its `prior` variances, (..., fits, genes).

    So large a penalty leaves the kernel well conditioned, and conjugate gradients solve all fits in
    about ten passes over the genes.
    """
    patients = genes.terms.shape[1]
    prior = (_shares(prior * genes.taken) * patients / _PENALTY).astype(np.float32)

    def weights(duals: Floats) -> Floats:
        return (duals.reshape(-1, patients) @ genes.terms.T).reshape(prior.shape) * prior

    def kernel(duals: Floats) -> Floats:
        checkpoint()
        scores = weights(duals).reshape(-1, len(genes.terms)) @ genes.terms
        return duals + (scores.reshape(responses.shape) * genes.training).ravel()

    system = scipy.sparse.linalg.LinearOperator((responses.size,) * 2, kernel, dtype=np.float32)
    return weights(scipy.sparse.linalg.cg(system, responses.ravel(), rtol=1e-2, maxiter=100)[0])


@dataclass(frozen=True)
class _Part:
    """A score of unit spread: `weights` of the `terms`, and each patient's `held_out` value."""

    weights: Floats
    held_out: Floats

    @classmethod
    def of(cls, genes: _Genes, weights: Floats) -> "_Part":
        """`weights` has shape (fits, genes). The first fit is that of everyone."""
        scores = weights @ genes.terms
        spread = scores.std(axis=1, dtype=float)
        spread[spread == 0] = np.inf
        return cls(weights[0] / spread[0], (scores / spread[:, None] * ~genes.training).sum(axis=0))


def _shared_parts(genes: _Genes) -> list[_Part]:
    """The main part, and that of a few genes which stand out."""
    responses, variances = genes.responses, genes.variances * genes.taken
    broad = _ridge(genes, responses, variances)
    # A gene's link with the outcome alone, and its link with what the other genes leave.
    alone, given = responses @ genes.terms.T, broad / genes.variances
    prior = 4 * _shares(variances * alone**2) + 2 * _shares(variances * given**2)
    prior += _shares(variances)
    # The chance that a gene is an outlier among the others, if about one is.
    count = np.maximum(genes.taken.sum(axis=1, keepdims=True), 1)
    outlying = scipy.special.expit(0.4 * count * _shares(given**2) - np.log(count))
    return [_Part.of(genes, _ridge(genes, responses, one)) for one in (prior, outlying)]


def _sides(genes: _Genes) -> list[tuple[BoundedSignature, Bools]]:
    """A rule for the two-means split of each leading axis, and its members. No outcome is seen."""
    scales = (genes.variable * genes.variances**0.5).astype(np.float32)[:, None]
    scaled, sides, count = genes.terms * scales, [], genes.terms.shape[1]
    axes = scaled[genes.variable][: 2 * _SIDE_AXES].T
    for _ in range(4):  # Subspace iteration.
        axes = np.linalg.svd(scaled.T @ (scaled @ axes), full_matrices=False)[0]
    for loadings in (scaled @ axes[:, :_SIDE_AXES] * scales).T:
        rule, scores = genes.signature(loadings * _largest(np.abs(loadings), _SIDE_GENES))
        ordered, below = np.sort(scores), np.arange(1, count)
        between = np.cumsum(ordered)[:-1] ** 2 / (below * (count - below))
        cut = np.argmax(between * (np.minimum(below, count - below) >= _SMALLEST_SIDE * count))
        threshold = float(ordered[cut : cut + 2].mean())
        sides.append((replace(rule, intercept=-threshold), scores > threshold))
    return sides


def _side_parts(genes: _Genes, contrasts: Floats) -> list[_Part]:
    """How the genes' effects differ along each of the `contrasts`, shape (sides, patients)."""
    responses = np.array([genes.within_folds(contrast * genes.ranks) for contrast in contrasts])
    fits = _ridge(genes, responses, genes.variances * (responses @ genes.terms.T) ** 2)
    parts = (_Part.of(genes, weights) for weights in fits)
    return [_Part(p.weights, p.held_out * c) for p, c in zip(parts, contrasts, strict=True)]


def _admitted(outcome: Outcome, held_out: Floats, entries: Floats) -> Floats:
    """Each part's share. The first is in, and then in turn whichever passes its entry by most."""
    chosen, shares = [0], np.eye(len(held_out))[0]
    while others := [n for n, entry in enumerate(entries) if entry < np.inf and n not in chosen]:
        fit = fit_terms(outcome, held_out[[[*chosen, part] for part in others]], prior=1.0)
        lead = fit.coefficients[:, -1] / fit.errors[:, -1] - entries[others]
        if lead.max() < 0:
            break
        chosen.append(others[lead.argmax()])
        # No part drops out for a chance result.
        shares[chosen] = np.maximum(fit.coefficients, fit.errors)[lead.argmax()]
        if entries[chosen[-1]] == _SIDE_ENTRY:
            entries = np.where(entries == _SIDE_ENTRY, np.inf, entries)
    return np.asarray(shares)


def _posterior_slope(estimate: float, error: float, prior: float) -> float:
    """The mean under a half-normal prior of this scale, so even a weak model ranks patients."""
    kept = 1 / (1 + FOLD_DEPENDENCE * (error / prior) ** 2)
    mean, deviation = kept * estimate, prior * np.sqrt(1 - kept)
    return mean + deviation * np.sqrt(2 / np.pi) / scipy.special.erfcx(-mean / deviation / 2**0.5)


def fit_blend(values: Floats, outcome: Outcome, patients: Ints, seed: int) -> Fitted:
    """`values` has shape (genes, all patients), and `outcome` is that of all patients."""
    outcome = outcome.take(patients)
    training = training_sets(outcome_folds(random_stream(seed, Stream.PENALTY), outcome))
    genes = _Genes(values, outcome, patients, training)
    if not len(genes.terms) or not genes.ranks.any():
        return Fitted.without_genes(outcome)
    parts, sides = _shared_parts(genes), _sides(genes)
    shared = len(parts)
    parts += _side_parts(genes, np.array([inside - inside.mean() for _, inside in sides]))

    held_out = np.array([part.held_out for part in parts])
    shares = _admitted(outcome, held_out, np.repeat([_ENTRY, _SIDE_ENTRY], [shared, len(sides)]))
    shares /= (shares @ held_out).std() or 1
    fit = fit_terms(outcome, (shares @ held_out)[None, None], prior=1.0)
    estimate, error = fit.coefficients[0, 0], fit.errors[0, 0]
    shares *= _posterior_slope(estimate, error, outcome.family.loss_scale(outcome.values) ** 0.5)

    weights = shares[:shared] @ np.array([part.weights for part in parts[:shared]])
    split, inside_only = None, 0.0
    for part in shared + np.flatnonzero(shares[shared:]):
        (rule, inside), own = sides[part - shared], shares[part] * parts[part].weights
        weights -= inside.mean() * own
        difference, scores = genes.signature(own)
        split, inside_only = Side(rule, difference), float((scores * inside).mean())
    signature, scores = genes.signature(weights)
    # The parts were free of the covariates, but a patient's genes are not.
    clinical = fit.clinical[0] - genes.on_covariates(scores)
    level = outcome.family.intercept(outcome.values, shares @ held_out) - inside_only
    informative = bool(estimate > _INFORMATIVE * error)
    return Fitted(replace(signature, intercept=level), split, clinical, informative)
