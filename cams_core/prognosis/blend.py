"""The default prognostic model: broad programs, leading genes and any dependence on a subtype.

Each part is a linear score of the genes, fitted in closed form to the outcome's residuals. A
regression on the parts' held-out values then weighs them. The broad and the leading part always
enter, with equal spread, because few cohorts can tell which is better; any other must earn it.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.labelings import orthonormal
from cams_core.outcome import Outcome
from cams_core.prognosis.folds import outcome_folds, training_sets
from cams_core.prognosis.lasso import LassoSignature
from cams_core.prognosis.models import Fitted, Side, fit_terms
from cams_core.stages import checkpoint
from cams_core.streams import Stream

_BROAD_GENES, _AXES, _LEADING_GENES = 2000, 400, 100
_FEW_GENES = (10, 50)
_SIDE_AXES, _SIDE_GENES, _SMALLEST_SIDE = 5, 100, 0.15

_BREADTH = 1.25
"""An axis's prior share of the signal is its variance to this power. Ridge regression has 1."""
_EXPLAINED = np.array([0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65])
"""The shares of the residuals' variance that the genes may explain, all alike beforehand."""
_INFORMATIVE, _ENTRY, _SIDE_ENTRY = 2.5, 3.5, 4.5
"""The held-out z from which the model beats chance, and from which a further part enters.

Folds share patients, so in noise such a z has a standard deviation of about 1.5.
"""
_FARTHEST_Z = 2.5
"""Genes are ranked on clipped values, so that no outlying patient can choose them."""
_BLOCK = 2048


class _Genes:
    """The training patients' genes, less what covariates and strata explain.

    Attributes:
        scales: Shape (genes,). Dividing by the root of a gene's deviation, not by the deviation,
            gives the genes that hardly vary less say.
        broad: The rows of the most variable genes.
        axes: Their orthonormal principal axes, shape (patients, axes), the strongest first.
        loadings: Shape (broad genes, axes): the weights that give those axes.
    """

    def __init__(self, values: Floats, outcome: Outcome, patients: Ints) -> None:
        self._values, self._patients = values, patients
        strata = np.zeros(len(patients)) if outcome.strata is None else outcome.strata
        terms = [strata[:, None] == np.unique(strata)]
        if outcome.covariates is not None:
            terms.append(outcome.covariates - outcome.covariates.mean(axis=0))
        self._terms, self._strata = np.hstack(terms).astype(float), terms[0].shape[1]
        self.nuisance = orthonormal(self._terms).astype(np.float32)
        self.clipped = np.empty((len(values), len(patients)), np.float32)
        deviations = np.empty(len(values))
        for start in range(0, len(values), _BLOCK):
            rows = slice(start, start + _BLOCK)
            self.clipped[rows], deviations[rows] = self._standardised(self.raw(rows))
        self.scales = np.sqrt(deviations)
        varying = np.flatnonzero(np.isfinite(deviations))
        self.broad = np.sort(varying[np.argsort(-deviations[varying])[:_BROAD_GENES]])
        self.axes, self.variances, self.loadings = _principal(self.scaled(self.broad))

    def raw(self, rows: Ints | slice) -> Floats:
        return self._values[rows].take(self._patients, axis=1)

    def scaled(self, rows: Ints) -> Floats:
        return np.divide(self._adjusted(self.raw(rows)), self.scales[rows, None].astype(np.float32))

    def on_covariates(self, scores: Floats) -> Floats:
        """The slopes of the patients' `scores` on the covariates, within strata."""
        return np.linalg.lstsq(self._terms, scores)[0][self._strata :]

    def _adjusted(self, block: Floats) -> Floats:
        return block - np.dot(block @ self.nuisance, self.nuisance.T)

    def _standardised(self, block: Floats) -> tuple[Floats, Floats]:
        """Clipped rows of unit length, and their deviations; infinite where there is none."""
        z = self._adjusted(block)
        lengths = _lengths(z)
        lengths[lengths <= 1e-5 * _lengths(block)] = np.inf
        deviations = lengths / z.shape[1] ** 0.5
        z /= deviations[:, None]
        np.clip(z, -_FARTHEST_Z, _FARTHEST_Z, out=z)
        z /= np.maximum(_lengths(z), 1e-20)[:, None]
        return z, deviations


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _principal(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Axes (patients, axes), their sums of squares, and loadings (rows, axes)."""
    wide = rows.shape[1] > len(rows)
    sums, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(sums > 1e-5 * sums.max(initial=0))[::-1][:_AXES]
    sums, vectors = sums[kept], vectors[:, kept]
    if wide:
        return rows.T @ vectors / np.sqrt(sums), sums, vectors / np.sqrt(sums)
    return vectors, sums, rows @ vectors / sums


def _ridge(axes: Floats, shares: Floats, responses: Floats, training: Bools) -> Floats:
    """Coefficients of orthonormal `axes`, shape (fits, responses, axes), by empirical Bayes.

    `responses` has shape (fits, responses, patients), and is 0 outside each fit's `training`.
    Among four fifths of the patients the axes are taken to be orthogonal still.
    """
    counts = training.sum(axis=1)[:, None, None]
    part = counts / len(axes)
    along = responses @ axes / np.sqrt(part)
    signal = (_EXPLAINED / (1 - _EXPLAINED))[:, None] * shares / shares.sum() * counts
    kept = signal / (1 + signal)
    total = np.square(responses).sum(axis=-1, keepdims=True) + 1e-30
    left = np.maximum(total - np.square(along) @ kept.mT, 0.05 * total)
    evidence = -(np.log1p(signal).sum(axis=-1)[:, None] + counts * np.log(left)) / 2
    return along * (scipy.special.softmax(evidence, axis=-1) @ kept)


@dataclass(frozen=True)
class _Part:
    """A score of unit spread: `weights` for all genes, and each patient's `held_out` value."""

    weights: Floats
    held_out: Floats

    def plus(self, other: "_Part", sign: int = 1) -> "_Part":
        return _Part(self.weights + sign * other.weights, self.held_out + sign * other.held_out)


class _Parts:
    """The parts for each of some `responses`, shape (responses, patients)."""

    def __init__(self, genes: _Genes, responses: Floats, training: Bools) -> None:
        self._genes, self._training = genes, training
        inside = training[:, None]
        means = (responses * inside).sum(axis=-1, keepdims=True) / inside.sum(-1, keepdims=True)
        self._responses = ((responses - means) * inside).astype(np.float32)
        flat = self._responses.reshape(-1, responses.shape[1])
        self._pulls = (flat @ genes.clipped.T).reshape(len(training), len(responses), -1)
        self._along = _ridge(genes.axes, genes.variances**_BREADTH, self._responses, training)

    def broad(self, response: int) -> _Part:
        genes, along = self._genes, self._along[:, response].astype(np.float32)
        weights = np.zeros(len(genes.scales))
        weights[genes.broad] = genes.loadings @ along[0]
        return self._part(weights, along @ genes.axes.T)

    def leading(self, response: int, count: int, jointly: bool = False) -> _Part:
        """The genes that correlate most, weighted by their lead over the next or `jointly`."""
        weights, scores = np.zeros(len(self._genes.scales)), []
        for fit, pulls in enumerate(self._pulls[:, response]):
            sizes = np.append(np.abs(pulls), 0)
            order = np.argpartition(-sizes, most := min(count, len(pulls)))
            rows = order[:most][sizes[order[:most]] > 0]
            own, scaled = sizes[rows] - sizes[order[most]], self._genes.scaled(rows)
            if jointly and own.any():
                seen, prior = scaled[:, self._training[fit]] * own[:, None] ** 0.5, own**0.5
                gram = (seen @ seen.T).astype(float)
                gram += np.eye(len(rows)) * 4 * gram.trace() / seen.shape[1]
                own = prior * np.linalg.solve(
                    gram, prior * (scaled @ self._responses[fit, response])
                )
            else:
                own *= np.sign(pulls[rows])
            scores.append(own @ scaled)
            if not fit:
                weights[rows] = own
        return self._part(weights, np.array(scores))

    def _part(self, weights: Floats, scores: Floats) -> _Part:
        """`scores` has shape (fits, patients). The first fit is that of everyone."""
        spread = scores.std(axis=1, dtype=float)
        spread[spread == 0] = np.inf
        return _Part(weights / spread[0], (scores / spread[:, None] * ~self._training).sum(axis=0))


def _sides(genes: _Genes) -> list[tuple[LassoSignature, Bools]]:
    """A rule for the two-means split of each leading axis, and its members. No outcome is seen."""
    sides = []
    for loadings in genes.loadings.T[:_SIDE_AXES]:
        strongest = np.argsort(-np.abs(loadings))[:_SIDE_GENES]
        weights = np.zeros(len(genes.scales))
        weights[genes.broad[strongest]] = loadings[strongest]
        rule, scores = _signature(genes, weights)
        ordered, count = np.sort(scores), len(scores)
        below = np.arange(1, count)
        between = np.cumsum(ordered)[:-1] ** 2 / (below * (count - below))
        cut = np.argmax(between * (np.minimum(below, count - below) >= _SMALLEST_SIDE * count))
        threshold = float(ordered[cut : cut + 2].mean())
        sides.append((replace(rule, intercept=-threshold), scores > threshold))
    return sides


def _signature(genes: _Genes, weights: Floats) -> tuple[LassoSignature, Floats]:
    """Weights of scaled genes as coefficients of expression, and the patients' scores."""
    rows = np.flatnonzero(weights)
    raw, coefficients = genes.raw(rows), weights[rows] / genes.scales[rows]
    means = raw.mean(axis=1, dtype=float)
    raw -= means[:, None].astype(np.float32)
    deviations = _lengths(raw) / raw.shape[1] ** 0.5
    signature = LassoSignature(rows, coefficients, means, deviations, 0.0)
    return signature, coefficients.astype(np.float32) @ raw


def _admitted(outcome: Outcome, held_out: Floats, entries: Floats) -> list[int]:
    """The first part, and then in turn whichever passes its entry by most."""
    chosen = [0]
    while others := [part for part in range(len(held_out)) if part not in chosen]:
        fit = fit_terms(outcome, held_out[[[*chosen, part] for part in others]], prior=1.0)
        z = fit.coefficients[:, -1] / fit.errors[:, -1]
        # Only the balance of the first two parts may tip either way.
        lead = np.where(np.equal(others, 1), np.abs(z), z) - entries[others]
        if lead.max() < 0:
            break
        chosen.append(others[lead.argmax()])
        if entries[chosen[-1]] == _SIDE_ENTRY:
            entries = np.where(entries == _SIDE_ENTRY, np.inf, entries)
    return chosen


def fit_blend(values: Floats, outcome: Outcome, patients: Ints, seed: int) -> Fitted:
    """`values` has shape (genes, all patients), and `outcome` is that of all patients."""
    outcome = outcome.take(patients)
    genes = _Genes(values, outcome, patients)
    checkpoint()
    residuals = outcome.scores()
    residuals = residuals - genes.nuisance @ (genes.nuisance.T @ residuals)
    sides = _sides(genes)
    if not sides:
        return Fitted.without_genes(outcome)
    contrasts = np.array([inside - inside.mean() for _, inside in sides])
    training = training_sets(outcome_folds(random_stream(seed, Stream.PENALTY), outcome))
    made = _Parts(genes, np.vstack([residuals, contrasts * residuals]), training)
    broad, leading = made.broad(0), made.leading(0, _LEADING_GENES)
    parts = [broad.plus(leading), broad.plus(leading, -1)]
    parts += [made.leading(0, count, jointly=True) for count in _FEW_GENES]
    shared = len(parts)
    for side, contrast in enumerate(contrasts, 1):
        own = made.broad(side).plus(made.leading(side, _LEADING_GENES))
        parts.append(_Part(own.weights, own.held_out * contrast))
    checkpoint()

    held_out = np.array([part.held_out for part in parts])
    chosen = _admitted(outcome, held_out, np.repeat([_ENTRY, _SIDE_ENTRY], [shared, len(sides)]))
    fit = fit_terms(outcome, held_out[None, chosen], prior=1.0)
    shares, error = fit.coefficients[0].copy(), fit.errors[0, 0]
    z = shares[0] / error
    # Its posterior mean given that it is positive, so that even a weak model ranks patients.
    shares[0] += error * np.sqrt(2 / np.pi) / scipy.special.erfcx(-z / np.sqrt(2))

    weights, split, inside_only = np.zeros(len(values)), None, 0.0
    for part, share in zip(chosen, shares, strict=True):
        if part < shared:
            weights += share * parts[part].weights
            continue
        rule, inside = sides[part - shared]
        weights -= inside.mean() * share * parts[part].weights
        difference, scores = _signature(genes, share * parts[part].weights)
        split, inside_only = Side(rule, difference), float((scores * inside).mean())
    signature, scores = _signature(genes, weights)
    # The parts were free of the covariates, but a patient's genes are not.
    clinical = fit.clinical[0] - genes.on_covariates(scores)
    level = outcome.family.intercept(outcome.values, shares @ held_out[chosen]) - inside_only
    informative = bool(z > _INFORMATIVE or len(chosen) > 1)
    return Fitted(replace(signature, intercept=level), split, clinical, informative)
