"""Files, datasets and jobs over HTTP."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from cams import ServerError
from cams.reading.dataset import Dataset
from tests.service.cohorts import QUICK_SEARCH, digests, undisturbed
from tests.service.processes import eventually

ENDLESS = {"shards": [2], "wait": 600}


def toy(dataset, **parameters):
    return {"kind": "toy", "dataset_id": dataset.id, "parameters": parameters}


def detail(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../a.tsv", "a.tsv"),
        ("C:\\data\\a b.csv", "a b.csv"),
        ("..", "file"),
        ("é" * 150, "é" * 100),
    ],
)
def test_an_upload_keeps_a_plain_name(project, given, kept):
    file = project.http.post("/v1/files", params={"name": given}, content=b"abc").json()
    assert (file["name"], file["size"]) == (kept, 3)
    assert file["sha256"] == hashlib.sha256(b"abc").hexdigest()


def test_a_form_upload_is_explained(project):
    response = project.http.post("/v1/files?name=a.tsv", files={"file": b"abc"})
    assert "raw body" in detail(response, 422)


def test_a_dataset_shows_what_was_read(dataset):
    assert dataset.name == "expression.tsv"
    assert (dataset.reading["genes"], dataset.reading["samples"]) == (300, 60)
    assert {column["name"]: column["type"] for column in dataset.columns}.items() >= {
        ("relapse", "binary"),
        ("months", "numeric"),
    }


def test_a_dataset_takes_symbols_and_gene_sets(project, small_cohort, tmp_path):
    symbols, sets = tmp_path / "symbols.tsv", tmp_path / "sets.gmt"
    symbols.write_text("probe\tsymbol\n" + "".join(f"GENE{n}\tSYM{n}\n" for n in range(300)))
    sets.write_text("first\t\tSYM1\tSYM2\nsecond\t\tSYM3\tSYM4\n")
    client = project.client
    dataset = client.dataset(client.create_dataset(*small_cohort, symbols, sets), wait=True)
    assert dataset.gene_sets == 2
    job = client.wait(client.submit(dataset, {}, "toy"))
    client.download(job, tmp_path / "out")
    assert Dataset.load(tmp_path / "out" / "dataset").symbols[:2] == ["SYM0", "SYM1"]


def test_an_unreadable_dataset_fails_with_its_jobs(project, small_cohort, tmp_path):
    broken = tmp_path / "broken.tsv"
    lines = small_cohort[0].read_text().splitlines()
    lines[5] = lines[5].rpartition("\t")[0] + "\tseven"
    broken.write_text("\n".join(lines))
    client = project.client
    dataset = client.create_dataset(broken, small_cohort[1])
    with pytest.raises(ServerError, match="seven") as refusal:
        client.wait(client.submit(dataset, QUICK_SEARCH))
    assert client.dataset(dataset).state == "failed"
    assert "cache" not in str(refusal.value)
    assert "could not be read" in detail(project.http.post("/v1/jobs", json=toy(dataset)), 422)


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"parameters": {"outcome": "relpase"}}, 422, "relpase"),
        ({"parameters": {"outcome": "relapse", "shuffles": 0}}, 422, "'parameters.shuffles'"),
        ({"parameters": {"outcome": "relapse", "sede": 1}}, 422, "no field 'parameters.sede'"),
        ({"parameters": {}}, 422, "'parameters.outcome' is required"),
        ({"kind": "guess"}, 422, "subtype_search"),
        ({"dataset_id": None}, 422, "dataset_id is required"),
        ({"dataset_id": "\0"}, 404, "no such dataset"),
        ({"labels": {"a b": "c"}}, 422, "labels"),
        ({"labels": {"a": "\ud800"}}, 422, "labels"),
    ],
)
def test_a_bad_job_is_refused_with_its_cause(searched, change, status, cause):
    body = {"kind": "subtype_search", "dataset_id": searched.dataset.id, "parameters": QUICK_SEARCH}
    for path in ("/v1/jobs", "/v1/jobs/estimate"):
        headers = {"content-type": "application/json"}
        response = searched.http.post(path, content=json.dumps(body | change), headers=headers)
        assert cause in detail(response, status)


def test_errors_outside_the_routes_are_problem_documents_too(project):
    headers = {"content-type": "application/json"}
    assert "valid JSON" in detail(project.http.post("/v1/jobs", content=b"{", headers=headers), 422)
    assert "too large" in detail(project.http.post("/v1/jobs", json={"x": "y" * 2**20}), 413)
    assert detail(project.http.get("/v1/nothing"), 404)
    assert detail(project.http.put("/v1/jobs"), 405)
    assert "page_token" in detail(project.http.get("/v1/jobs?page_token=x"), 422)


def test_an_estimate_queues_nothing(project, dataset):
    short, long = (
        project.http.post("/v1/jobs/estimate", json=toy(dataset, shards=[2], wait=wait)).json()
        for wait in (200, 600)
    )
    assert long["estimated_seconds"] / short["estimated_seconds"] == pytest.approx(3, abs=0.01)
    assert list(project.client.jobs()) == []


def test_a_job_that_cannot_fit_in_memory_is_refused(project, dataset):
    estimate = project.http.post("/v1/jobs/estimate", json=toy(dataset, memory=2**28)).json()
    assert 2**28 < estimate["estimated_bytes"] < 2**30
    refused = project.http.post("/v1/jobs", json=toy(dataset, memory=2**50))
    assert "GiB of memory" in detail(refused, 422)
    assert list(project.client.jobs()) == []


def test_progress_rises_to_the_end(project, dataset, small_cohort):
    parameters = {"shards": [6, 6], "wait": 0.1}
    job = project.client.submit(dataset, parameters, "toy", labels={"note": "a\u2028b"})
    events = []
    job = project.client.wait(job, lambda *event: events.append(event))
    shares = [share for share, _ in events]
    assert shares == sorted(shares)
    assert any(0 < share < 1 and label.startswith("Round") for share, label in events)
    assert (shares[-1], job.verdict) == (1, "none")
    assert digests(project.client, job) == undisturbed(small_cohort, parameters)


def test_cancelling_frees_the_workers(embedded, project, dataset):
    client = project.client
    job = client.submit(dataset, ENDLESS | {"seed": 101}, "toy")
    eventually(lambda: len(embedded.shards("start", 101)) == 2)
    with pytest.raises(TimeoutError):
        client.wait(job, timeout=0.1)
    assert "running" in detail(project.http.get(f"/v1/jobs/{job.id}/report"), 409)
    assert client.cancel(job).state == client.cancel(job).state == "cancelled"
    with pytest.raises(ServerError, match="cancelled"):
        client.wait(job)
    after = client.wait(client.submit(dataset, {}, "toy"), timeout=200)
    assert "succeeded already" in detail(project.http.post(f"/v1/jobs/{after.id}/cancel"), 409)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("refuse", "The sample PATIENT000 cannot be used"), ("bug", "5 times.*raised KeyError")],
)
def test_a_failing_shard_fails_its_job_with_a_reason(project, dataset, fault, reason):
    with pytest.raises(ServerError, match=reason):
        project.client.wait(project.client.submit(dataset, {"fault": fault}, "toy"))


def test_logs_name_jobs_and_nothing_of_the_data(embedded, project, dataset, searched):
    jobs = [project.client.submit(dataset, {"fault": fault}, "toy") for fault in ("bug", "refuse")]
    eventually(lambda: all(project.client.job(job).ended for job in jobs))
    assert len(searched.client.subtypes(searched.job, patient="PATIENT001", gene="GENE3"))
    log = embedded.api.log
    records = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    failures = [record for record in records if record["message"] == "step failed"]
    assert any(r["job_id"] == jobs[0].id and "KeyError" in r["exception"] for r in failures)
    for secret in ("PATIENT", "GENE", "expression.tsv", "relapse", project.token, embedded.token):
        assert secret not in log


def test_an_idempotency_key_makes_one_job(project, dataset):
    def submit(_, seed=0):
        headers = {"Idempotency-Key": "order-17"}
        return project.http.post("/v1/jobs", json=toy(dataset, seed=seed), headers=headers)

    with ThreadPoolExecutor(4) as pool:
        ids = {response.json()["id"] for response in pool.map(submit, range(8))}
    assert ids == {job.id for job in project.client.jobs()}
    assert len(ids) == 1
    assert "different request" in detail(submit(0, seed=1), 422)


def test_an_idempotency_key_makes_one_dataset(project, dataset):
    body = {"expression_file": dataset.files["expression_file"]}
    headers = {"Idempotency-Key": "order-17"}
    made = [project.http.post("/v1/datasets", json=body, headers=headers) for _ in range(2)]
    assert made[0].json()["id"] == made[1].json()["id"]


def test_jobs_are_filtered_by_label_and_paged(project, dataset):
    client = project.client
    labels = [{"study": "a", "arm": "x=1"}, {"study": "a"}, {"study": "b"}, {}]
    ids = [client.wait(client.submit(dataset, {}, "toy", labels=own)).id for own in labels]
    assert [job.id for job in client.jobs({"study": "a"})] == [ids[1], ids[0]]
    assert [job.id for job in client.jobs({"study": "a", "arm": "x=1"})] == [ids[0]]
    assert len(list(client.items("/jobs", label="study"))) == 3
    assert list(client.jobs(state="failed")) == []

    first = client.request("GET", "/jobs", page_size=2)
    client.submit(dataset, {}, "toy")  # A new job must not shift the next page.
    second = client.request("GET", "/jobs", page_size=2, page_token=first["next_page_token"])
    assert [job["id"] for job in first["items"] + second["items"]] == ids[::-1]
    assert second["next_page_token"] is None


def test_result_files_are_served_by_name(project, dataset):
    job = project.client.wait(project.client.submit(dataset, {}, "toy"))
    files = list(project.client.items(f"/jobs/{job.id}/files", page_size=2))
    assert [file["name"] for file in files] == [
        "cams-manifest.json",
        "models/source.txt",
        "report.html",
        "result.json",
    ]
    for file in files:
        content = project.http.get(f"/v1/jobs/{job.id}/files/{file['name']}").content
        assert hashlib.sha256(content).hexdigest() == file["sha256"]
    report = project.http.get(f"/v1/jobs/{job.id}/report")
    assert "<p>A toy of 3 stages</p>" in report.text
    assert report.headers["content-security-policy"].startswith("sandbox")
    assert detail(project.http.get(f"/v1/jobs/{job.id}/files/..%2F..%2F..%2F..%2Fcams.db"), 404)
    assert "kind toy" in detail(project.http.get(f"/v1/jobs/{job.id}/subtypes"), 409)


def test_deleting_removes_blobs_but_only_takes_jobs_on_request(embedded, project, dataset):
    client = project.client
    search = client.wait(client.submit(dataset, QUICK_SEARCH))
    follow_up = client.wait(client.submit(None, {"source_job_id": search.id}, "toy"))
    assert follow_up.dataset_id == dataset.id
    assert project.http.get(f"/v1/jobs/{follow_up.id}/files/models/source.txt").text == "True"
    (expression,), (clinical,) = dataset.files["expression_file"], dataset.files["clinical_file"]
    sibling = client.request("POST", "/datasets", {"expression_file": expression})["id"]

    for path in (f"datasets/{dataset.id}", f"jobs/{search.id}", f"files/{clinical}"):
        assert detail(project.http.delete(f"/v1/{path}"), 409)
    client.subtype(client.subtypes(search)["subtype_id"][0])  # Both are cached from here on.
    client.delete(dataset, with_jobs=True)

    assert detail(project.http.get(f"/v1/jobs/{search.id}/subtypes"), 404)
    assert list(client.jobs()) == []
    assert [file["id"] for file in client.items("/files")] == [expression]
    assert detail(project.http.get(f"/v1/subtypes/{search.id}-1"), 404)
    client.delete(client.dataset(sibling, wait=True))
    gone = {dataset.id, sibling, search.id, follow_up.id, expression, clinical}
    assert gone.isdisjoint(path.name for path in embedded.data_dir.glob("**/"))
    assert client.request("GET", "/session")["project"]["usage"]["storage_bytes"] == 0
