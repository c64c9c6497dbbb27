"""`cams validate` and `cams prognosis`."""

import json
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

import cams
from cams_cli import app
from cams_core.errors import InputError
from tests.prognosis.cohorts import QUICK


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    cams.save_result(study.result, folder / "search")
    study.new.to_csv(folder / "new.tsv", sep="\t")
    study.new.iloc[:, :1].to_csv(folder / "one.tsv", sep="\t")
    study.new_clinical.to_csv(folder / "clinical.tsv", sep="\t")
    return folder


def command(*arguments, out):
    CliRunner().invoke(app, [*map(str, arguments), "--out", str(out)], catch_exceptions=False)
    assert (out / "report.html").stat().st_size
    return json.loads((out / "result.json").read_bytes())


def test_run_tests_gene_sets_and_show_prints_them(study, folder, tmp_path):
    gmt = tmp_path / "sets.gmt"
    gmt.write_text("\t".join(["planted", "", *study.truth["identifier"]]) + "\n")
    files = folder / "new.tsv", "--clinical", folder / "clinical.tsv", "--gene-sets", gmt
    quick = "--permutations", 99, "--max-subtypes", 25
    result = command("run", *files, "--outcome", "relapse", *quick, out=tmp_path / "out")
    assert result["follow_up"]["families"][0]["enrichment"][0]["q"] < 1e-6

    def show(*flags):
        return CliRunner().invoke(app, ["show", str(folder / "search"), "1", *flags]).stdout

    assert show("--gene-sets", str(gmt)).splitlines()[1].startswith("identifier\tplanted")
    assert json.loads(show("--model")) == study.result.model(1).model_dump(mode="json")
    assert "inside: strength 1.00" in show()


def test_validate_takes_the_searchs_outcome(study, folder, tmp_path):
    files = folder / "search", folder / "new.tsv", "--clinical", folder / "clinical.tsv"
    result = command("validate", *files, out=tmp_path)
    assert (result["verdict"], result["outcome"]["kind"]) == ("replicated", "binary")
    assert result["prognosis"]["survival"]["log_rank_p"] < 0.001
    patients = pd.read_csv(tmp_path / "patients.tsv", sep="\t", dtype=str)
    assert list(patients)[:4] == ["sample", "subtype_id", "member", "risk"]
    assert patients["member"].tolist() == [str(each).lower() for each in study.inside]
    other = command(
        "validate", *files, "--outcome", "response", "--outcome-type", "continuous", out=tmp_path
    )
    assert other["prognosis"]["inside"]["measure"] == "concordance"


def test_validate_takes_any_subtype_and_one_patient(study, folder, tmp_path):
    files = folder / "search", folder / "one.tsv"
    result = command("validate", *files, "--subtype", study.result.subtype_id(11), out=tmp_path)
    assert (result["verdict"], result["prognosis"]) == ("placed", None)
    assert [row["subtype_id"] for row in result["patients"]] == [study.result.subtype_id(11)]
    with pytest.raises(InputError, match="no subtype '999'"):
        command("validate", *files, "--subtype", 999, out=tmp_path)
    with pytest.raises(InputError, match="own folder"):
        command("validate", *files, out=folder / "search")


def test_validate_needs_only_the_models(study, folder, tmp_path):
    shutil.copytree(folder / "search" / "models", tmp_path / "passed on" / "models")
    expected = command("validate", folder / "search", folder / "new.tsv", out=tmp_path / "a")
    file = folder / "search" / "models" / f"{study.result.subtype_id(0)}.json"
    for source in (tmp_path / "passed on", file):
        result = command("validate", source, folder / "new.tsv", out=tmp_path / "b")
        assert result["patients"] == expected["patients"]


def test_prognosis_says_whether_the_honest_figure_speaks_for_the_subtype(study, folder, tmp_path):
    assert command("prognosis", folder / "search", out=tmp_path)["verdict"] == "prognostic"
    table = study.result.subtypes
    last = int(table["rank"][table["whitened_score"] > 0].max())
    result = command("prognosis", folder / "search", "--subtype", last, out=tmp_path)
    assert result["verdict"] == "not_shown"
    assert result["prognosis"] == study.result.prognosis(last).model_dump(mode="json")


def test_prognosis_makes_up_for_a_search_without_follow_up(study, tmp_path):
    parameters = study.chosen | QUICK | {"clinical": study.old_clinical, "follow_up": False}
    cams.save_result(cams.find_subtypes(study.old, "relapse", **parameters), tmp_path / "bare")
    result = command("prognosis", tmp_path / "bare", out=tmp_path / "out")
    assert result["honest"] == study.result.follow_up.honest.model_dump(mode="json")
