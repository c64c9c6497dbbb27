"""Hypotheses as users state them, and the messages for designs that cannot answer them."""

import numpy as np
import pytest

import cams
from cams_core.errors import InputError
from cams_core.mixture.contrasts import parse_contrast
from cams_core.mixture.layout import lay_out
from tests.differential.experiments import frames, quick

SETTLED = {"burn_in": 100, "sweeps": 400, "draws": 200}


@pytest.mark.parametrize(
    ("levels", "text", "weights"),
    [
        (["a", "b", "c d"], "(b + c d)/2 - a", [-1, 0.5, 0.5]),
        (["il", "il-2", "il-2+tnf"], "il-2+tnf - il-2", [0, -1, 1]),
        (["0", "1", "2"], "2*1 - 0 - 2", [-1, 2, -1]),
        (["a", "b (high)", "x"], "-a + 0.5*b (high) + x*.5", [-1, 0.5, 0.5]),
        (["a", "b", "d"], "b + -2*a - -d", [-2, 1, 1]),
        (["`x`", "y", "{exit(1)}"], "{exit(1)} - `x`", [-1, 0, 1]),
    ],
)
def test_contrasts_take_levels_as_they_are_spelt(levels, text, weights):
    assert parse_contrast(text, lay_out(levels * 3)).tolist() == weights


def test_a_bare_treatment_is_its_mean_over_times_in_numerical_order():
    layout = lay_out(list("AAAABBBB"), ["10h", "2h"] * 4)
    assert layout.names == ["A@2h", "A@10h", "B@2h", "B@10h"]
    assert parse_contrast("B - A", layout).tolist() == [-0.5, -0.5, 0.5, 0.5]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"treatment": "drug"}, "no column 'drug'"),
        ({"treatment": None}, "'treatment' is required"),
        ({"treatment": "array", "time": None}, "too few replicates"),
        ({"block": "batch", "time": None}, "not have full rank.*'batch'"),
        ({"block": "batch", "contrast": "B@1 - A@1"}, "not have full rank.*'B@1 - A@1'"),
        ({"block": "day"}, "not have full rank.*'day'"),
        ({"term": "constant"}, "not have full rank.*'constant'"),
        ({"block": "time"}, "used twice"),
        ({"reference": "C"}, "no treatment 'C'.*A, B"),
        ({"between": ["A", "C"]}, "no treatment 'C'"),
        ({"differ_at": 4}, "no time '4'.*1, 2, 3"),
        ({"contrast": "B@4 - A@1"}, "no level 'B@4'"),
        ({"contrast": "B + A"}, "add up to 2"),
        ({"contrast": "B * A"}, "not a contrast"),
        ({"contrast": "B - A + 2*3"}, "not a contrast"),
        ({"contrast": "B - A + exit(1)"}, "no level 'exit'"),
        ({"contrast": "B - "}, "not a contrast"),
        ({"contrast": "(B - A)/0"}, "not a contrast"),
        ({"contrast": "B - A", "test": "groups"}, "leave out 'test'"),
        ({"alike_at": 1, "differ_at": 1}, "both alike and different"),
        ({"alike_at": [1, 2, 3]}, "No time is left"),
        ({"alike_at": 1, "time": None}, "about times"),
        ({"treatment": "constant"}, "nothing to compare.*'groups'"),
        ({"treatment": "array", "time": "day", "fdr": 2}, "'fdr' cannot be 2"),
    ],
)
def test_a_question_that_cannot_be_answered_gets_its_reason(parameters, message):
    values, design = frames()
    design = design.assign(array=design.index, batch=design.treatment, day=design.time, constant=1)
    with pytest.raises(InputError, match=message):
        quick(values, design, **parameters)


def test_copied_replicates_are_refused():
    values, design = frames()
    values[:] = np.repeat(values.to_numpy()[:, ::3], 3, axis=1)
    with pytest.raises(InputError, match="vary among replicates"):
        quick(values, design)


@pytest.fixture(scope="module")
def kinds():
    """Thirty genes each: B is higher at time 2, always, never with a common trend, and never."""
    _, design = frames()
    b, late = (design["treatment"] == "B").to_numpy(), (design["time"] == "2").to_numpy()
    means = np.repeat([b & late, b, late, b & ~b], 30, axis=0) * 2.0
    return means + np.random.default_rng(0).normal(0, 0.1, means.shape), design.to_dict("list")


@pytest.mark.parametrize("evidence", ["mixture", "gene"])
@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, {0, 1}),
        ({"test": "groups"}, {0, 1, 2}),
        ({"test": "interaction"}, {0}),
        ({"differ_at": 1}, {1}),
        ({"alike_at": 1, "differ_at": 2}, {0}),
        ({"alike_at": 1, "differ_at": 2, "model": "simtac"}, {0}),
        ({"contrast": "trend = A@2 - A@1"}, {2}),
    ],
)
def test_each_hypothesis_finds_its_own_genes(kinds, parameters, expected, evidence):
    genes = quick(*kinds, evidence=evidence, **SETTLED, **parameters).genes
    wanted = (genes["gene"].astype(int) // 30).isin(expected)
    assert wanted[: wanted.sum()].all()
    assert genes["called"][wanted].all()
    assert (genes["probability"][wanted] > 0.9).all()
    assert genes["probability"][~wanted].mean() < 0.1
    assert genes["squared_effect"][wanted].min() > genes["squared_effect"][~wanted].max()


@pytest.mark.parametrize("noise", ["independent", "shared"])
@pytest.mark.parametrize("model", ["bemma", "simtac"])
def test_scores_and_effects_are_in_the_units_of_the_data(kinds, model, noise):
    values, design = kinds
    result = quick(values * 1e-3, design, model=model, noise=noise, evidence="mixture", **SETTLED)
    assert result.gene("35").squared_effect == pytest.approx(3 * 0.002**2, rel=0.1)
    effects = result.effects("5").set_index("name")
    assert effects.loc["B@2 - A@2", "estimate"] == pytest.approx(0.002, rel=0.1)
    assert effects.loc["B@3", "estimate"] == pytest.approx(0, abs=2e-4)


def test_a_numeric_design_matrix_needs_no_treatment():
    rng = np.random.default_rng(0)
    design = {"dose": rng.uniform(0, 1000, 12), "litter": list("xyz") * 4}
    values = rng.normal(0, 0.1, (60, 12)) + np.tile(rng.normal(size=(60, 3)), 4)
    values[:20] += design["dose"] / 500
    result = quick(
        values, design, treatment=None, time=None, term="dose", block="litter", model="simtac"
    )
    assert set(result.genes["gene"][:20].astype(int)) == set(range(20))
    np.testing.assert_allclose(result.genes["effect"][:20], 1 / 500, rtol=0.15)


def test_samples_without_a_treatment_are_left_out_and_named():
    values, design = frames()
    design.loc["s4", "treatment"] = None
    result = quick(values, design)
    assert "'s4'" in result.summary.notes[0]
    assert result.genes.equals(quick(values.drop(columns="s4"), design.drop("s4")).genes)


def test_z_score_power():
    powers = [cams.z_score_power(0.5, 10, 100, rate) for rate in (0, 0.1, 0.2, 0.4)]
    assert powers == pytest.approx([0.475, 0.287, 0.202, 0.126], abs=6e-4)
    assert cams.z_score_power(0.5) == pytest.approx(0.126, abs=6e-4)
    assert cams.z_score_power(0, 10, 100, 0.2, size=0.01) == pytest.approx(0.01)
    with pytest.raises(InputError):
        cams.z_score_power(0.5, 101)
