"""A trial is searched and validated on the workers, and read over HTTP."""

import pandas as pd
from typer.testing import CliRunner

from cams import load_result
from cams_cli import app
from tests.search.test_treatment import trial


def test_a_trial_through_a_server(embedded, project, tmp_path, monkeypatch):
    def command(*words, half):
        for name, table in zip(("genes", "clinical"), trial(half), strict=False):
            table.to_csv(tmp_path / f"{name}.tsv", sep="\t", index_label="id")
        given = [*words, "genes.tsv", "--clinical=clinical.tsv", "--server", embedded.url]
        done = CliRunner().invoke(app, given, env={"CAMS_TOKEN": project.token})
        assert done.exit_code == 0, done.output
        return done.output

    monkeypatch.chdir(tmp_path)
    flags = "--outcome=dead --time=years --treatment=arm --control=placebo --groups=er --out=found"
    quick = "--proposers=none --no-programs --permutations=19 --leading-families=1"
    said = command("run", *flags.split(), *quick.split(), half=0)
    assert "Treatment verdict: depends_on_subtype" in said
    (job,) = project.client.jobs(state="succeeded")
    assert job.conclusion.startswith("The treatment's effect depends on the subtype.")
    served = project.client.table(f"/jobs/{job.id}/treatment")
    written = pd.read_csv("found/treatment.tsv", sep="\t")
    assert served["group"].tolist() == written["group"].tolist() == ["er=Positive", "er=Negative"]
    assert project.client.request("GET", f"/jobs/{job.id}/treatment/programs")["items"] == []
    stored = {model.subtype_id: model for model in load_result("found").models}
    assert stored[written["subtype_id"][0]].dependence.verdict == "differs"

    command("validate", "--out=confirmed", "found", half=1)
    assert load_result("confirmed").treatment.verdict == "replicated"
