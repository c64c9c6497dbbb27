"""glmnet, survival and stats give the same numbers."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cams_core.contingency import column_test, over_representation
from cams_core.fdr.standard import null_share, standard_fdr
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import concordance
from cams_core.prognosis.curves import at_risk, hazard_ratio, kaplan_meier, log_rank
from cams_core.prognosis.fitting import leave_one_out, left_out_scores
from cams_core.prognosis.lasso import TOLERANCE, Lasso, Path
from cams_core.survival import fit_cox
from tests.needs import ROOT

R = json.loads((ROOT / "tests/oracles/prognosis/oracle.json").read_bytes())
X = np.array(R["x"], np.float32)
TIME, EVENT, AGE, RISK = (np.array(R[name], float) for name in ("time", "event", "age", "risk"))
BATCH, POOR, EVERYONE = np.array(R["batch"]), RISK > 0, np.arange(X.shape[1])
KINDS = ["binary", "survival", "continuous"]


def outcome(kind, **adjusted):
    values = {"binary": R["class"], "survival": EVENT, "continuous": R["response"]}[kind]
    return Outcome(kind, np.array(values, float), TIME if kind == "survival" else None, **adjusted)


def coefficients(path):
    signature, dense = path.signature(0), np.zeros(len(X))
    dense[signature.genes] = signature.coefficients
    return dense


def whole_path(lasso):
    return Path(lasso, np.ones((1, len(EVERYONE)), bool))


@pytest.mark.parametrize("kind", KINDS)
def test_the_path_is_glmnets(kind):
    expected = R["lasso"][kind]
    path = whole_path(Lasso(X, outcome(kind), EVERYONE, tolerance=1e-14))
    assert path.entry == pytest.approx(expected["entry"], rel=1e-5)
    for penalty, wanted in zip(expected["penalties"], expected["coefficients"], strict=True):
        path.step(penalty)
        assert_allclose(coefficients(path), wanted, atol=1e-4)
        assert np.array_equal(coefficients(path) != 0, np.array(wanted) != 0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("tolerance", "error"), [(1e-14, 1e-4), (TOLERANCE, 0.02)])
def test_leave_one_out_is_glmnets(kind, tolerance, error):
    expected = R["lasso"][kind]
    lasso, penalty = Lasso(X, outcome(kind), EVERYONE, tolerance), expected["penalties"][2]
    path = whole_path(lasso)
    path.step(penalty)
    for start in (None, path.fits[0]):
        scores = left_out_scores(X, lasso, leave_one_out(lasso, penalty, start))
        assert_allclose(scores, np.array(expected["left_out"])[lasso.patients], atol=error)


@pytest.mark.parametrize("kind", KINDS)
def test_covariates_and_strata_have_no_penalty(kind):
    expected = R["lasso"][kind]
    adjusted = outcome(kind, covariates=AGE[:, None], strata=BATCH)
    path = whole_path(Lasso(X, adjusted, EVERYONE, tolerance=1e-14))
    path.step(expected["penalties"][1])
    assert_allclose(coefficients(path), expected["adjusted"], atol=1e-3)


def test_kaplan_meier_is_survfits():
    curve, expected = kaplan_meier(TIME[POOR], EVENT[POOR]), R["curve"]
    assert curve.time[0] == 0
    for name in ("time", "survival", "low", "high", "censored"):
        wanted = np.nan_to_num(np.array(expected[name], float))
        assert_allclose(getattr(curve, name), wanted, atol=1e-9)
    assert at_risk(TIME[POOR], curve.time).tolist() == expected["at_risk"]
    assert curve.median == expected["median"]


def test_log_rank_and_hazard_ratio_are_survivals():
    assert_allclose([log_rank(TIME, EVENT, POOR, s) for s in (None, BATCH)], R["log_rank"])
    assert_allclose(hazard_ratio(TIME, EVENT, POOR), R["hazard_ratio"][0], 1e-6)
    adjusted = hazard_ratio(TIME, EVENT, POOR, AGE[:, None], BATCH)
    assert_allclose(adjusted, R["hazard_ratio"][1], 1e-6)


def test_the_cox_model_is_coxphs():
    covariates, expected = np.column_stack([AGE, R["signal"]]), R["cox"]
    fit = fit_cox(TIME, EVENT, covariates, BATCH)
    assert_allclose(fit.coefficients, expected["coefficients"], 1e-6)
    assert_allclose(fit.covariance, expected["covariance"], 1e-6)
    assert_allclose(outcome("survival").scores(), expected["bare_residuals"], atol=1e-9)
    redundant = np.column_stack([covariates, 2 * AGE, BATCH, 0 * AGE])
    for terms in (covariates, redundant):
        residuals = outcome("survival", covariates=terms, strata=BATCH).scores()
        assert_allclose(residuals, expected["residuals"], atol=1e-6)


def test_concordance_is_survivals():
    outcomes = {kind: outcome(kind) for kind in KINDS}
    outcomes["stratified"] = outcome("survival", strata=BATCH)
    for name, chosen in outcomes.items():
        assert concordance(RISK, chosen).value == pytest.approx(R["concordance"][name])


def test_tests_of_clinical_columns_and_gene_sets_are_rs():
    for column, name in ((R["class"], "fisher"), (R["stage"], "chi_square"), (AGE, "rank_sum")):
        numbers, codes = np.unique(column, return_inverse=True)
        test = column_test(codes, len(numbers), numbers, POOR)
        assert (test.test, test.p) == (name, pytest.approx(R[name]))
    sets = [60 - shared + np.arange(size) for shared, size in ((0, 10), (3, 50), (30, 200))]
    assert_allclose(over_representation(sets, np.arange(5000) < 60).p, R["overlap"])
    p = np.array([0.01, 0.04, 0.03, 0.5, 0.03])
    assert_allclose(standard_fdr(p) / null_share(p), R["benjamini_hochberg"])
