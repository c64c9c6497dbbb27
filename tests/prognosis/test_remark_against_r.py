"""survival and riskRegression give the same numbers."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cams.model.remark.regressions import covariate_variables, marker_variable, regression
from cams.reading.frames import dataset_from_frames
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from cams_core.prognosis import absolute
from cams_core.prognosis.accuracy import concordance_gain
from cams_core.prognosis.added import apparent
from tests.needs import ROOT

R = json.loads((ROOT / "tests/oracles/remark/oracle.json").read_bytes())
TABLE = pd.DataFrame(R["data"]).rename(index="p{}".format)
TIME, EVENT, SCORE = TABLE[["time", "event", "score"]].to_numpy(float).T
BOTH, RISK, WHEN = np.array(R["both"]), np.array(R["risk"]), R["when"]


@pytest.fixture(scope="module")
def coded():
    """The outcome within sites, and the variables."""
    genes = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (200, 150)), columns=TABLE.index)
    dataset = dataset_from_frames(genes.rename(index="g{}".format), TABLE)
    choice = OutcomeChoice(
        outcome="event", time="time", covariates=["age", "stage"], strata=["site"]
    )
    outcome, reading = read_outcome(dataset, choice)
    own = covariate_variables(dataset, reading.covariates, outcome)
    return outcome, marker_variable("score", SCORE) + own


def test_cox_tables_and_proportional_hazards(coded):
    outcome, variables = coded
    assert variables[2].comparisons == ["II against I", "III against I"]
    models = [*([one] for one in variables), variables]
    for model, expected in zip(models, [*R["univariable"], R["multivariable"]], strict=True):
        rows, overall = regression(model, outcome, "multivariable")
        assert_allclose([(r.estimate, r.lower, r.upper) for r in rows], expected["ratios"], 1e-5)
        assert_allclose([row.p for row in rows], expected["p"], 1e-4)
        drifts = {row.variable: row.p_proportional for row in rows}
        assert_allclose([*drifts.values(), overall], expected["zph"], 1e-4)


def test_added_value(coded):
    outcome = replace(coded[0], strata=None)
    assert_allclose(apparent(SCORE, outcome), [*R["concordance"], R["likelihood_ratio"]], 1e-6)
    found = concordance_gain(BOTH, np.array(R["clinical"]), outcome)
    assert_allclose(found, [np.diff(R["concordance"])[0], R["gain_error"]], 1e-6)


def test_follow_up_and_absolute_risks(coded):
    assert absolute.median_follow_up(TIME, EVENT) == R["follow_up"]
    assert_allclose(absolute.risk_by(WHEN, BOTH, coded[0], BOTH), RISK, 1e-6)
    assert_allclose(absolute.observed_risk(TIME, EVENT, WHEN), R["observed"], 1e-6)


def test_time_dependent_auc_and_brier_score():
    weights = absolute.censoring_weights(TIME, EVENT, WHEN)
    auc, error = absolute.weighted_auc(RISK, *weights)
    assert auc == pytest.approx(R["auc"], 1e-6)
    # R's error also allows for the weights being estimated.
    assert error == pytest.approx(R["auc_error"], 0.02)
    briers = [absolute.brier_score(risk, *weights) for risk in (R["observed"][0], RISK)]
    assert_allclose(briers, R["brier"], 1e-6)
