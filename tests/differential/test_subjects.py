"""Samples of one subject are not independent replicates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cams_core.errors import InputError
from tests.differential.experiments import quick


def experiment(genes=100, paired=False, times=1, lanes=1, missing=0.0, seed=0):
    """Four subjects an arm. Their share of a gene's variance is anything from 0 to 95%."""
    random = np.random.default_rng(seed)
    levels = ["A", "B"], range(4), range(times), range(1, lanes + 1)
    design = pd.MultiIndex.from_product(levels, names=["treatment", "number", "time", "lane"])
    design = design.to_frame(index=False)
    subjects = design["number"] + (0 if paired else 4 * (design["treatment"] == "B"))
    design["subject"] = "S" + subjects.astype(str)
    share = random.uniform(0, 0.95, (genes, 1))
    own = np.repeat(random.normal(size=(genes, 8 * times)), lanes, axis=1)
    values = share**0.5 * random.normal(size=(genes, 8))[:, subjects] + (1 - share) ** 0.5 * own
    values += random.normal(0, 0.1, values.shape)
    values[random.random(values.shape) < missing] = np.nan
    design.index = [f"{t}{n}T{time}_L00{lane}" for t, n, time, lane in design.iloc[:, :4].values]
    return pd.DataFrame(values, columns=design.index), design


def p_values(values, design, **parameters):
    genes = quick(values, design, **{"time": None} | parameters).genes
    return genes.set_index(genes["gene"].astype(int))["p"].sort_index()


@pytest.mark.parametrize(
    ("columns", "parameters"),
    [
        ({"subject": "subject"}, {}),
        ({"subject": "Mouse ID"}, {}),
        ({"number": "number"}, {"block": "cage"}),
        ({"subject": "subject"}, {"block": "subject"}),
        ({"subject": "subject"}, {"block": "lane"}),
        ({"subject": "pig"}, {"subject": "pig"}),
        ({"subject": "pig"}, {"covariates": "pig"}),
        ({"number": "bio_rep"}, {}),
        (None, {}),
    ],
)
def test_lanes_count_once(columns, parameters):
    values, design = experiment(lanes=3, missing=0.02)
    means = values.T.groupby(design["subject"]).mean().T
    expected = p_values(means, {"treatment": list("AAAABBBB")})
    design["cage"] = design["subject"].str.replace("S", "C")
    design = design[["treatment", "lane", "cage", *(columns or ())]].rename(columns=columns or {})
    if columns:  # Otherwise only the samples' names tell.
        values.columns = design.index = [f"x{number}" for number in range(24)]
    assert_allclose(p_values(values, design, **parameters), expected, rtol=1e-4)


def test_the_user_can_say_that_samples_are_independent():
    values, design = experiment(lanes=3)
    design["subject"] = design["treatment"] + "1"
    with pytest.raises(InputError, match=r"too few replicates.*By 'subject'.*--subject\) to none"):
        p_values(values, design)
    assert np.mean(p_values(values, design, subject="none") < 0.05) > 0.2


@pytest.mark.parametrize("lanes", [1, 2])
def test_pairs_get_the_paired_test(lanes):
    data = experiment(paired=True, lanes=lanes)
    assert_allclose(p_values(*data), p_values(*data, block="subject"), rtol=1e-4)
    with pytest.raises(InputError, match="Make them a block"):
        p_values(*data, evidence="mixture")


def test_each_stratum_of_a_time_course_gets_its_own_test():
    data = experiment(times=4)
    between = p_values(*data, time="time", contrast="B - A")
    assert_allclose(between, p_values(*data), rtol=1e-4)
    within = p_values(*data, time="time", test="interaction")
    assert_allclose(within, p_values(*data, time="time", block="subject"), rtol=1e-4)


@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize("parameters", [{}, {"differ_at": 1}, {"test": "groups"}])
def test_repeated_measures_hold_their_level_and_coverage(parameters, missing):
    values, design = experiment(1000, times=4, missing=missing)
    design["subject"] = design["number"]  # Numbered anew in each arm.
    result = quick(values, design, noise="independent", **parameters)
    assert result.summary.evidence == "gene"
    assert 0.02 < np.mean(result.genes["p"] < 0.05) < 0.07  # 0.05 and three standard errors.
    assert result.verdict == "none"
    effects = result.all_effects().query("role == 'tested'").dropna()
    assert 0.93 < np.mean((effects["lower"] <= 0) & (effects["upper"] >= 0)) < 0.985


def test_a_time_course_finds_constant_and_changing_differences():
    values, design = experiment(300, times=4)
    treated = design["treatment"] == "B"
    values.iloc[:20] += 5 * treated
    values.iloc[20:40] += 5 * (treated & (design["time"] == 2))
    called = quick(values, design).genes.query("called")["gene"].astype(int)
    assert (called < 40).sum() >= 38 and (called >= 40).sum() <= 5
