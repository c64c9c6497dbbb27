"""All that differs between binary, survival and continuous outcomes, one object for each.

Arrays have shape (patients,), and covariates (patients, terms).
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import scipy

from cams_core.arrays import Bools, Floats, Ints
from cams_core.likelihoods import CoxLikelihood, Likelihood, LogisticLikelihood, NormalLikelihood
from cams_core.outcome_names import Measure, OutcomeKind, Regression, RiskScale
from cams_core.survival import fit_cox

LOGISTIC, COX, LINEAR = range(3)
"""The losses that the lasso's kernels know."""

MIN_CLASS = 5
"""A test needs this many patients of each class, or this many events."""


class OutcomeFamily(ABC):
    """How one type of outcome is scored, fitted, judged and spoken of.

    Attributes:
        has_events: Whether the values are 1 for an event and 0 for none.
        timed: Whether the follow-up time is part of the outcome, and not for curves alone.
        has_roc: Whether the values are two classes, so that a risk has a ROC curve.
        needs: What `enough` asks for by default, in words.
        scores_name: What `scores` gives, in words; None for the values themselves.
        slope_name: What a gene's slope is taken on, with a place for the `column`; None where
            it is a difference between two classes.
        effect_name: What `effect` gives, in words, with `effect_article` before it.
        directions: What a negative and a positive coefficient mean, with a place for the `event`.
    """

    name: OutcomeKind
    regression: Regression
    loss: int
    likelihood: type[Likelihood]
    risk_scale: RiskScale
    measure: Measure = "concordance"
    has_events = True
    timed = False
    has_roc = False
    needs: str
    scores_name: str | None = None
    slope_name: str | None = None
    effect_name: str
    effect_article = "a"
    directions: tuple[str, str]

    @abstractmethod
    def scores(
        self, values: Floats, time: Floats | None, covariates: Floats | None, strata: Ints | None
    ) -> Floats:
        """What genes are correlated with."""

    @abstractmethod
    def enough(self, events: Any, patients: Any, least: int = MIN_CLASS) -> Any:
        """Whether these counts, or arrays of counts, allow a test."""

    @abstractmethod
    def risk(self, linear_predictor: Floats) -> Floats:
        """The inverse of the link function."""

    @abstractmethod
    def poor_from(self, values: Floats) -> float:
        """The risk at which the poor group starts, for a model of these patients."""

    def intercept(self, values: Floats, offsets: Floats) -> float:
        """What makes the risks of these linear predictors right on average."""
        return float((values - offsets).mean())

    def effect(self, coefficients: Any) -> Any:
        """A regression's coefficients as they are reported."""
        return np.exp(coefficients)

    def events(self, values: Floats) -> Floats:
        """1 for each patient who counts towards `enough`'s events, else 0."""
        return values.astype(float)

    def event_count(self, values: Floats) -> int | None:
        return int(values.sum()) if self.has_events else None

    def classes(self, scores: Floats, events: Floats) -> Floats | Ints:
        """A few groups of patients with a like outcome."""
        return events

    def order(self, values: Floats, time: Floats | None) -> tuple[Floats, Bools]:
        """For concordance: a key that is lower for a worse outcome, and whether it is exact."""
        return -values, np.ones(len(values), bool)

    def loss_scale(self, values: Floats) -> float:
        """The unit in which the loss is measured."""
        return 1.0


class Binary(OutcomeFamily):
    name, regression, loss, risk_scale = "binary", "logistic", LOGISTIC, "probability"
    measure, has_roc = "auc", True
    likelihood = LogisticLikelihood
    effect_name, effect_article = "odds ratio", "an"
    directions = "lower odds of {event}", "higher odds of {event}"
    needs = f"{MIN_CLASS} patients of each class"

    def scores(self, values: Floats, *_: Any) -> Floats:
        return values.astype(float)

    def enough(self, events: Any, patients: Any, least: int = MIN_CLASS) -> Any:
        return (events >= least) & (patients - events >= least)

    def risk(self, linear_predictor: Floats) -> Floats:
        return scipy.special.expit(linear_predictor)

    def poor_from(self, values: Floats) -> float:
        return 0.5

    def intercept(self, values: Floats, offsets: Floats) -> float:
        share, reach = values.mean().clip(1e-6, 1 - 1e-6), np.abs(offsets).max() + 20
        return scipy.optimize.brentq(lambda a: self.risk(a + offsets).mean() - share, -reach, reach)


class Survival(OutcomeFamily):
    name, regression, loss, risk_scale = "survival", "cox", COX, "relative_hazard"
    timed = True
    likelihood = CoxLikelihood
    effect_name, directions = "hazard ratio", ("later {event}", "earlier {event}")
    needs = f"{2 * MIN_CLASS} patients and {MIN_CLASS} events"
    scores_name, slope_name = "martingale residuals", "excess risk"

    def scores(self, values: Floats, time: Any, *nuisance: Any) -> Floats:
        return values - fit_cox(time, values, *nuisance).expected

    def enough(self, events: Any, patients: Any, least: int = MIN_CLASS) -> Any:
        return (events >= least) & (patients >= 2 * least)

    def risk(self, linear_predictor: Floats) -> Floats:
        return np.exp(linear_predictor.clip(-50, 50))

    def poor_from(self, values: Floats) -> float:
        return 1.0

    def intercept(self, values: Floats, offsets: Floats) -> float:
        return 0.0  # The baseline hazard takes its place.

    def order(self, values: Floats, time: Any) -> tuple[Floats, Bools]:
        return time, values > 0


class Continuous(OutcomeFamily):
    name, regression, loss, risk_scale = "continuous", "linear", LINEAR, "response"
    has_events = False
    likelihood = NormalLikelihood
    effect_name, directions = "slope", ("lower {event}", "higher {event}")
    needs = f"{2 * MIN_CLASS} patients"
    scores_name, slope_name = "rank-normal scores", "{column} (normal score)"

    def scores(self, values: Floats, *_: Any) -> Floats:
        return scipy.special.ndtri((scipy.stats.rankdata(values) - 0.5) / len(values))

    def enough(self, events: Any, patients: Any, least: int = MIN_CLASS) -> Any:
        return patients >= 2 * least

    def risk(self, linear_predictor: Floats) -> Floats:
        return linear_predictor

    def poor_from(self, values: Floats) -> float:
        return float(values.mean())

    def effect(self, coefficients: Any) -> Any:
        return coefficients

    def events(self, values: Floats) -> Floats:
        return np.ones(len(values))

    def classes(self, scores: Floats, events: Floats) -> Ints:
        return np.digitize(scores, np.quantile(scores, [1 / 3, 2 / 3]))

    def loss_scale(self, values: Floats) -> float:
        return float(values.var())


OUTCOME_FAMILIES = {family.name: family for family in (Binary(), Survival(), Continuous())}
BY_RISK_SCALE = {family.risk_scale: family for family in OUTCOME_FAMILIES.values()}
