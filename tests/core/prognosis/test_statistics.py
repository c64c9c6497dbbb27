"""Properties of the solver, the intervals and the curves, against slow and plain definitions."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from cams_core.cohort import Cohort
from cams_core.families import stability
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import concordance, concordance_gain
from cams_core.prognosis.curves import hazard_ratio, kaplan_meier, log_rank
from cams_core.prognosis.fitting import tune
from cams_core.prognosis.lasso import Lasso, Path
from cams_core.prognosis.nested import NestedCrossValidation
from cams_core.simulate import background, random_outcome


def any_outcome(kind, random, count, **adjusted):
    values = random.normal(size=count) if kind == "continuous" else random_outcome(random, count)
    time = random.integers(0, 20, count).astype(float) if kind == "survival" else None
    return Outcome(kind, values, time, **adjusted)


@pytest.mark.parametrize("seed", range(5))
def test_no_gene_that_screening_skipped_belongs_in_the_model(seed):
    random = np.random.default_rng(seed)
    values, y = background(random, 3000, 30), random_outcome(random, 30)
    values[0], values[1], values[2] = 5, values[3], np.arange(30) == 0
    training = np.arange(30) > 0
    path = Path(Lasso(values, Outcome("binary", y), np.arange(30), 1e-13), training[None])
    penalty = 0.05 * path.entry
    path.step(penalty)

    signature, patients = path.signature(0), np.flatnonzero(training)
    residual = y[patients] - expit(signature.scores(values, patients))
    x = values[:, patients].astype(float)
    pulls = x @ residual / 29 / np.where(x.std(axis=1) > 0, x.std(axis=1), np.inf)
    assert np.abs(pulls).max() < penalty * 1.002
    assert_allclose(pulls[signature.genes], penalty * np.sign(signature.coefficients), 2e-3)
    assert not {0, 2} & set(signature.genes)


@pytest.mark.parametrize("kind", ["binary", "survival", "continuous"])
def test_a_covariate_that_is_the_outcome_leaves_the_model_finite(kind):
    random = np.random.default_rng(0)
    outcome = any_outcome(kind, random, 30)
    copy = outcome.time if kind == "survival" else outcome.values
    outcome = Outcome(kind, outcome.values, outcome.time, copy[:, None])
    values = background(random, 200, 30)
    scores = tune(Lasso(values, outcome, np.arange(30)), 0).signature.scores(values, np.arange(30))
    assert np.isfinite(scores).all()


@pytest.mark.parametrize("kind", ["binary", "survival", "continuous"])
def test_a_fold_never_sees_its_own_outcomes(kind):
    random = np.random.default_rng(1)
    values, age = background(random, 200, 60), random.normal(size=(60, 1))
    outcome = any_outcome(kind, random, 60, covariates=age, strata=np.arange(60) % 2)
    first = NestedCrossValidation(Cohort(values, outcome), 0)
    held_out, other = first.folds == 2, any_outcome(kind, random, 60)
    time = None if other.time is None else np.where(held_out, other.time, outcome.time)
    mixed = np.where(held_out, other.values, outcome.values)
    second = NestedCrossValidation(
        Cohort(values, Outcome(kind, mixed, time, age, outcome.strata)), 0
    )
    second.folds = first.folds
    assert not np.array_equal(mixed, outcome.values)
    assert_allclose(first.labelings().scores[2], second.labelings().scores[2], 0)
    members = np.arange(60) < 45
    risk = first.predict(2, members)
    assert np.array_equal(np.isfinite(risk), held_out & members)
    assert_allclose(risk, second.predict(2, members), 0)


def test_genes_get_no_credit_for_a_batch_or_a_covariate():
    random = np.random.default_rng(2)
    figures = {"bare": [], "strata": [], "covariates": []}
    for _ in range(8):
        batch = np.arange(120) % 2
        values = background(random, 100, 120) + random.normal(size=(100, 1)) * batch
        y = (random.random(120) < 0.2 + 0.6 * batch).astype(float)
        terms = {"bare": {}, "strata": {"strata": batch}}
        terms["covariates"] = {"covariates": batch[:, None] * 1.0}
        for name, adjusted in terms.items():
            folds = NestedCrossValidation(Cohort(values, Outcome("binary", y, **adjusted)), 0)
            risk = np.fmax.reduce([folds.predict(fold, None) for fold in range(5)])
            figures[name].append(folds.figures(risk, risk).everyone.value)
    assert np.mean(figures.pop("bare")) > 0.7
    assert all(abs(np.mean(each) - 0.5) < 0.08 for each in figures.values())


@pytest.mark.parametrize("kind", ["binary", "survival", "continuous"])
def test_the_null_variance_is_that_of_all_orders(kind):
    outcome = any_outcome(kind, np.random.default_rng(3), 6)
    blocks = np.array([0, 0, 0, 0, 1, 1])
    figures = [
        concordance(np.array(risk), outcome, blocks) for risk in itertools.permutations(range(6))
    ]
    assert np.var([each.value for each in figures]) == pytest.approx(figures[0].null_variance)


@pytest.mark.parametrize(("shift", "auc"), [(0, 0.5), (1, 0.76025), (2, 0.92135)])
def test_the_interval_covers_the_true_auc(shift, auc):
    random, y = np.random.default_rng(4), (np.arange(50) < 20) * 1.0
    figures = (concordance(random.normal(shift * y), Outcome("binary", y)) for _ in range(1000))
    low, high = np.array([each.interval() for each in figures]).T
    assert 0.93 < np.mean((low <= auc) & (auc <= high)) < 0.99


@pytest.mark.parametrize("seed", range(20))
def test_concordance_counts_every_comparable_pair_once(seed):
    random = np.random.default_rng(seed)
    time, risk, other = random.integers(1, 3 + 2 * seed, (3, 70)).astype(float)
    event, strata, blocks = random.integers(2, size=(3, 70))
    outcome = Outcome("survival", event.astype(float), time, strata=strata)
    worse = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    worse &= (event[:, None] == 1) & (strata[:, None] == strata) & (blocks[:, None] == blocks)
    right, rival = (worse * (1 + np.sign(one[:, None] - one)) / 2 for one in (risk, other))
    gain = (right - rival).sum() / worse.sum()
    shares = right - rival - gain * worse
    error = np.linalg.norm(shares.sum(axis=0) + shares.sum(axis=1)) / worse.sum()

    found = concordance(risk, outcome, blocks)
    assert (found.pairs, found.value) == (worse.sum(), pytest.approx(right.sum() / worse.sum()))
    assert concordance_gain(risk, other, outcome, blocks) == pytest.approx((gain, error))


def test_the_concordance_of_two_classes_is_the_auc():
    random = np.random.default_rng(5)
    y = random_outcome(random, 700)
    risk = random.normal(y).round()
    assert concordance(risk, Outcome("binary", y)).value == pytest.approx(roc_auc_score(y, risk))


def test_groups_that_cannot_be_compared_get_no_figure():
    time, group = np.arange(12.0), np.arange(12) % 2 == 0
    assert hazard_ratio(time, group * 1.0, group) is None
    assert hazard_ratio(time, np.ones(12), time < 6) is None
    assert hazard_ratio(time, np.ones(12), np.ones(12, bool)) is None
    assert log_rank(time, np.ones(12), np.ones(12, bool)) is None
    assert log_rank(time, np.zeros(12), group) is None
    assert kaplan_meier(time, np.zeros(12)).median is None
    assert kaplan_meier(time, np.ones(12)).median == 5.5


def test_martingale_residuals_survive_a_covariate_that_orders_the_events():
    time, event = np.arange(40.0), np.ones(40)
    residuals = Outcome("survival", event, time, time[:, None], np.arange(40) % 2).scores()
    assert np.abs(residuals).max() < 0.1
    assert residuals.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("size", [20, 80])
def test_only_a_real_group_is_stable(size):
    values, members = np.random.default_rng(6).normal(size=(30, 100)), np.arange(100) < size
    assert stability(values + 2 * members, members, 0) > 0.98
    assert stability(values, members, 0) < 0.5
