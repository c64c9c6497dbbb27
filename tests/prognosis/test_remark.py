"""The whole cohort's model, its added value and its tables, from a search to a validation."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cams
from cams.model.remark.risks import absolute_risk
from cams_core.errors import InputError
from cams_core.prognosis.added import held_out_score
from cams_core.prognosis.nested import outer_folds
from tests.core.prognosis.test_blend import planted
from tests.prognosis.test_commands import command

BARE = {"proposers": "none", "groups": ["site"], "programs": False, "permutations": 99}
SIGNATURES = {"program": [f"G{n}" for n in range(60)], "noise": ["G300", "G301", "absent"]}


def cohort(signal):
    """Age has no effect, and `echo` repeats half of the truth. Three ages are missing."""
    values, outcome, truth = planted(signal)
    random, samples = np.random.default_rng(1), [f"P{n}" for n in range(len(truth))]
    clinical = pd.DataFrame(
        {
            "dead": outcome.values,
            "years": outcome.time,
            "age": np.where(np.arange(len(truth)) < 3, np.nan, random.normal(60, 9, len(truth))),
            "echo": truth + 2 * random.normal(size=len(truth)),
            "stage": random.choice(["I", "<b>II"], len(truth)),
            "site": random.choice(["north", "south"], len(truth)),
        },
        samples,
    )
    return pd.DataFrame(values + 8, [f"G{n}" for n in range(len(values))], samples), clinical


def searched(expression, clinical, **more):
    return cams.find_subtypes(
        expression.iloc[:, :250], "dead", clinical=clinical[:250], time="years", **BARE, **more
    )


@pytest.fixture(scope="module")
def broad():
    expression, clinical = cohort("broad")
    search = searched(expression, clinical, covariates=["age", "echo", "stage"])
    labels = {"time_label": "Years since surgery", "event_label": "death"}
    prognosis = cams.build_prognosis(search, signatures=SIGNATURES, risk_time=0.5, **labels)
    return SimpleNamespace(
        search=search, prognosis=prognosis, new=expression.iloc[:, 250:500], clinical=clinical
    )


def test_genes_and_a_true_signature_add_to_the_covariates_and_noise_does_not(broad):
    summary = broad.prognosis.summary
    added, (program, noise) = summary.added_value, summary.signatures
    assert summary.verdict == "prognostic"
    assert 0 < added.lower < added.gain < added.upper
    assert added.gain == pytest.approx(added.combined - added.clinical)
    assert added.likelihood_ratio is None
    assert program.added_value.clinical == added.clinical
    assert program.added_value.lower > 0
    assert noise.added_value.lower < 0 < noise.added_value.upper
    assert "on 2 of 3" in " ".join(summary.remark.notes)
    assert summary.accuracy == summary.prognosis.held_out


def test_the_tables_count_the_patients_and_the_risks_beat_no_model(broad):
    tables, risk = broad.prognosis.tables, broad.prognosis.summary.remark.absolute_risk
    analysed = broad.clinical[3:250]
    assert tables["flow"]["patients"].tolist() == [250, 247, 247, analysed["dead"].sum()]
    rows = tables["characteristics"].set_index(["variable", "level"])["all"]
    assert rows["stage", "I"].startswith(f"{(analysed['stage'] == 'I').sum()} (")
    assert rows["age", "median (quartiles)"].startswith(f"{analysed['age'].median():.3g} (")
    assert tables["absolute_risks"]["sample"].tolist() == analysed.index.tolist()
    assert risk.brier < risk.brier_null


def test_pages_use_the_users_words_as_text(broad):
    figures, page = broad.prognosis.figures(), broad.prognosis.page()
    assert "accuracy" not in figures
    for name in ("kaplan_meier", "auc_over_time"):
        assert "Years since surgery" in json.dumps(figures[name].spec)
    assert "Observed risk of death by 0.5" in json.dumps(figures["calibration"].spec)
    assert "&lt;b&gt;II" in page
    assert "<b>II" not in page


def test_a_validation_gives_the_gain_of_the_fixed_model(broad):
    found = cams.validate(
        broad.prognosis.model, broad.new, clinical=broad.clinical, signatures=SIGNATURES
    )
    assert found.verdict == "replicated"
    assert found.added_value.lower > 0
    assert found.added_value.p < 1e-6
    assert found.added_value.sentence in found.sentence
    assert [one.added_value.lower > 0 for one in found.signatures] == [True, False]
    assert "Added value" in found.page()


@pytest.mark.slow
def test_the_command_reports_on_the_model_in_a_searchs_folder(broad, tmp_path):
    broad.search.save(tmp_path / "search")
    assert broad.search.follow_up.cohort_genes[0].gene in broad.search.page(app=True)
    assert cams.load_model(tmp_path / "search/models/cohort.json") == broad.prognosis.model
    (tmp_path / "own.gmt").write_text("\t".join(["program", "", *SIGNATURES["program"]]))
    flags = "--subtype", "cohort", "--signatures", tmp_path / "own.gmt", "--risk-time", 0.5
    result = command("prognosis", tmp_path / "search", *flags, out=tmp_path / "out")
    expected = broad.prognosis.summary.model_dump(mode="json")
    assert result["added_value"] == expected["added_value"]
    assert result["signatures"] == expected["signatures"][:1]
    assert pd.read_csv(tmp_path / "out/absolute_risks.tsv", sep="\t")["time"][0] == 0.5


def test_a_time_beyond_the_follow_up_is_refused(broad):
    with pytest.raises(InputError, match=r"risk_time .* can be from"):
        cams.build_prognosis(broad.search, risk_time=60)


def test_an_exported_model_keeps_both_sides_of_a_subtype():
    expression, clinical = cohort("subtype")
    search = searched(expression, clinical, follow_up=False)
    model = cams.SubtypeModel.model_validate_json(search.model("cohort").model_dump_json())
    assert model.risk.side
    assert "P17" not in model.model_dump_json()
    risks = cams.predict(model, expression.iloc[:, :250], scaling="discovery")["risk"]
    own = search.group_model("cohort").fitted.scores(search.cohort.prepared.values, np.arange(250))
    assert np.log(risks.to_numpy()) == pytest.approx(own, abs=1e-3)


def test_a_blend_is_validated_on_a_platform_with_a_third_of_its_genes(broad):
    model, (expression, clinical) = broad.search.model("cohort"), cohort("broad")
    new = 1 + expression.iloc[:, 250:] + np.arange(len(expression))[:, None] % 7
    weights = pd.Series({gene.gene: abs(gene.weight) for gene in model.signature})
    share = weights.sample(frac=1, random_state=0).cumsum() / weights.sum()
    third, fifth = (new.loc[share.index[share < most]] for most in (1 / 3, 1 / 5))
    assert cams.validate(model, third, clinical=clinical).verdict == "replicated"
    with pytest.raises(InputError, match="where 25% is needed"):
        cams.validate(model, fifth, clinical=clinical)


def test_a_subtype_that_the_folds_did_not_choose_shows_no_accuracy(study):
    table = study.result.subtypes
    last = int(table["rank"][table["whitened_score"] > 0].max())
    prognosis = cams.build_prognosis(study.result, last)
    assert prognosis.summary.accuracy is None
    assert "accuracy" not in prognosis.figures()
    assert "no accuracy to report" in prognosis.sentence
    assert "an AUC of" not in prognosis.page()


@pytest.mark.parametrize("kind", ["survival", "binary"])
def test_the_true_risk_is_calibrated_and_twice_it_is_not(kind):
    _, outcome, truth = planted("broad", kind)
    folds, samples = outer_folds(outcome, 0), np.arange(len(truth)).astype(str)
    right, extreme = (
        absolute_risk(held_out_score(score, outcome, folds, True), outcome, samples, None)
        for score in (truth, 2 * truth)
    )
    assert right.predicted == pytest.approx(right.observed, abs=0.03)
    assert (right.slope, extreme.slope) == pytest.approx((1, 0.5), rel=0.25)
    assert right.brier < extreme.brier
