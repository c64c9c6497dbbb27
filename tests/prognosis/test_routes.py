"""The same answers through a server, whose workers run the jobs."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import cams
from cams_cli import app


@pytest.fixture(scope="module")
def local(searched, tmp_path_factory):
    """The server's search, opened in this process."""
    folder = tmp_path_factory.mktemp("downloaded")
    searched.client.download(searched.job, folder)
    return cams.load_result(folder)


@pytest.fixture(scope="module")
def values(small_cohort):
    return pd.read_csv(small_cohort[0], sep="\t", index_col=0)


def dumped(document):
    return document.model_dump(mode="json")


@pytest.mark.parametrize("rank", [1, 6])
def test_any_subtype_has_its_documents(searched, local, rank):
    client, path = searched.client, f"/subtypes/{searched.job.id}-{rank}"
    for name in ("model", "prognosis", "family"):
        assert client.request("GET", f"{path}/{name}") == dumped(getattr(local, name)(rank))
    clinical = list(client.items(f"{path}/clinical", page_size=1))
    assert clinical == list(map(dumped, local.clinical_rows(rank)))


def test_a_search_and_a_prognosis_serve_the_whole_cohorts_model(searched, local):
    client, source = searched.client, {"source_job_id": searched.job.id, "whole_cohort": True}
    prognosis = client.wait(client.submit(None, source, "prognosis"))
    for job in searched.job, prognosis:
        assert client.request("GET", f"/jobs/{job.id}/model") == dumped(local.model("cohort"))


def test_a_search_has_its_families(searched, local):
    client, path = searched.client, f"/jobs/{searched.job.id}"
    assert client.request("GET", f"{path}/follow-up") == dumped(local.follow_up)
    assert list(client.items(f"{path}/families")) == local.families.to_dict("records")


def test_enrichment_in_an_uploaded_file(searched, tmp_path):
    client, path = searched.client, f"/subtypes/{searched.job.id}-1/enrichment"
    genes = [f"GENE{number}" for number in range(40)]
    (tmp_path / "sets.gmt").write_text("\t".join(["raised", "", *genes]) + "\n")
    best = next(client.items(path, gene_sets_file=client.upload(tmp_path / "sets.gmt")))
    assert (best["gene_set"], best["set_size"], best["background"]) == ("raised", 40, 300)
    assert best["q"] < 1e-5
    uploaded = client.upload(tmp_path / "sets.gmt")
    ranked = client.table(path.replace("enrichment", "gene-sets"), gene_sets_file=uploaded)
    assert ranked.loc[0, ["contrast", "direction", "size"]].tolist() == [
        "subtype - others",
        "up",
        40,
    ]
    with pytest.raises(cams.ServerError, match="GMT"):
        client.request("GET", path)


def test_predict_takes_values_or_a_dataset(searched, local, values):
    client, path = searched.client, f"/subtypes/{searched.job.id}-1/predict"
    everyone = client.request("POST", path, {"dataset_id": searched.dataset.id})["patients"]
    assert [row["sample"] for row in everyone if row["member"]] == local.patients(1)
    (one,) = client.request("POST", path, {"patients": values.iloc[:, :1].to_dict()})["patients"]
    assert one == pytest.approx(everyone[0])
    for body, message in [({"patients": {"a": {"GENE1": 8.2}}}, "few"), ({}, "either")]:
        with pytest.raises(cams.ServerError, match=message):
            client.request("POST", path, body)


def test_another_project_sees_nothing(searched, project):
    for name in ("model", "prognosis", "family", "clinical", "enrichment"):
        assert project.http.get(f"/v1/subtypes/{searched.job.id}-1/{name}").status_code == 404


def test_workers_run_both_kinds(searched, local):
    client, subtype = searched.client, {"subtype_id": f"{searched.job.id}-6"}

    def result(dataset, parameters, kind):
        job = client.wait(client.submit(dataset, parameters, kind))
        return client.request("GET", f"/jobs/{job.id}/files/result.json")

    assert result(None, subtype, "prognosis")["prognosis"] == dumped(local.prognosis(6))
    validation = result(searched.dataset, {"source_job_id": searched.job.id}, "validation")
    assert validation == dumped(cams.validate(local, local.dataset).summary)


def test_a_validation_says_what_it_tests_and_serves_its_model(searched, values):
    client, source = searched.client, {"source_job_id": searched.job.id}
    job = {"kind": "validation", "dataset_id": searched.dataset.id, "parameters": source}
    statement = client.request("POST", "/jobs/estimate", job)["statement"]
    assert "with the event" in statement
    done = client.wait(
        client.submit(searched.dataset, source | {"scaling": "cohort"}, "validation")
    )
    assert done.conclusion.endswith(statement)
    path = f"/jobs/{done.id}"
    assert client.request("GET", f"{path}/model")["calibration"] == {"patients": values.shape[1]}
    patients = client.request("GET", f"{path}/files/result.json")["patients"]
    alone = client.request("POST", f"{path}/predict", {"patients": values.iloc[:, :1].to_dict()})
    assert alone["patients"] == [pytest.approx(patients[0])]


def test_prognosis_runs_on_the_server_that_holds_the_search(searched, embedded, local, tmp_path):
    cams.save_result(local, tmp_path / "search")
    folders = [str(tmp_path / "search"), "--out", str(tmp_path / "out")]
    arguments = ["prognosis", *folders, "--subtype", "cohort", "--server", embedded.url]
    CliRunner().invoke(app, arguments, env={"CAMS_TOKEN": searched.token}, catch_exceptions=False)
    result = json.loads((tmp_path / "out" / "result.json").read_bytes())
    assert result["prognosis"] == dumped(local.prognosis("cohort"))


def test_validate_sends_a_local_model_to_a_server(study, embedded, project, tmp_path):
    study.result.model(1).save(tmp_path / "model.json")
    study.new.to_csv(tmp_path / "new.tsv", sep="\t")
    results = []
    for out, where in (("here", []), ("there", ["--server", embedded.url])):
        files = [str(tmp_path / name) for name in ("model.json", "new.tsv", out)]
        arguments = ["validate", *files[:2], "--out", files[2], *where]
        CliRunner().invoke(
            app, arguments, env={"CAMS_TOKEN": project.token}, catch_exceptions=False
        )
        results.append(json.loads((tmp_path / out / "result.json").read_bytes()))
    assert results[0] == results[1]
    assert [row["member"] for row in results[1]["patients"]] == study.inside.tolist()
