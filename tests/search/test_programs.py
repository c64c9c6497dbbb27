"""Programs and prior hypotheses, through the library, the folder and the command."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import cams
from cams.reading.frames import dataset_from_frames
from cams.reading.outcome import OutcomeReading
from cams.search.clinical import closest_value
from cams.search.programs.sentences import event_name
from cams.wording import empirical_p
from cams_cli import app
from cams_core.simulate import background, plant_program
from cams_core.survival import fit_cox
from tests.needs import shared_data
from tests.public import dataset

QUICK = {"permutations": 99, "n01_permutations": 2, "follow_up": False, "threads": 1}


@pytest.fixture(scope="module")
def cohort():
    random = np.random.default_rng(0)
    truth, time = plant_program(background(random, 320, 300), random, inside=3)
    samples, genes = [f"P{i}" for i in range(300)], np.array([f"G{i}" for i in range(320)])
    clinical = pd.DataFrame(
        {
            "status": np.where(truth.outcome, "dead", "alive"),
            "months": time,
            "er": np.where(truth.members, "Positive", "Negative"),
            "site": random.choice(list("abc"), 300),
        },
        samples,
    )
    clinical.loc[samples[:9], "er"] = None
    lists = {"planted": [*genes[truth.outcome_genes], "ABSENT"], "other": list(genes[:8])}
    return pd.DataFrame(truth.expression, genes, samples), clinical, lists, truth


def search(cohort, **settings):
    given = {"time": "months", "clinical": cohort[1]} | QUICK | settings
    return cams.find_subtypes(cohort[0], given.pop("outcome", "status"), **given)


@pytest.fixture(scope="module")
def blind(cohort):
    return search(cohort, proposers=["splits"], gene_sets=cohort[2])


@pytest.fixture(scope="module")
def told(cohort):
    return search(cohort, proposers="none", groups=["er", "site"], signatures=cohort[2])


def test_a_blind_search_says_who_which_genes_and_how_much(blind, cohort):
    first, truth = blind.summary.findings[0], cohort[3]
    assert blind.verdict in ("subtype_specific", "subtype_dependent")
    assert (blind.members(first.subtype_id) == truth.members).mean() > 0.95
    genes = blind.programs.query("program == @first.program")["gene"]
    assert genes.isin(cohort[2]["planted"]).mean() > 0.8
    assert first.effect_inside_lower > 2 and first.effect_outside_lower < 1
    for words in ("mostly er = Positive", "high in G", "like planted", "earlier death", "at most"):
        assert words in first.sentence
    assert {one.closest for one in blind.summary.main_subtypes[:2]} == {
        *("mostly er = Positive", "mostly er = Negative")
    }


def test_effects_follow_from_the_published_weights(told, cohort):
    """Patients without a value are on neither side."""
    values, clinical = cohort[0].T.astype(float), cohort[1]
    weights = told.programs.query("program == 'planted'").set_index("gene")["weight"]
    score = ((values - values.mean()) / values.std())[weights.index] @ weights
    score /= score.std()
    assert_allclose(told.program_scores()["planted"], score, atol=1e-5)
    row = told.interactions.iloc[0]
    assert (row["group"], row["program"]) == ("er=Positive", "planted")
    for side, level in {"inside": "Positive", "outside": "Negative"}.items():
        own = clinical[clinical["er"] == level]
        events = (own["status"] == "dead").to_numpy(float)
        fit = fit_cox(own["months"].to_numpy(), events, score[own.index].to_numpy()[:, None])
        assert_allclose(row[f"effect_{side}"], np.exp(fit.coefficients[0]), 1e-4)


def test_every_hypothesis_is_reported_by_name(told):
    reported = {(one.group.replace("!", ""), one.program) for one in told.summary.hypotheses}
    assert {(f"site={level}", name) for level in "abc" for name in ("planted", "other")} <= reported
    assert "not shown to differ" in told.summary.hypotheses[-1].sentence
    assert told.interactions["prior"].is_monotonic_decreasing
    assert set(told.subtypes["origin"]) >= {"er=Positive", "site!=a"}
    assert told.patients("ER = positive") == told.patients(told.interactions["subtype_id"][0])
    assert any("'planted' on 20 of 21" in note for note in told.summary.notes)


def test_hypotheses_do_not_pay_for_the_blind_search(told, cohort):
    both = search(cohort, proposers=["splits"], groups=["er", "site"], signatures=cohort[2])
    for name in ("p_differs", "effect_inside"):
        assert_allclose(*(r.interactions.query("prior")[name] for r in (told, both)))


def test_gene_tables_give_ratios(told, cohort):
    gene = told.gene_table("er=Positive").iloc[0]
    values, own = cohort[0].loc[gene["gene"]], cohort[1].query("er == 'Positive'")
    x = (values / values.std())[own.index].to_numpy(float)[:, None]
    fit = fit_cox(own["months"].to_numpy(), (own["status"] == "dead").to_numpy(float), x)
    assert_allclose(gene["ratio"], np.exp(fit.coefficients[0]), 1e-4)
    assert gene["ratio_lower"] < gene["ratio"] < gene["ratio_upper"]
    assert gene["ratio_outside_lower"] < gene["ratio_outside"] < gene["ratio"]


def test_the_folder_opens_and_draws(told, tmp_path):
    told.save(tmp_path)
    again, document = cams.load_result(tmp_path), json.loads((tmp_path / "result.json").read_text())
    pd.testing.assert_frame_equal(again.interactions, told.interactions)
    table = pd.read_csv(tmp_path / "interactions.tsv", sep="\t")
    assert set(table["subtype_id"]) <= {one["subtype_id"] for one in document["subtypes"]}
    report = (tmp_path / "report.html").read_text("utf-8")
    opening = report.partition('aria-label="Verdict"')[2].partition("</section>")[0]
    assert "your hypothesis, planted in er=Positive" in opening
    figures = again.figures() | again.figures("er=Positive")
    for name in ("interactions", "interaction_map", "program_inside", "survival"):
        assert ElementTree.fromstring(figures[name].svg()).findall(".//{*}text")
    shown = CliRunner().invoke(app, ["show", str(tmp_path), "er=Positive"])
    assert "the signature 'planted'" in " ".join(shown.output.split())


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_other_outcomes_with_covariates_and_strata(kind, cohort):
    values, clinical, lists, truth = cohort
    random = np.random.default_rng(1)
    level, age = values.iloc[truth.outcome_genes].mean(), random.normal(60, 9, 300)
    response = 2 * (level - level.mean()) / level.std() * truth.members + age / 9
    response += random.standard_normal(300)
    outcome = response if kind == "continuous" else (response > response.median()).astype(int)
    given = {
        "clinical": clinical.assign(marker=outcome, age=age),
        "outcome": "marker",
        "time": None,
    }
    given |= {"covariates": "age", "strata": "site", "groups": "er", "signatures": lists}
    result = search(cohort, **given, proposers=[], programs=False)
    assert [(one.group, one.program) for one in result.summary.findings] == [
        ("er=Positive", "planted")
    ]
    assert {"binary": "odds ratio", "continuous": "slope"}[kind] in result.sentence
    assert len(result.figures("er=Positive")["program_levels"].table) == 6


def test_a_negative_result_says_what_could_have_been_shown(cohort):
    clinical = cohort[1].assign(status=np.resize(["dead", "alive"], 300), months=np.arange(300.0))
    result = search(cohort, clinical=clinical, proposers=["splits"])
    assert result.verdict == "none"
    assert f"hazard ratio of {result.summary.detectable_difference:.3g}" in result.sentence
    assert result.summary.main_subtypes[0].outcome is not None


def test_signatures_that_cannot_be_tested_are_refused(cohort):
    with pytest.raises(cams.InputError, match="No gene of the signatures was measured"):
        search(cohort, signatures={"mouse": ["Xist"]})
    with pytest.raises(cams.InputError, match="Supply groups"):
        search(cohort, signatures=cohort[2], proposers=["trees"])


@pytest.mark.parametrize(
    ("column", "event", "words"),
    [
        ("event_death", "1", "death"),
        ("status", "1:DECEASED", "death"),
        ("relapse", "TRUE", "relapse"),
        ("relapse_free", "yes", "events (relapse_free = yes)"),
        ("death", "0", "events (death = 0)"),
        ("state", "no relapse", "events (state = no relapse)"),
    ],
)
def test_an_event_is_named_only_where_that_is_plain(column, event, words):
    reading = OutcomeReading(column=column, event=event, kind="survival", patients=9, missing=0)
    assert event_name(reading) == words


def test_a_lineage_spread_over_several_values_is_named_by_them():
    stage = np.resize(["B1", "B2", "B3", "B4", "T1", "T2"], 120)
    data = dataset_from_frames(np.random.default_rng(0).normal(size=(20, 120)), {"stage": stage})
    words = closest_value(data, np.char.startswith(stage, "T"), ())
    assert words in ("mostly stage = T1 or T2", "mostly stage = T2 or T1")
    assert closest_value(data, np.arange(120) < 60, ()) is None


def test_a_p_value_at_the_floor_is_a_bound():
    assert [empirical_p(k / 500, 499) for k in (1, 2)] == ["p at most 0.002", "p = 0.004"]
    assert empirical_p(1 / 300, 299) == "p at most 0.00334"


@pytest.mark.slow
def test_proliferation_predicts_in_er_positive_breast_cancer():
    """The effects are those of R's coxph."""
    given = {"groups": "er", "signatures": shared_data("cohorts/breast_signatures.gmt")}
    result = cams.find_subtypes(
        dataset("breast_metabric489"), "event", time="time", proposers=[], **given, **QUICK
    )
    row = result.interactions.iloc[0]
    assert (row["group"], row["program"]) == ("er=Positive", "proliferation")
    expected = [1.523, 1.373, 1.689, 1.006, 0.868, 1.165]
    assert_allclose(row.filter(like="effect").astype(float), expected, atol=6e-4)
    assert row["p_differs"] <= 0.01 and row["verdict"] != "none"
