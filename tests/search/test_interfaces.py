"""The library call and the commands, as a user meets them."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import cams
from cams_cli import main
from cams_core.errors import InputError
from cams_core.simulate import background, plant_subtype

QUICK = {"permutations": 99, "shuffles": 1, "max_subtypes": 40, "follow_up": False}
FLAGS = ["--permutations", "99", "--shuffles", "1", "--max-subtypes", "40", "--no-follow-up"]
COLUMNS = "subtype_id genes_in_cluster patients_in_subtype n01 n01_p n01_q ratio p_association"


@pytest.fixture(scope="module")
def cohort():
    random = np.random.default_rng(0)
    truth = plant_subtype(
        background(random, 800, 100), random, identifier_genes=50, outcome_genes=25, effect=1.8
    )
    expression = pd.DataFrame(truth.expression.astype(float).round(3))
    expression.index = pd.Index([f"g{index}" for index in range(800)], name="gene")
    expression.columns = [f"{index:04d}" for index in range(100)]
    clinical = pd.DataFrame(
        {"relapse": np.where(truth.outcome, "yes", "no"), "truth": truth.members, "same": "no"},
        index=pd.Index(expression.columns, name="sample"),
    )
    return expression, clinical


@pytest.fixture(scope="module")
def result(cohort):
    return cams.find_subtypes(cohort[0], cohort[1]["relapse"], **QUICK)


@pytest.fixture
def command(cohort, tmp_path, monkeypatch, capsys):
    """Runs `cams` among the cohort's files, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    cohort[0].to_csv("x.tsv.gz", sep="\t")
    cohort[1][::-1].to_csv("y.csv")

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["cams", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def figures(result):
    return result.subtypes.drop(columns="subtype_id")


def test_the_planted_subtype_comes_back_by_its_id(cohort, result):
    top = result.subtype(result.subtypes["subtype_id"][0])
    assert (result.verdict, top.verdict) == ("subtype_specific", "specific")
    assert top.patients == cohort[1].index[cohort[1]["truth"]].tolist()
    assert len(top.identifier_genes) == top.genes_in_cluster
    assert sum("n01" in gene.evidence for gene in top.outcome_genes) == top.n01


def test_arrays_and_shuffled_frames_give_the_same_result(cohort, result):
    expression, clinical = cohort
    bare = expression.to_numpy(), (clinical["relapse"] == "yes").to_numpy()
    shuffled = expression, clinical["relapse"].sample(frac=1, random_state=0)
    for inputs in (bare, shuffled):
        assert_frame_equal(figures(cams.find_subtypes(*inputs, **QUICK)), figures(result))


def test_no_threads_is_refused(cohort):
    with pytest.raises(InputError, match="'threads' cannot be 0"):
        cams.find_subtypes(cohort[0], cohort[1]["relapse"], threads=0)


def test_every_gene_table_shows_exactly_n01_genes(result):
    for row in result.subtypes.dropna(subset="n01").itertuples():
        assert (result.gene_table(row.subtype_id)["fdr"] < 0.1).sum() == row.n01
    assert result.subtypes["n01"].nunique() > 3


@pytest.mark.parametrize("method", ["corrected", "standard", "svd"])
def test_gene_tables_hold_the_t_test(cohort, result, method):
    expression, clinical = cohort
    table = result.gene_table(1, method).set_index("gene")
    inside = clinical.loc[result.patients(1), "relapse"]
    classes = (
        expression.loc[table.index, inside.index[inside == value]] for value in ("yes", "no")
    )
    test = stats.ttest_ind(*classes, axis=1)
    assert table["t"].to_numpy() == pytest.approx(test.statistic, abs=1e-3)
    assert table["p"].to_numpy() == pytest.approx(test.pvalue, rel=1e-2)
    assert table["fdr"].is_monotonic_increasing
    assert 15 <= (table["fdr"] < 0.1).sum() <= 40


def test_a_clinical_column_can_supply_the_groups(cohort):
    options = {"clinical": cohort[1], "proposers": []} | QUICK
    found = cams.find_subtypes(cohort[0], "relapse", groups="truth", **options)
    assert found.subtypes["verdict"].tolist()[0] == "specific"
    assert found.subtypes["origin"].str.lower().tolist() == ["truth=true", "truth=false"]
    with pytest.raises(InputError, match="part of the outcome"):
        cams.find_subtypes(cohort[0], "relapse", groups="relapse", **options)


def test_the_paper_preset_leaves_small_counts_out(cohort):
    options = {"preset": "paper", "shuffles": 1, "permutations": 99, "follow_up": False}
    table = cams.find_subtypes(cohort[0], cohort[1]["relapse"], **options).subtypes
    assert set(table["origin"]) == {"trees"}
    assert table["n01"].isna().any()
    assert table["n01_p"].isna().equals(table["n01"].isna())
    assert table["verdict"][0] == "specific"


def test_run_writes_what_the_library_finds_and_keeps_an_earlier_result(command, result, tmp_path):
    words = ["run", "x.tsv.gz", "--clinical", "y.csv", "--outcome", "relapse", "--out", "out"]
    status, said, _ = command(*words, *FLAGS, "--threads", "3")
    assert status == 0
    assert "The event is yes" in said
    assert "A subtype was found" in said
    assert_frame_equal(figures(cams.load_result("out")), figures(result))

    text = (tmp_path / "out/result.json").read_text()
    document = json.loads(text, parse_constant=pytest.fail)
    top = document["subtypes"][0]
    assert top["patients"] == result.patients(1)
    assert document["cohort"]["patients"] == 100
    assert document["parameters"]["seed"] == 0
    assert list(pd.read_table("out/subtypes.tsv"))[:8] == COLUMNS.split()
    status, said, _ = command("show", "out", top["subtype_id"])
    assert status == 0
    assert top["patients"][0] in said
    assert result.outcome_genes(1)["gene"][0] in said
    assert command("show", "out", "other-1")[0] == 2

    assert command(*words, *FLAGS, "--seed", "1")[0] == 0
    assert (tmp_path / "out/earlier/1/result.json").read_text() == text


def spoil(change, name):
    def apply(expression, clinical):
        change(expression if name == "x.tsv.gz" else clinical).to_csv(name, sep="\t")

    return apply


def with_a_word(expression):
    expression = expression.astype(object)
    expression.loc["g7", "0012"] = "high"
    return expression


@pytest.mark.parametrize(
    ("change", "flags", "named"),
    [
        (None, ["--outcome", "same"], ["'same'", "'no'"]),
        (None, ["--outcome", "relaps"], ["'relaps'", "'relapse'"]),
        (None, ["--permutations", "5"], ["'permutations'", "19"]),
        (None, ["--alpha", "0.0001"], ["499 permutations", "alpha"]),
        (None, ["--min-patients", "60"], ["Too few patients", "'min_patients'"]),
        (None, ["--cuts", "2,x"], ["'cuts", "'x'"]),
        (spoil(lambda x: x.iloc[:, :8], "x.tsv.gz"), [], ["Too few patients"]),
        (spoil(lambda y: y.add_prefix("Q", axis=0), "y.csv"), [], ["in common", "'0000'"]),
        (spoil(with_a_word, "x.tsv.gz"), [], ["'high'", "g7", "0012"]),
    ],
)
def test_bad_input_gives_one_message(command, cohort, tmp_path, change, flags, named):
    if change:
        change(*cohort)
    words = ["run", "x.tsv.gz", "--clinical", "y.csv", "--out", "out"]
    outcome = [] if "--outcome" in flags else ["--outcome", "relapse"]
    status, _, errors = command(*words, *outcome, *flags)
    assert status == 2
    assert errors.count("Error:") == 1
    assert all(part in errors for part in named), errors
    assert not (tmp_path / "out").exists()


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "cams", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "pandas", "polars", "numba", "pyarrow", "sklearn"}
