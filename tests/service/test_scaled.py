"""PostgreSQL, Redis and S3, with workers that are separate processes."""

import json

import psutil
import pytest

from cams import ServerError
from cams.jobs.local import run
from cams.reading.read import read_dataset
from cams.search.plan import SUBTYPE_SEARCH
from tests.public import cohort_files
from tests.service.cohorts import differences, digests, undisturbed
from tests.service.installation import Installation
from tests.service.processes import eventually


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgresql, redis, s3):
    settings = {"lease_seconds": 3, "attempts": 3, "metrics_token": "for-prometheus"}
    folder = tmp_path_factory.mktemp("scaled")
    with Installation.scaled(folder, postgresql, redis, s3, **settings) as site:
        site.add_worker(concurrency=2, wait=False)
        yield site.serve()


@pytest.fixture(scope="module")
def dataset(site, small_cohort):
    return site.client().create_dataset(*small_cohort)


@pytest.mark.long
def test_a_real_cohort_gives_the_local_result(site, tmp_path):
    files = cohort_files("chemores_lung_miRNA")
    parameters = {"outcome": "delta", "time": "y", "max_subtypes": 30, "permutations": 99}
    site.client().run("subtype_search", parameters, tmp_path / "remote", *files)
    settings = SUBTYPE_SEARCH.parameters(**parameters)
    run(SUBTYPE_SEARCH, read_dataset(*files), settings, threads=1).save(tmp_path / "local")
    assert differences(tmp_path / "local", tmp_path / "remote") == []


@pytest.mark.long
def test_a_worker_joins_and_drains_in_the_middle_of_a_job(site, dataset):
    client = site.client()
    job = client.submit(dataset, {"shards": [1000], "wait": 0.5, "seed": 1}, "toy")
    visitor = site.add_worker()
    its_own = {child.pid for child in psutil.Process(visitor.popen.pid).children()}

    def shards(event):
        return [shard for shard in site.shards(event, 1) if shard[2] in its_own]

    eventually(lambda: shards("start"))
    assert visitor.terminate() == 0
    assert shards("end") == shards("start")
    before = client.job(job).progress
    eventually(lambda: client.job(job).progress > before)
    client.cancel(job)
    started = [shard[:2] for shard in site.shards("start", 1)]
    assert all(started.count(shard[:2]) == 1 for shard in shards("start"))


def test_a_shard_that_always_crashes_fails_only_its_own_job(site, dataset, small_cohort):
    client, innocent = site.client(), {"shards": [20], "wait": 0.3, "seed": 2}
    bystander = client.submit(dataset, innocent, "toy")
    poison = client.submit(dataset, {"fault": "crash", "shards": [1], "seed": 3}, "toy")
    with pytest.raises(ServerError, match=r"Shard 0 of .* 3 times.*worker died"):
        client.wait(poison)
    assert digests(client, bystander) == undisturbed(small_cohort, innocent)
    assert len(site.shards("start", 3)) == 3


def test_a_full_store_refuses_uploads_and_holds_jobs_back(site, s3, dataset, small_cohort):
    client = site.client()
    client.dataset(dataset, wait=True)
    s3.set_full(True)
    try:
        job = client.submit(dataset, {"numbers": 10_000}, "toy")
        assert site.http().post("/v1/files?name=a", content=b"a").status_code == 503
        eventually(lambda: client.job(job).waits_for == "storage")
        assert site.metrics("for-prometheus")["cams_jobs_waiting_for_storage", ()] == 1
    finally:
        s3.set_full(False)
    assert digests(client, job) == undisturbed(small_cohort, {"numbers": 10_000})


def test_deleting_removes_blobs_and_every_cached_copy(site, s3, small_cohort):
    client = site.client()
    dataset = client.create_dataset(*small_cohort)
    job = client.submit(dataset, {"numbers": 10_000}, "toy")
    digests(client, job)
    ids = {dataset.id, job.id, *dataset.files["expression_file"], *dataset.files["clinical_file"]}

    def blobs():
        keys = [entry["path"] for entry in s3.store().list().collect()]
        return {id for id in ids if any(id in key for key in keys)}

    def copies(process):
        return [path for id in ids for path in process.data_dir.glob(f"cache/{id}/**/*.*")]

    assert blobs() == ids
    assert copies(site)
    assert copies(site.workers[0])
    client.delete(dataset, with_jobs=True)
    assert blobs() == set()
    eventually(lambda: not copies(site) and not copies(site.workers[0]))


def test_metrics_and_logs_follow_the_jobs(site, dataset):
    client, key = site.client(), ("cams_jobs", ("toy", "succeeded"))
    before = site.metrics("for-prometheus").get(key, 0)
    job = client.wait(client.submit(dataset, {}, "toy"))
    assert site.metrics("for-prometheus")[key] == before + 1
    assert site.metrics("for-prometheus")["cams_requests_total", ("submit_job", "202")] >= 1
    assert site.http("for-prometheus").get("/v1/jobs").status_code == 401
    log = site.workers[0].log
    records = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert any(record.get("job_id") == job.id for record in records)
    assert "PATIENT" not in log


def test_readiness_names_what_is_away(site, postgresql, redis):
    http = site.http("")
    for name, server in {"database": postgresql, "broker": redis}.items():
        assert http.get("/readyz").status_code == 200
        server.kill()
        try:
            assert http.get("/readyz").json()["detail"] == f"Unavailable: {name}."
            assert http.get("/healthz").status_code == 200
        finally:
            server.start()
    assert http.get("/readyz").status_code == 200
