"""A treatment's effects against R's coxph, glm and lm, and the prognostic score."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from cams_core.outcome import Outcome
from cams_core.programs.interaction import RandomEffect
from cams_core.treatment.trial import Trial, prognostic_score, with_covariates
from tests.needs import ROOT

ORACLE = json.loads((ROOT / "tests/oracles/treatment/oracle.json").read_text())
DATA = {name: np.array(column, float) for name, column in ORACLE["data"].items()}
VALUES = {"survival": "event", "binary": "class", "continuous": "response"}


def trial_of(kind):
    strata = DATA["stratum"].astype(int)
    outcome = Outcome(kind, DATA[VALUES[kind]], DATA["time"], DATA["age"][:, None], strata)
    return Trial(outcome, DATA["arm"] == 1)


def pairs(effects):
    return np.column_stack([effects.estimates, effects.errors])


@pytest.mark.parametrize("kind", VALUES)
def test_effects_and_the_test_along_a_program_match_r(kind):
    trial, expected = trial_of(kind), ORACLE[kind]
    assert_allclose(pairs(trial.effect())[0], expected["overall"], rtol=1e-3)
    across, along = trial.across(DATA["inside"].astype(int)), trial.along(DATA["x"])
    assert_allclose(pairs(across.effects), expected["sides"], rtol=1e-3, atol=1e-4)
    assert_allclose(pairs(along.effects), expected["ends"], rtol=1e-3, atol=1e-4)
    assert along.gap_error == pytest.approx(expected["gap"][1], 1e-3)
    assert along.test.z[0] == pytest.approx(expected["z"], abs=0.01)


def test_a_side_with_one_arm_is_not_tested():
    trial = trial_of("survival")
    assert trial.across((trial.treated & (DATA["x"] > -1)).astype(int)) is None


def test_an_infinite_effect_still_has_a_p_value():
    trial = trial_of("survival")
    cured = Outcome("survival", DATA["event"] * ~trial.treated, DATA["time"], DATA["age"][:, None])
    assert np.isnan(Trial(cured, trial.treated).effect().estimates[0])
    assert Trial(cured, trial.treated).p_value() < 1e-6


def test_the_score_keeps_one_odds_ratio_for_all_from_looking_like_two():
    random, count = np.random.default_rng(0), 12_000
    inside, treated = random.random((2, count)) < 0.5
    features = random.standard_normal((3, count)) * inside
    chance = expit(3 * features[0] - 1.5 * treated + 0.75)
    trial = Trial(Outcome("binary", 1.0 * (random.random(count) < chance)), treated)
    model = RandomEffect(features, 0.1, np.zeros(3))
    score = prognostic_score(with_covariates(trial.outcome, treated), model, 0)
    assert trial.across(inside * 1).test.z[0] > 6
    adjusted = trial.adjusted(score).across(inside * 1)
    assert abs(adjusted.test.z[0]) < 3
    assert_allclose(adjusted.effects.estimates, -1.5, atol=0.25)


def test_a_patients_score_has_not_seen_their_outcome():
    random = np.random.default_rng(0)
    features, noise = random.standard_normal((60, 200)), random.standard_normal(200)
    model = RandomEffect(features, 1.0, np.zeros(60))
    score = prognostic_score(Outcome("continuous", noise), model, 0)
    # Fitted values would correlate by the root of 60 / 200, which is 0.55.
    assert abs(np.corrcoef(score, noise)[0, 1]) < 0.3
