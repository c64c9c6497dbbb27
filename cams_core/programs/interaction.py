"""Does a program's effect on the outcome differ between the two sides of a split?

Each side has its own baseline and its own effects of the covariates, so a program's effect on one
side is what a regression of those patients alone gives. `sides` holds 1 for a patient inside, 0
for one outside, and -1 for one who is left out. Outcomes here hold tested patients only.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.likelihoods import Evaluation, Likelihood, information
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import Z_95
from cams_core.programs.axes import standardised
from cams_core.regression import Regressions, regress

LEAST_EVENTS = 8
"""On each side, and two more for each covariate and each further stratum of a binary outcome."""
_LARGEST_ERROR = 1e3
_BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class Effects:
    """Log hazard ratios, log odds ratios or slopes, with standard errors; NaN if infinite."""

    estimates: Floats
    errors: Floats

    @classmethod
    def joined(cls, parts: Sequence["Effects"]) -> "Effects":
        return cls(*np.hstack([[part.estimates, part.errors] for part in parts]))

    @property
    def z(self) -> Floats:
        return self.estimates / self.errors

    def intervals(self) -> Floats:
        """The estimates, and the lower and upper ends of Wald's 95% intervals, on a first axis."""
        return self.estimates + Z_95 * np.multiply.outer([0, -1, 1], self.errors)


@dataclass(frozen=True)
class ScoreTests:
    """One test for each program, of a larger effect inside than outside.

    Attributes:
        z: The score over the larger of its model-based and its sandwich standard error.
        shares: Programs by sources of noise, at unit length: each patient's share of the score,
            and then any random effect's. Their product with normal draws is the joint null.
    """

    z: Floats
    shares: Floats


def can_fit(outcome: Outcome) -> bool:
    """Whether these patients can carry a program's effect beside the covariates and strata."""
    terms = 0 if outcome.covariates is None else outcome.covariates.shape[1]
    strata = 1 if outcome.strata is None else len(np.unique(outcome.strata))
    count = len(outcome.values)
    # Intercepts of many small strata would bias a logistic model.
    enough = outcome.family.enough(outcome.events.sum(), count, LEAST_EVENTS + 2 * terms)
    return bool(enough and count >= 8 * strata)


def covariate_terms(outcome: Outcome) -> Floats:
    """Covariates by patients, standardised."""
    if outcome.covariates is None:
        return np.zeros((0, len(outcome.values)))
    return standardised(outcome.covariates.T.astype(float))


def _beside(varying: Floats, fixed: Floats) -> Floats:
    """Models by terms by patients: each model's `varying` terms, and then all of `fixed`."""
    return np.hstack([varying, np.broadcast_to(fixed, (len(varying), *fixed.shape))])


def effects(outcome: Outcome, rows: Floats) -> Effects:
    """The effect of each row, one at a time, adjusted for the covariates and strata."""
    likelihood, fixed = outcome.likelihood(), covariate_terms(outcome)
    order, scale = likelihood.patients, rows.std(axis=1)
    parts = []
    for block in np.array_split(rows, -(-rows.size * (1 + len(fixed)) // _BLOCK_CELLS) or 1):
        if len(block):
            own = standardised(block.astype(float).take(order, axis=1))
            fit = regress(likelihood, _beside(own[:, None], fixed[:, order]))
            parts.append([fit.coefficients[:, 0], fit.errors[:, 0]])
    estimates, errors = np.hstack(parts) if parts else np.zeros((2, 0))
    unit = np.sqrt(outcome.family.loss_scale(outcome.values))
    finite = (errors < _LARGEST_ERROR * unit) & (scale > 0) & (np.abs(estimates) < 12 * unit)
    scale = np.where(finite, rows.std(axis=1, ddof=1), np.nan)
    return Effects(estimates / scale, errors / scale)


class SplitModel:
    """The null model of one split: a baseline and covariate effects for each side."""

    def __init__(self, outcome: Outcome, sides: Ints) -> None:
        known = np.flatnonzero(sides >= 0)
        self._count, outcome, inside = len(sides), outcome.take(known), sides[known] == 1
        strata = inside + 2 * (0 if outcome.strata is None else outcome.strata)
        self._likelihood: Likelihood = replace(outcome, strata=strata).likelihood()
        order = self._likelihood.patients
        self._patients, self._inside = known[order], inside[order]
        covariates = covariate_terms(outcome)[:, order]
        present = np.unique(inside)[::-1]
        self._covariates = np.vstack([covariates * (self._inside == side) for side in present])

    def differs(self, scores: Floats) -> tuple[ScoreTests, Floats]:
        """Score tests of two slopes against one, and the z of that one slope.

        Args:
            scores: Programs by patients.
        """
        inside = np.zeros(self._count)
        inside[self._patients] = self._inside
        return self.added(scores * inside, scores[:, None])

    def added(self, tested: Floats, held: Floats) -> tuple[ScoreTests, Floats]:
        """Score tests of one more term in each model, and the z of each model's first own term.

        Args:
            tested: Models by patients.
            held: Models by terms by patients: what each holds besides the covariates.
        """
        terms = _beside(held.take(self._patients, axis=-1), self._covariates)
        fit = regress(self._likelihood, terms, tolerance=1e-4)
        tested = tested.take(self._patients, axis=1)[:, None]
        roots = self._likelihood.information_roots(fit.at, tested)
        across = information(fit.roots, roots)
        slopes = np.linalg.solve(fit.information, across)
        contrasts = tested - slopes.mT @ terms
        variances = (information(roots, roots) - across.mT @ slopes)[:, 0, 0]
        tests = self._tests(fit.at, contrasts, variances, np.zeros((len(held), 0)), 0)
        return tests, fit.coefficients[:, 0] / fit.errors[:, 0]

    def beyond(self, random: "RandomEffect") -> Callable[[Floats], ScoreTests]:
        """The same tests in a mixed model, whose random effect is the cohort-wide signal.

        One fit serves all programs, each of which then enters by a single Newton step.
        """
        free = np.zeros(len(self._covariates))
        shared = np.vstack([self._covariates, random.features.take(self._patients, axis=1)])
        penalties = np.append(free, np.full(len(random.features), random.precision))
        start = np.append(free, random.coefficients)
        fit = regress(self._likelihood, shared[None], penalties, start, tolerance=1e-3)
        return partial(self._entering, fit, shared, penalties)

    def _entering(
        self, fit: Regressions, shared: Floats, penalties: Floats, scores: Floats
    ) -> ScoreTests:
        x = scores.take(self._patients, axis=1)
        tested = np.vstack([x, x * self._inside])
        roots = self._likelihood.information_roots(fit.at, tested[None])
        own, across = (information(roots, other)[0] for other in (roots, fit.roots))
        slopes = np.linalg.solve(fit.information[0], across.T).T
        left = own - slopes @ across.T
        main, product = np.split(np.arange(len(tested)), 2)
        along = left[product, main] / np.maximum(left[main, main], 1e-300)
        variances = left[product, product] - along * left[product, main]
        slopes = slopes[product] - along[:, None] * slopes[main]
        contrasts = x * (self._inside - along[:, None]) - slopes @ shared
        prior = (slopes * np.sqrt(penalties))[:, len(self._covariates) :]
        pull = slopes @ (penalties * fit.coefficients[0])
        return self._tests(fit.at, contrasts[:, None], variances, prior, pull)

    def _tests(
        self,
        at: Evaluation,
        contrasts: Floats,
        variances: Floats,
        prior: Floats,
        pull: Floats | float,
    ) -> ScoreTests:
        """`prior` and `pull` are what a random effect adds to the scores' noise and value."""
        shares = np.zeros((len(contrasts), self._count))
        shares[:, self._patients] = self._likelihood.score_residuals(at, contrasts)[:, 0]
        scores = shares.sum(axis=1) + pull
        shares = np.hstack([shares, prior])
        sandwich = np.square(shares).sum(axis=1)
        # A program that is constant on one side has no slope there.
        testable: Bools = variances > 1e-6 * at.weights.sum(axis=(1, 2))
        errors = np.where(testable, np.sqrt(np.maximum(variances, sandwich)), np.inf)
        lengths = np.where(testable & (sandwich > 0), np.sqrt(sandwich), np.inf)
        return ScoreTests(scores / errors, (shares / lengths[:, None]).astype(np.float32))


@dataclass(frozen=True)
class RandomEffect:
    """One model of the whole cohort: ridge regression on features that span its main variation.

    Attributes:
        features: Features by patients.
        precision: That of the normal prior on each coefficient.
        coefficients: The posterior mode.
    """

    features: Floats
    precision: float
    coefficients: Floats


def fit_random_effect(
    outcome: Outcome, features: Floats, variances: Sequence[float] = ()
) -> RandomEffect:
    """The ridge regression whose precision has the largest Laplace marginal likelihood.

    `features` is features by patients, with variances that add up to 1. The prior's own variance
    is one of `variances`, or by default of a wide range.
    """
    likelihood, covariates = outcome.likelihood(), covariate_terms(outcome)
    terms = np.vstack([covariates, features])[None, :, likelihood.patients]
    penalised = np.arange(terms.shape[1]) >= len(covariates)
    start, best = np.zeros(terms.shape[1]), (-np.inf, 0.0, np.zeros(len(features)))
    for variance in variances or 2.0 ** np.arange(-7, 6) * outcome.family.loss_scale(
        outcome.values
    ):
        fit = regress(likelihood, terms, penalised / variance, start, tolerance=1e-3)
        start = fit.coefficients[0]
        volume = np.linalg.slogdet(fit.information[0])[1] + len(features) * np.log(variance)
        if (evidence := fit.objective[0] - volume / 2) > best[0]:
            best = evidence, 1 / variance, start[penalised]
        elif evidence < best[0] - 3:
            break
    return RandomEffect(features, *best[1:])
