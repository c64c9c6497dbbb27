"""L1-penalised logistic, Cox and linear models, fitted to many sets of training patients at once.

The objective and the standardisation are glmnet's. Each fit descends on a small working set of
genes, and one matrix product then checks every other gene for all the fits together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.outcome import Outcome
from cams_core.prognosis.descent import derivatives, descend, standardised
from cams_core.stages import checkpoint

TOLERANCE = 1e-7
_NEWCOMERS = 48


@dataclass(frozen=True)
class LassoSignature:
    """A fitted model. Covariates and strata stand at their training means.

    Attributes:
        genes: The genes whose coefficients are not 0.
        coefficients: Per unit of expression.
        means: Those genes' means in the training patients.
        deviations: Their standard deviations there.
        intercept: The score of the mean training patient; 0 in a Cox model.
    """

    genes: Ints
    coefficients: Floats
    means: Floats
    deviations: Floats
    intercept: float

    def scores(self, values: Floats, patients: Ints) -> Floats:
        """The log odds, log relative hazard or response of these columns of the matrix."""
        centred = values[np.ix_(self.genes, patients)] - self.means[:, None]
        return self.intercept + self.coefficients @ centred


@dataclass(frozen=True)
class Fit:
    """Where one fit stands: its rows, the intercept and their coefficients, and each patient."""

    rows: Ints
    beta: Floats
    eta: Floats
    residual: Floats


class Lasso:
    """Some patients' genes and outcome. Covariates and strata enter without a penalty.

    `values` has shape (genes, all patients), and `outcome` is that of all patients.

    Attributes:
        patients: The patients, as columns of the matrix, in the order that all masks follow.
        outcome: Their outcome.
    """

    def __init__(
        self, values: Floats, outcome: Outcome, patients: Ints, tolerance: float = TOLERANCE
    ) -> None:
        self.family = outcome.family
        time = outcome.time if self.family.timed else None
        time = np.zeros(values.shape[1]) if time is None else time
        self.patients = patients[np.argsort(time[patients], kind="stable")]
        self.outcome = outcome.take(self.patients)
        self._response = self.outcome.values.astype(float), time[self.patients].astype(float)
        self._tolerance = tolerance * self.family.loss_scale(self.outcome.values)

        terms = [np.zeros((0, len(patients)))]
        if self.outcome.covariates is not None:
            terms.append((self.outcome.covariates - self.outcome.covariates.mean(axis=0)).T)
        if self.outcome.strata is not None:
            terms.append(np.unique(self.outcome.strata)[1:, None] == self.outcome.strata)
        self.terms = sum(map(len, terms))
        self.x = np.empty((self.terms + len(values), len(patients)), np.float32)
        self.x[: self.terms] = np.vstack(terms)
        genes = self.x[self.terms :]
        np.take(values, self.patients, axis=1, out=genes, mode="clip")
        # Centring keeps the single-precision products below accurate.
        self._centre = genes @ np.full(len(patients), 1 / len(patients), np.float32)
        genes -= self._centre[:, None]

    def solve(self, rows: Ints, beta: Floats, weight: Floats, penalty: float) -> Fit:
        """The optimum over these rows, starting from `beta`."""
        checkpoint()
        design, free = standardised(self.x, rows, weight)[0], self.terms + 1
        eta, residual = descend(
            self.family.loss, design, free, beta, *self._response, weight, penalty, self._tolerance
        )
        return Fit(rows, beta, eta, residual)

    def held_out_loss(self, fit: Fit, training: Bools) -> float:
        """What the others add to the loss; for Cox, after Verweij and van Houwelingen (1993)."""
        whole, part = (
            derivatives(self.family.loss, fit.eta, *self._response, weight)[0]
            for weight in (np.ones(len(training)), training.astype(float))
        )
        return whole - part

    def signature(self, fit: Fit, weight: Floats) -> LassoSignature:
        kept = (fit.beta[1:] != 0) & (fit.rows >= self.terms)
        genes = fit.rows[kept] - self.terms
        _, means, deviations = standardised(self.x, fit.rows[kept], weight)
        # With times, the baseline hazard takes the place of an intercept.
        intercept = 0.0 if self.family.timed else float(fit.beta[0])
        coefficients = fit.beta[1:][kept] / deviations
        return LassoSignature(
            genes, coefficients, means + self._centre[genes], deviations, intercept
        )


class Path:
    """A fit for each row of `training`, shape (fits, patients). All change penalty together."""

    def __init__(self, lasso: Lasso, training: Bools, start: Fit | None = None) -> None:
        """`start` is a nearby solution. It changes how soon the optimum is found, and no more."""
        self.lasso, self.training = lasso, training
        self._weights = training / training.sum(axis=1, keepdims=True)
        self._scales = _inverse_deviations(lasso.x, self._weights)
        self._scales[:, : lasso.terms] = 0
        free = np.arange(lasso.terms)
        self.fits = [
            replace(start, residual=start.residual * (weight > 0))
            if start
            else lasso.solve(free, np.zeros(len(free) + 1), weight, 0.0)
            for weight in self._weights
        ]
        self._pulls = self._gradients(range(len(training)))

    @property
    def entry(self) -> float:
        """Before any step: the penalty at which the first fit takes its first gene."""
        return float(self._pulls[0].max())

    def step(self, penalty: float) -> None:
        """Solve every fit at this penalty."""
        pending = list(range(len(self.fits)))
        for index in pending:
            # Genes that are close to entering are guessed; the check below makes that safe.
            fit = self.fits[index]
            kept = (fit.beta[1:] != 0) | (fit.rows < self.lasso.terms)
            self.fits[index] = replace(fit, rows=fit.rows[kept], beta=fit.beta[np.r_[True, kept]])
            self._admit(index, self._outsiders(index, 0.75 * penalty), penalty)
        while pending:
            self._pulls[pending] = self._gradients(pending)
            outsiders = {index: self._outsiders(index, penalty) for index in pending}
            pending = [index for index in pending if len(outsiders[index])]
            for index in pending:
                self._admit(index, outsiders[index], penalty)

    def signature(self, index: int) -> LassoSignature:
        return self.lasso.signature(self.fits[index], self._weights[index])

    def _gradients(self, fits: Sequence[int]) -> Floats:
        residuals = np.array([self.fits[index].residual for index in fits], np.float32)
        pulls = np.abs(residuals @ self.lasso.x.T)
        pulls *= self._scales[fits]
        return pulls

    def _outsiders(self, index: int, threshold: float) -> Ints:
        """The genes outside a fit's working set that pull hardest, if harder than `threshold`."""
        pulls, rows = self._pulls[index], self.fits[index].rows
        above = pulls > threshold
        above[rows] = False
        genes, most = np.flatnonzero(above), _NEWCOMERS + len(rows) // 2
        if len(genes) > most:
            genes = np.sort(genes[np.argpartition(pulls[genes], -most)[-most:]])
        return genes

    def _admit(self, index: int, genes: Ints, penalty: float) -> None:
        fit = self.fits[index]
        rows, beta = np.append(fit.rows, genes), np.append(fit.beta, np.zeros(len(genes)))
        self.fits[index] = self.lasso.solve(rows, beta, self._weights[index], penalty)


def _inverse_deviations(x: Floats, weights: Floats) -> Floats:
    """Shape (fits, rows of x); 0 where a row is constant among the training patients."""
    single = weights.astype(np.float32)
    scales = np.empty((len(weights), len(x)), np.float32)
    for start in range(0, len(x), 2048):
        block = x[start : start + 2048].T
        squares = single @ np.square(block)
        variance = squares - np.square(single @ block)
        variance[variance <= 1e-5 * squares] = np.inf
        scales[:, start : start + 2048] = 1 / np.sqrt(variance)
    return scales
