"""The numbers of each figure, against the planted data and SciPy."""

import io
import re
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats
from typer.testing import CliRunner

import cams
from cams.report.text import p_value
from cams_cli import app
from cams_core.errors import InputError
from tests.report import results
from tests.report.cohorts import FORMULA, IMAGE, SCRIPT, cohort, experiment


@pytest.fixture(scope="module")
def subtype():
    result = results.specific()
    assert result.members(1).tolist() == [True] * 36 + [False] * 44
    return cams.figures(result, 1)


def texts(figure):
    tree = ElementTree.fromstring(figure.svg())
    return [node.text for node in tree.iter("{http://www.w3.org/2000/svg}text")]


def t_tests(genes, patients):
    expression, clinical = cohort()
    values = expression.T.fillna(expression.mean(axis=1)).T.loc[genes].to_numpy()[:, patients]
    relapsed = (clinical["relapse"] == "yes").to_numpy()[patients]
    return stats.ttest_ind(values[:, relapsed], values[:, ~relapsed], axis=1)


def test_a_subtype_and_a_search_have_all_their_figures(subtype):
    assert set(subtype) == {
        *("heatmap", "p_values", "z_scores", "fdr", "outcome_genes", "score"),
        *("kaplan_meier", "roc", "clinical", "enrichment", "gene_sets"),
        *("interactions", "program_inside", "program_outside", "survival"),
    }
    assert set(cams.figures(results.specific())) == {
        *("p_values", "z_scores", "fdr", "outcome_genes", "search_null", "accuracy"),
        *("n01_p_values", "n01_fdr", "ratios", "patient_map", "interaction_map"),
    }


def test_the_heatmap_shows_its_table(subtype):
    table, expression = subtype["heatmap"].table, cohort()[0]
    assert table["inside_subtype"].tolist() == [True] * 36 + [False] * 44
    genes = table.loc[:, "inside_subtype":].columns[1:]
    assert set(genes) <= set(expression.index[:30])
    expected = stats.zscore(expression.loc[genes, table["sample"]], axis=1, nan_policy="omit")
    np.testing.assert_allclose(table[genes].T, expected, atol=1e-3)
    assert table["relapse"].tolist() == cohort()[1]["relapse"][table["sample"]].tolist()

    # The last picture is the patients outside: red where the table is high, blue where it is low.
    encoded = re.findall(r"base64,([^\"]+)", subtype["heatmap"].svg())[-1]
    image = Image.open(io.BytesIO(b64decode(encoded)))
    cells = np.array(image.resize((44, len(genes)), Image.Resampling.NEAREST), int)
    z = table[genes][36:].to_numpy().T
    clear = np.abs(z) > 0.1
    assert ((cells[..., 0] > cells[..., 2]) == (z > 0))[clear].all()


def test_the_p_value_histogram_counts_t_tests(subtype):
    p = t_tests(cohort()[0].index, slice(36)).pvalue
    assert subtype["p_values"].table["genes"].tolist() == np.histogram(p, 20, (0, 1))[0].tolist()


@pytest.mark.parametrize(("side", "patients"), [("Inside", slice(36)), ("Outside", slice(36, 80))])
def test_outcome_genes_have_the_t_tests_intervals(subtype, side, patients):
    rows = subtype["outcome_genes"].table.query("patients == @side")
    interval = t_tests(rows["gene"], patients).confidence_interval()
    np.testing.assert_allclose(rows[["lower", "upper"]].T, interval, atol=1e-4)


def test_the_fdr_curve_crosses_the_level_at_n01(subtype):
    n01 = results.specific().subtype(1).n01
    assert (subtype["fdr"].table["fdr"] < 0.1).sum() == n01 > 0


def test_the_null_leaves_out_the_observed_outcome(subtype):
    scores = subtype["score"].table.groupby("score")
    assert scores["runs"].sum().tolist() == [99, 99, 99, 99]
    for _, bins in scores:
        assert bins["observed"].iloc[0] > bins["to"][bins["runs"] > 0].max()


def test_kaplan_meier_matches_scipy_and_is_labelled_optimistic(subtype):
    risks = pd.DataFrame(risk.model_dump() for risk in results.specific().prognosis(1).risks)
    for group, patients in risks.groupby("group"):
        rows = subtype["kaplan_meier"].table.query(f"group == '{group.title()} prognosis'")
        data = stats.CensoredData.right_censored(patients["time"], patients["outcome"] == 0)
        np.testing.assert_allclose(rows["survival"], stats.ecdf(data).sf.evaluate(rows["time"]))
        ticks = rows.dropna(subset="at_risk")
        assert ticks["at_risk"].tolist() == [(patients["time"] >= t).sum() for t in ticks["time"]]
    for name in ("kaplan_meier", "roc"):
        assert any(text.startswith("Optimistic") for text in texts(subtype[name]) if text)


def test_the_map_puts_the_planted_patients_in_the_first_family():
    table = cams.figures(results.specific())["patient_map"].table
    assert set(table["sample"][table["family_1"] > 0.5]) == set(cohort()[0].columns[:36])


def test_a_genes_effects_are_the_planted_ones():
    figures = cams.figures(results.time_course(), gene="G1")
    effects = figures["effects"].table.set_index("name")["estimate"]
    np.testing.assert_allclose(effects[["control@6", "drug@0", "drug@6"]], [0, 0, 3], atol=1)
    assert set(figures["cluster"].table["gene"]) <= set(experiment()[0].index[:12])
    assert cams.figures(results.time_course(), gene="G79") == {}


def test_names_stay_text_in_pictures_and_tables(subtype):
    assert IMAGE[:25] + "…" in texts(subtype["outcome_genes"])
    assert any(text.startswith(SCRIPT) for text in texts(subtype["enrichment"]) if text)
    assert f"\n'{FORMULA}\t" in subtype["heatmap"].encoded("tsv").decode()
    for figure in subtype.values():
        assert "<script" not in figure.svg()


@pytest.mark.parametrize("make", results.EVERY_RESULT)
def test_every_result_draws_from_several_threads(make):
    figures = cams.figures(make()).values()
    with ThreadPoolExecutor(2) as pool:
        for figure, svg in zip(figures, pool.map(lambda one: one.svg(), figures), strict=True):
            tree = ElementTree.fromstring(svg)
            assert min(float(tree.get("width")), float(tree.get("height"))) > 60, figure.name
            assert not re.search(r">[^<]*\b(NaN|nan|undefined|None)\b", svg), figure.name
            assert len(figure.table)


def test_the_command_writes_pictures_and_tables(tmp_path):
    cams.save_differential(results.time_course(), tmp_path / "result")
    words = ["figures", tmp_path / "result", "--gene", "G1", "--format", "png", "--out", tmp_path]
    assert CliRunner().invoke(app, [*map(str, words)]).exit_code == 0
    with Image.open(tmp_path / "effects.png") as image:
        assert image.width > 1500
    assert len(pd.read_table(tmp_path / "effects.tsv")) == 6


def test_mistakes_are_named(subtype, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        subtype["fdr"].save(tmp_path / "figure.jpg")
    with pytest.raises(InputError, match="no subtype '999'"):
        cams.figures(results.specific(), 999)
    with pytest.raises(InputError, match="no figures for a gene"):
        cams.figures(results.specific(), gene="G1")
    with pytest.raises(InputError, match="not a whole result folder"):
        cams.figures(tmp_path)


def test_rounding_does_not_carry_a_p_value_across_the_level():
    shown = [p_value(p) for p in (0.0504, 0.0496, 0.05, 0.002, None)]
    assert shown == ["0.0504", "0.0496", "0.05", "0.002", "\N{EN DASH}"]
