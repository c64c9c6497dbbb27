"""`cams serve` with nothing else running."""

import re
import signal
import stat
from collections import Counter
from contextlib import suppress

import httpx
import pytest

from cams import Client, ServerError
from tests.service.cohorts import digests, undisturbed
from tests.service.installation import Installation
from tests.service.processes import eventually, free_port

pytestmark = pytest.mark.slow

PORTAL = "https://portal.example"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The plain command with no token set, behind a path prefix."""
    settings = {"admin_token": "", "root_path": "/cams/", "cors_origins": PORTAL}
    with Installation(tmp_path_factory.mktemp("demo"), module="cams", **settings) as site:
        site.api.command.append("--demo")
        site.serve()
        site.token = (site.data_dir / "token").read_text()
        yield site


def test_only_its_owner_can_read_the_token_and_the_data(demo):
    assert stat.S_IMODE((demo.data_dir / "token").stat().st_mode) == 0o600
    assert stat.S_IMODE(demo.data_dir.stat().st_mode) == 0o700
    assert demo.token not in demo.api.log


def test_the_printed_link_signs_in(demo):
    link = re.search(r"Sign in: (\S+)", demo.api.log)[1]
    browser = demo.http("")
    assert browser.get(link[:-1]).status_code == 303
    assert browser.get("/cams/v1/session").status_code == 401
    response = browser.get(link)
    assert response.headers["location"] == "/cams/"
    assert "Path=/cams;" in response.headers["set-cookie"]
    assert browser.get("/cams/v1/session").json()["administrator"]


def test_the_demo_finds_its_planted_subtype(demo):
    client = demo.client()
    (job,) = client.jobs()
    assert client.wait(job).verdict == "subtype_specific"
    assert client.request("POST", "/demo")["id"] == job.id
    eventually(lambda: "A subtype was found" in demo.api.log)


def test_a_proxy_may_keep_or_strip_the_prefix(demo):
    http = demo.http()
    for prefix in ("/cams", ""):
        assert http.get(f"{prefix}/v1/jobs").status_code == 200
        assert http.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/cams"}]
        script = re.search(r'src="/cams(/[^"]+)"', http.get(f"{prefix}/docs").text)[1]
        assert http.get(prefix + script).status_code == 200


def test_only_listed_origins_may_call_and_never_with_cookies(demo, embedded):
    def preflight(site, origin):
        headers = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization, idempotency-key",
        }
        return site.http("").options("/v1/jobs", headers=headers).headers

    assert preflight(demo, PORTAL)["access-control-allow-origin"] == PORTAL
    assert "access-control-allow-credentials" not in preflight(demo, PORTAL)
    assert "access-control-allow-origin" not in preflight(demo, "https://other.example")
    assert "access-control-allow-origin" not in preflight(embedded, PORTAL)


@pytest.mark.long
def test_a_second_server_is_told_what_is_in_its_way(demo):
    taken = demo.command("serve", "--port", demo.port)
    assert (taken.returncode, "--port" in taken.stderr) == (2, True)
    shared = demo.command("serve", "--port", 0)
    assert (shared.returncode, "Another server uses" in shared.stderr) == (2, True)


@pytest.mark.long
def test_keys_are_managed_from_the_command_line(demo):
    def cams(*arguments):
        done = demo.command(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    cams("project", "create", "lab")
    cams("project", "quota", "lab", "--queued-jobs", 7)
    assert re.search(r"^lab\t.*\t0 of 7\t", cams("project", "list"), re.MULTILINE)
    http = demo.http(cams("key", "create", "lab", "viewer", "--read-only").strip())
    assert http.get("/v1/session").json()["read_only"]
    cams("key", "revoke", "lab", cams("key", "list", "lab").splitlines()[1].split()[0])
    assert http.get("/v1/session").status_code == 401


def test_the_client_does_not_wait_for_a_server_that_never_answered():
    client = Client(f"http://127.0.0.1:{free_port()}", "key", patience=10**6)
    with client, pytest.raises(ServerError, match="cannot be reached"):
        client.job("b222222222")


def test_it_resumes_after_a_kill_and_after_ctrl_c(tmp_path, small_cohort):
    parameters = {"shards": [4, 40], "wait": 0.15, "numbers": 10_000}
    with Installation(tmp_path, lease_seconds=3600, attempts=2) as site:
        client = site.serve().client()
        job = client.submit(client.create_dataset(*small_cohort), parameters, "toy")
        eventually(lambda: len(site.shards("end")) >= 10)
        site.api.kill()
        site.serve()
        eventually(lambda: len(site.shards("end")) >= 20)
        with site.http().stream("GET", f"/v1/jobs/{job.id}/events") as events:
            assert site.api.terminate(signal.SIGINT) == 0
            assert events.read().startswith(b"data: ")
        assert len(site.shards("end")) < 44
        site.serve()
        assert digests(client, job) == undisturbed(small_cohort, parameters)
        runs = Counter(shard[:2] for shard in site.shards("end"))
    # Only a shard that had ended but not committed at the kill, on one of two threads, runs twice.
    assert len(runs) == 44
    assert runs.total() <= 44 + 2


@pytest.mark.long
def test_a_shard_that_kills_the_server_fails_only_its_own_job(tmp_path, small_cohort):
    innocent = {"shards": [1], "wait": 2, "seed": 1}
    with Installation(tmp_path, attempts=3) as site:
        client = site.serve().client()
        dataset = client.create_dataset(*small_cohort)
        bystander = client.submit(dataset, innocent, "toy")
        eventually(lambda: site.shards("start"))
        poison = {"fault": "crash", "shards": [1], "seed": 2}
        body = {"kind": "toy", "dataset_id": dataset.id, "parameters": poison}
        with suppress(httpx.TransportError):  # It may die before it answers.
            site.http().post("/v1/jobs", json=body)
        for _ in range(3):
            eventually(lambda: not site.api.running)
            site.api.start()
        site.api.wait_until(site.answers)
        assert digests(client, bystander) == undisturbed(small_cohort, innocent)
        (failed,) = client.jobs(state="failed")
        assert "failed 3 times. The last time, its worker died" in failed.error
