"""Who benefits from a treatment, through the library, the folder and the command."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cams
from cams.search.treatment.arms import plain_control
from cams_cli import app
from cams_core.simulate import background, plant_program

QUICK = {"permutations": 19, "n01_permutations": 2, "follow_up": False, "threads": 1}
PATIENTS = 320


def trial(half, benefit=-2):
    """The drug helps the ER-positive survive, and raises `response` along a signature."""
    random, own = np.random.default_rng(0), slice(half * PATIENTS, (half + 1) * PATIENTS)
    truth, _ = plant_program(background(random, 200, 2 * PATIENTS), random, inside=1)
    values, members = truth.expression[:, own], truth.members[own]
    random = np.random.default_rng(half)
    drug = random.permutation(PATIENTS) % 2 == 1
    program = values[truth.outcome_genes].mean(axis=0)
    program = (program - program.mean()) / program.std()
    time = random.exponential(np.exp(-benefit * drug * members - program / 2))
    samples, genes = [f"P{half}_{i}" for i in range(PATIENTS)], [f"G{i}" for i in range(200)]
    clinical = pd.DataFrame(
        {
            "dead": 1 * (time < 2),
            "years": np.minimum(time, 2),
            "response": drug * program + random.standard_normal(PATIENTS),
            "arm": np.where(drug, "drug", "placebo"),
            "er": np.where(members, "Positive", "Negative"),
            "age": random.normal(60, 9, PATIENTS).round(),
            "site": random.choice(["north", "south"], PATIENTS),
        },
        samples,
    )
    lists = {"planted": [genes[i] for i in truth.outcome_genes]}
    return pd.DataFrame(values, genes, samples), clinical, lists


EXPRESSION, CLINICAL, LISTS = trial(0)


def search(clinical=CLINICAL, outcome="dead", **settings):
    given = {"time": "years"} if outcome == "dead" else {}
    given |= QUICK | {"treatment": "arm", "proposers": "none", "programs": False, "groups": "er"}
    return cams.find_subtypes(EXPRESSION, outcome, clinical=clinical, **given | settings)


@pytest.fixture(scope="module")
def blind():
    return search(proposers=["splits"], programs=True, groups=[], covariates="age", strata="site")


def test_a_blind_search_finds_who_benefits(blind):
    found, first = blind.treatment, blind.treatment_effects.iloc[0]
    assert found.verdict == "depends_on_subtype"
    assert (blind.members(first.subtype_id) == (CLINICAL["er"] == "Positive")).mean() > 0.95
    assert found.lead.subtype.subtype_id == first.subtype_id
    corrected = found.lead.corrected_inside
    assert corrected.upper < 1
    assert first.effect_inside <= corrected.value < found.effect.value
    assert first.effect_outside_lower < 1 < first.effect_outside_upper
    for words in ("mostly er = Positive", "'drug' against 'placebo'", "later death", "corrected"):
        assert words in found.sentence
    assert {row.column for row in found.balance} >= {"age", "er", "prognostic score"}
    assert not found.warnings


def test_a_treatment_that_follows_the_studies_is_refused():
    with pytest.raises(cams.InputError, match=r"determined by the studies or strata \('site'\)"):
        search(CLINICAL.assign(arm=BY_SITE), study="site")


def test_the_prognostic_tests_adjust_for_the_treatment(blind):
    assert blind.summary.outcome.covariates == ["age", "arm=placebo"]
    assert blind.cohort.outcome.covariates[:, 1].tolist() == (CLINICAL["arm"] != "drug").tolist()


def test_the_folder_and_its_report(blind, tmp_path):
    blind.save(tmp_path)
    written = json.loads((tmp_path / "result.json").read_text())
    table = pd.read_csv(tmp_path / "treatment.tsv", sep="\t")
    assert written["treatment"]["verdict"] == "depends_on_subtype"
    assert set(table["subtype_id"]) <= {one["subtype_id"] for one in written["subtypes"]}
    assert table["p_differs"].is_monotonic_increasing
    report = (tmp_path / "report.html").read_text()
    for words in ("only if the treatment was randomised", "balance between the arms"):
        assert words in report
    for name in ("treatment", "treatment_arms", "treatment_inside", "treatment_outside"):
        assert f'data-name="{name}"' in report
    pd.testing.assert_frame_equal(
        cams.load_result(tmp_path).treatment_effects, blind.treatment_effects
    )
    shown = CliRunner().invoke(app, ["show", str(tmp_path), table["subtype_id"][0]])
    assert "corrected for the choice" in " ".join(shown.output.split())


def test_a_lone_hypothesis_needs_no_correction_and_the_control_sets_the_direction():
    one, other = search().treatment, search(control="drug").treatment
    assert one.lead.group == "er=Positive" and one.lead.prior
    assert one.lead.corrected_inside == one.lead.naive_inside
    assert other.lead.naive_inside.value == pytest.approx(1 / one.lead.naive_inside.value, 1e-3)
    assert other.lead.p_differs == one.lead.p_differs


def test_a_program_can_change_the_benefit_without_a_split():
    result = search(
        outcome="response",
        signatures=LISTS,
        treatment=CLINICAL["arm"] == "drug",
        clinical=CLINICAL.drop(columns="arm"),
    )
    row = result.treatment_programs.iloc[0]
    assert (result.treatment.verdict, row.program) == ("depends_on_program", "planted")
    assert row.change_lower < 1 < row.change_upper
    assert 'data-name="treatment_arms"' in result.page()


def test_further_arms_are_left_out_and_uneven_arms_are_pointed_out():
    clinical = CLINICAL.assign(weight=CLINICAL["age"] + 15 * (CLINICAL["arm"] == "drug"))
    clinical.loc[clinical.index[:30], "arm"] = "other"
    clinical.loc[clinical.index[30:35], "arm"] = None
    result = search(clinical, treated="drug", outcome_type="binary")
    found = result.treatment
    assert found.patients_control + found.patients_treated == PATIENTS - 35
    assert result.summary.cohort.patients == PATIENTS - 5
    assert "The arms differ in 'weight'" in found.warnings[0]


BY_SITE = np.where(CLINICAL["site"] == "north", "drug", "placebo")


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({}, {"treatment": "arms"}, "Did you mean 'arm'"),
        ({}, {"control": "dummy"}, "treatment 'arm' has no value 'dummy'"),
        ({}, {"control": "drug", "treated": "drug"}, "are both 'drug'"),
        ({}, {"treatment": None, "control": "drug"}, "no column of arms"),
        ({}, {"treatment": "site"}, "not plain which value of 'site' is the control"),
        ({}, {"treatment": "dead"}, "part of the outcome"),
        ({}, {"treatment": "response"}, "must name each patient's arm"),
        ({"arm": CLINICAL["dead"]}, {}, "restates the outcome"),
        ({"arm": CLINICAL["arm"].where(CLINICAL["arm"] == "drug")}, {}, "only one value"),
        ({"arm": np.resize(["placebo", "low", "high"], PATIENTS)}, {}, "option treated"),
        ({"arm": np.where(np.arange(PATIENTS) < 6, "drug", "placebo")}, {}, "needs 10 patients"),
        ({}, {"strata": "arm"}, "determined by the studies or strata"),
        ({"arm": BY_SITE}, {"strata": "site"}, "determined by the studies or strata"),
        ({"arm": [*BY_SITE[1:2], *BY_SITE[1:]]}, {"strata": "site"}, "determined by"),
        ({"arm": BY_SITE}, {"covariates": ["age", "site"]}, "follows from 'age', 'site'"),
    ],
)
def test_bad_input_is_refused_before_any_work(columns, settings, message):
    def progress(*_):
        raise AssertionError("The work began.")

    with pytest.raises(cams.InputError, match=message):
        search(CLINICAL.assign(**columns), progress=progress, **settings)


@pytest.mark.parametrize(
    ("column", "levels", "control"),
    [
        ("arm", ["Placebo", "tamoxifen"], "Placebo"),
        ("therapy", ["chemo", "hormone", "None"], "None"),
        ("chemo", ["no", "yes"], "no"),
        ("treated", ["0", "1"], "0"),
        ("placebo", ["0", "1"], None),
        ("is_control", ["False", "True"], None),
        ("no chemo", ["no", "yes"], None),
        ("surgery_only", ["0", "1"], None),
        ("arm", ["1", "2"], None),
        ("arm", ["A", "B"], None),
        ("arm", ["N", "T"], None),
        ("arm", ["-0.5", "0.5"], None),
        ("arm", ["none", "placebo"], None),
    ],
)
def test_the_control_is_inferred_only_where_it_is_plain(column, levels, control):
    assert plain_control(column, levels) == control
