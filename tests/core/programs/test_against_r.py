"""Effects and score tests against R's coxph, glm and lm, with ties, strata and a covariate."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cams_core.outcome import Outcome
from cams_core.programs.interaction import RandomEffect, SplitModel, effects
from tests.needs import ROOT

ORACLE = json.loads((ROOT / "tests/oracles/programs/oracle.json").read_text())
DATA = {name: np.array(column) for name, column in ORACLE["data"].items()}
VALUES = {"survival": "event", "binary": "class", "continuous": "response"}


def outcome_of(kind):
    values, time = DATA[VALUES[kind]].astype(float), DATA["time"].astype(float)
    return Outcome(kind, values, time, DATA["age"][:, None].astype(float), DATA["stratum"])


@pytest.mark.parametrize("kind", VALUES)
def test_the_effect_on_each_side(kind):
    for side, expected in enumerate(ORACLE["sides"][kind]):
        patients = DATA["inside"] == side
        found = effects(outcome_of(kind).take(patients), DATA["x"][None, patients])
        assert_allclose([found.estimates[0], found.errors[0]], expected, rtol=1e-4)


@pytest.mark.parametrize("kind", VALUES)
def test_the_score_test_takes_the_larger_variance(kind):
    tests, _ = SplitModel(outcome_of(kind), DATA["inside"]).differs(DATA["x"][None])
    assert_allclose(tests.z[0], min(ORACLE["scores"][kind], key=abs), rtol=2e-3)


@pytest.mark.parametrize("kind", VALUES)
def test_a_random_effect_without_a_prior_is_a_fixed_one(kind):
    """With the program itself among the features, the mixed model is the null model."""
    x, model = DATA["x"][None], SplitModel(outcome_of(kind), DATA["inside"])
    beyond = model.beyond(RandomEffect(x, 1e-3, np.zeros(1)))(x)
    assert_allclose(beyond.z[0], min(ORACLE["scores"][kind], key=abs), rtol=0.02)


def test_patients_of_an_unknown_side_are_left_out():
    sides, known = DATA["inside"].copy(), np.arange(len(DATA["x"])) % 7 > 0
    sides[~known] = -1
    outcome, x = outcome_of("survival"), DATA["x"][None]
    marked, _ = SplitModel(outcome, sides).differs(x)
    without, _ = SplitModel(outcome.take(known), sides[known]).differs(x[:, known])
    assert_allclose(marked.z, without.z)
    assert not marked.shares[:, ~known].any()


@pytest.mark.parametrize("kind", ["survival", "binary"])
def test_an_infinite_effect_is_not_given(kind):
    outcome = outcome_of(kind)
    perfect = outcome.values if kind == "binary" else -outcome.time + 0.5 * outcome.values
    found = effects(outcome, np.array([perfect, 0 * perfect, DATA["x"]]))
    assert np.isfinite(found.estimates).tolist() == [False, False, True]
