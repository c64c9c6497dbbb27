"""The prognostic models as a scikit-learn estimator."""

from typing import Any, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from cams_core.arrays import Floats
from cams_core.outcome import Outcome
from cams_core.outcome_names import Method
from cams_core.prepare import MAX_VALUE
from cams_core.prognosis.accuracy import concordance
from cams_core.prognosis.fitting import fit_model
from cams_core.prognosis.folds import FOLDS


class PrognosticModel(BaseEstimator):
    """Predicts an outcome from expression on a log scale, with patients in rows.

    `y` is scikit-survival's structured array of a boolean event and a time; or 0 and 1, or
    booleans, for a binary outcome; or any other numbers for a continuous one.

    Args:
        method: "blend" joins broad programs, leading genes and any dependence on a subtype.
            "lasso" is the paper's L1 model.
        random_state: Seeds the inner folds.

    Attributes:
        outcome_type_: "survival", "binary" or "continuous".
        coef_: Shape (genes,), per unit of expression. The lasso is linear, with `intercept_`. A
            blend's are the slopes at the genes' `means_`, outside any subtype that changes them.
        model_: The whole model. Its `side` is None unless they do.
    """

    def __init__(self, method: Method = "blend", random_state: Any = 0) -> None:
        self.method = method
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if self.method not in get_args(Method):
            raise ValueError(f"method must be 'blend' or 'lasso', not {self.method!r}.")
        values = validate_data(self, X, dtype=float, ensure_min_samples=FOLDS).T
        outcome = _outcome(y, values)
        if outcome.family.has_events and min(outcome.values.sum(), _others(outcome)) < 2:
            raise ValueError("y has one class only, or fewer than 2 events or patients without.")
        if np.abs(values).max() > MAX_VALUE:
            raise ValueError(f"X holds values beyond {MAX_VALUE:g}, so it is not on a log scale.")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.means_ = values.mean(axis=1)
        centred = np.ascontiguousarray(values - self.means_[:, None], np.float32)
        self.model_ = fit_model(self.method, centred, outcome, np.arange(centred.shape[1]), seed)
        own, self.outcome_type_ = self.model_.signature, outcome.kind
        self.coef_ = np.zeros(len(values))
        self.coef_[own.genes] = own.coefficients
        at_means = own.scores(np.zeros((len(values), 1)), np.arange(1))[0]
        self.intercept_ = at_means - self.coef_ @ self.means_
        return self

    def predict(self, X: Any) -> Floats:
        """The log relative hazard, the log odds or the response; shape (patients,)."""
        check_is_fitted(self)
        values = (validate_data(self, X, dtype=float, reset=False) - self.means_).T
        return self.model_.scores(values, np.arange(values.shape[1]))

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance, which is the AUC for a binary outcome; NaN without any pair."""
        scores = self.predict(X)
        found = concordance(scores, _outcome(y, scores[None]))
        return found.value if found else np.nan

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _others(outcome: Outcome) -> int:
    """The patients with whom those with the event can be compared."""
    return len(outcome.values) - (1 if outcome.family.timed else int(outcome.values.sum()))


def _outcome(y: Any, values: Floats) -> Outcome:
    if y is None:
        raise ValueError("PrognosticModel requires y to be passed, but the target y is None.")
    y = np.asarray(y)
    check_consistent_length(values.T, y)
    if y.dtype.names is None:
        numbers = _numbers(column_or_1d(y, warn=True))
        return Outcome("binary" if np.isin(numbers, (0, 1)).all() else "continuous", numbers)
    if len(y.dtype.names) != 2 or y.dtype[0].kind != "b":
        raise ValueError("A survival y has two fields: first a boolean event, then the time.")
    event, time = (_numbers(y[name]) for name in y.dtype.names)
    if (time < 0).any():
        raise ValueError("y holds a negative time.")
    return Outcome("survival", event, time)


def _numbers(column: Any) -> Floats:
    return check_array(column, dtype=float, ensure_2d=False, input_name="y")
