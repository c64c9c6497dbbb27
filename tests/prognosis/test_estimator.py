import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from cams import PrognosticModel
from tests.core.prognosis.test_blend import planted


@pytest.mark.parametrize("method", ["blend", "lasso"])
def test_scikit_learns_checks(method):
    check_estimator(PrognosticModel(method), on_skip=None)


def test_a_pipeline_is_cross_validated_on_a_survival_array():
    values, outcome, _ = planted("broad")
    y = np.rec.fromarrays([outcome.values > 0, outcome.time], names="dead,days")[:150]
    x = values.T[:150].copy()
    x[3, 5] = np.nan
    pipeline = make_pipeline(SimpleImputer(), PrognosticModel())
    search = GridSearchCV(pipeline, {"prognosticmodel__method": ["blend", "lasso"]}, cv=3).fit(x, y)
    assert search.cv_results_["mean_test_score"].min() > 0.62
    assert search.best_estimator_[-1].outcome_type_ == "survival"


def test_coefficients_give_the_predictions_and_the_score_is_the_auc():
    values, outcome, _ = planted("broad", "binary")
    x, y = 8 + values.T.astype(float), outcome.values > 0
    model = PrognosticModel("lasso").fit(x[:200], y[:200])
    assert model.predict(x) == pytest.approx(x @ model.coef_ + model.intercept_)
    model = PrognosticModel().fit(x[:200], y[:200])
    near = model.means_ + (x - model.means_) / 100
    assert model.predict(near) == pytest.approx(near @ model.coef_ + model.intercept_, abs=1e-4)
    assert model.score(x, y) == pytest.approx(roc_auc_score(y, model.predict(x)))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.rec.fromarrays([np.arange(20.0), np.ones(20, bool)]), "first a boolean event"),
        (np.rec.fromarrays([np.ones(20, bool), -np.arange(20.0)]), "negative time"),
        (np.zeros(20), "one class"),
    ],
)
def test_an_unusable_outcome_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        PrognosticModel().fit(np.eye(20), y)
