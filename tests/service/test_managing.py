"""Names, and what the server says before it runs or deletes anything."""

import pytest

from cams import ServerError
from tests.report.cohorts import cohort, experiment, write


def test_jobs_and_datasets_are_named_and_renamed(project, dataset):
    client = project.client
    job = client.submit(dataset, {}, "toy", name="Première")
    assert (job.name, job.dataset_name) == ("Première", "expression.tsv")
    assert client.rename(job, "Second").name == "Second"
    assert client.rename(dataset, "Pilot").name == client.dataset(dataset).name == "Pilot"
    assert [(one.name, one.dataset_name) for one in client.jobs()] == [("Second", "Pilot")]
    unnamed = client.request("PATCH", f"/jobs/{job.id}", {"name": None})
    assert unnamed["name"] == client.submit(dataset, {}, "toy").name
    for item in (job, dataset):
        with pytest.raises(ServerError, match="'name' is not valid"):
            client.rename(item, "")
    # A job of the dataset's own id reads it, and is none of the caller's.
    assert project.http.patch(f"/v1/jobs/{dataset.id}", json={"name": "x"}).status_code == 404


def test_the_estimate_names_who_is_left_out(project, tmp_path):
    def estimate(dataset, kind, **parameters):
        body = {"kind": kind, "dataset_id": dataset.id, "parameters": parameters}
        return project.client.request("POST", "/jobs/estimate", body)

    def read(values, table, **options):
        files = write(tmp_path, ["values.tsv", "table.tsv"], (values, table))
        return project.client.dataset(project.client.create_dataset(*files, **options), wait=True)

    values, clinical = cohort(genes=60)
    for patient, column in {"P2": "relapse", "P3": "months", "P4": "age", "P5": "batch"}.items():
        clinical[column] = clinical[column].drop(patient)
    asked = {"outcome": "relapse", "time": "months", "covariates": ["age"], "study": "batch"}
    planned = estimate(read(values, clinical), "subtype_search", **asked, preset="paper")
    # The paper's outcome is binary, so a patient without a time is tested all the same.
    assert (planned["tested"], planned["events"]) == (77, 39)
    assert planned["left_out"] == ["P2", "P4", "P5"]
    assert "77 patients, 39 with the event 'yes'" in planned["statement"]
    assert "Left out of the tests: 1 patient without 'age'." in planned["notes"]
    assert planned["parameters"]["shuffles"] == 10

    values, design = experiment()
    design["treatment"] = design["treatment"].drop("S4")
    dataset = read(values, design, options={"keep_samples": "all"})
    planned = estimate(dataset, "differential_expression", treatment="treatment")
    assert (planned["tested"], planned["events"], planned["left_out"]) == (17, None, ["S4"])


def test_a_deletion_takes_what_its_preview_names(project, dataset):
    client = project.client

    def ids(path):
        return {item["id"] for item in client.items(path)}

    (expression,), (clinical,) = dataset.files["expression_file"], dataset.files["clinical_file"]
    twin = client.request("POST", "/datasets", {"expression_file": expression, "name": "Twin"})
    own, unrelated = (client.submit(one, {"shards": []}, "toy") for one in (dataset, twin["id"]))
    client.dataset(twin["id"], wait=True)
    pool = client.request("POST", "/datasets/pool", {"datasets": [dataset.id, twin["id"]]})

    going = client.request("GET", f"/datasets/{dataset.id}/deletion")
    assert {part: [one["id"] for one in going[part]] for part in going} == {
        "jobs": [own.id],
        "files": [clinical],
        "kept_by": [twin["id"], pool["id"]],
    }
    client.delete(dataset, with_jobs=True)
    assert (ids("/jobs"), ids("/files")) == ({unrelated.id}, {expression})


def test_a_refused_submission_leaves_no_uploads(project, dataset, small_cohort, tmp_path):
    client = project.client
    with pytest.raises(ServerError, match="encoding"):
        client.create_dataset(*small_cohort, options={"encoding": "none such"})
    with pytest.raises(ServerError, match="seed"):
        client.run("toy", {"seed": -1}, tmp_path / "out", *small_cohort)
    stray = client.upload(small_cohort[1])
    assert [file["id"] for file in client.items("/files", unused=True)] == [stray]
    assert len(list(client.items("/files"))) == 3
