"""Effects by study against R's coxph, glm and lm, and their pooling against metafor."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cams_core.meta import pool
from cams_core.outcome import Outcome
from cams_core.programs.across_studies import differences, study_effects
from tests.needs import ROOT

ORACLE = json.loads((ROOT / "tests/oracles/studies/oracle.json").read_text())
DATA = {name: np.array(column) for name, column in ORACLE["data"].items()}
VALUES = {"survival": "event", "binary": "class", "continuous": "response"}


@pytest.mark.parametrize("kind", VALUES)
def test_effects_by_study_and_pooled(kind):
    values, time, age = (DATA[name].astype(float) for name in (VALUES[kind], "time", "age"))
    outcome, expected = Outcome(kind, values, time, age[:, None], DATA["study"]), ORACLE["expected"]
    found = study_effects(outcome, DATA["x"][None], DATA["inside"], DATA["study"])
    assert_allclose(found.estimates[0], expected[kind]["estimates"], atol=1e-4)
    assert_allclose(found.errors[0], expected[kind]["errors"], rtol=1e-3)
    gaps, errors = (row[0] for row in vars(differences(found)).values())
    for name, value in expected[kind]["pooled"].items():
        assert_allclose(getattr(pool(gaps, errors), name), value, rtol=2e-3, err_msg=name)
    without = [pool(np.where(np.arange(4) == out, np.nan, gaps), errors) for out in range(4)]
    assert_allclose([one.estimate for one in without], expected[kind]["without"], atol=1e-3)
