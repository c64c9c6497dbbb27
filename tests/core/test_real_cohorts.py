"""Known answers in the leukaemia cohort."""

import numpy as np
import pytest

from cams_core.overlap import jaccard
from cams_core.simulate import plant_subtype
from tests.core.judged import judge
from tests.public import dataset

SHALLOW = {"proposers": ["trees"], "shuffles": 1, "cuts": range(2, 11), "max_subtypes": None}


@pytest.fixture(scope="module")
def leukemia():
    return dataset("leukemia_all")


@pytest.mark.slow
def test_sex_is_cohort_wide_and_the_t_cell_patients_are_a_candidate(leukemia):
    sex = np.array([{"F": 1, "M": 0}.get(value, np.nan) for value in leukemia.clinical["sex"]])
    variable = np.argsort(-leukemia.values.std(axis=1))[:2000]
    found = judge(leukemia.values[variable], sex, permutations=99, max_subtypes=100)
    t_cell = np.array([value.startswith("T") for value in leukemia.clinical["BT"]])
    assert found.judgement.verdict == "cohort_wide"
    assert found.state["specificity"]
    assert t_cell.sum() == 33
    assert jaccard(found.members, t_cell).max() == 1


@pytest.mark.slow
def test_a_planted_subtype_is_specific_and_its_complement_is_not(leukemia):
    truth = plant_subtype(leukemia.values, np.random.default_rng(0))
    found = judge(truth.expression, truth.outcome, permutations=99, **SHALLOW)
    assert found.on_top(truth.members)
    assert found.specific(truth.members)
    assert not found.specific(~truth.members)
