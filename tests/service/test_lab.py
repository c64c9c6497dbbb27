"""A lab's set-up: nginx, two API processes, PgBouncer, Redis over TLS, S3 without bulk delete."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urljoin

import httpx
import pytest

from tests.needs import ROOT
from tests.service.cohorts import digests, undisturbed
from tests.service.installation import Installation
from tests.service.processes import eventually
from tests.service.races import assert_downloads_are_whole_or_gone
from tests.service.servers import Nginx, PgBouncer, TlsRedis, self_signed

PREFIX = "/app"  # The web app's own files lie under a path of this name too.


def documented_proxy(port):
    """The manual's settings. Under compose the proxy's address is not the loopback's first."""
    manual = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)[1]
    return "proxy_bind 127.0.0.2;\n" + manual.replace("8000", str(port)).replace("/cams", PREFIX)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, postgresql, s3):
    folder = tmp_path_factory.mktemp("lab")
    certificate, locked = self_signed(folder / "certificate.pem"), folder / "locked"
    gateway = f"""client_max_body_size 0;
        location / {{
            if ($args ~ "^delete") {{ return 501; }}
            if (-f {locked}-$request_method) {{ return 403; }}
            proxy_set_header Host $http_host;
            proxy_pass {s3.environment["AWS_ENDPOINT"]};
        }}"""
    with ExitStack() as stack:
        keep = stack.enter_context
        broker = keep(TlsRedis(folder / "redis", certificate)).new_database()
        settings = {
            "database_url": keep(PgBouncer(postgresql)).new_database(),
            "broker_url": f"{broker}?ssl_ca_certs={certificate}",
            "storage_url": s3.new_prefix(),
            "admin_token": "",
            "root_path": PREFIX,
        }
        environment = s3.environment | {
            "AWS_ENDPOINT": keep(Nginx(folder / "gateway", gateway)).url,
            "CELERY_BROKER_URL": "memory://another-programs",
        }
        first, second = (keep(Installation(folder / n, environment, **settings)) for n in "ab")
        first.add_worker(wait=False)
        first.serve()
        second.serve()
        first.token = second.token = (first.data_dir / "token").read_text()
        proxy = keep(Nginx(folder / "proxy", documented_proxy(first.port), certificate))
        options = {"base_url": proxy.url + PREFIX, "verify": False, "timeout": 60}
        yield SimpleNamespace(
            first=first,
            second=second,
            browser=lambda: keep(httpx.Client(**options)),
            refuse_deletes=folder / "locked-DELETE",
        )


@pytest.fixture(scope="module")
def dataset(lab, small_cohort):
    return lab.first.client().create_dataset(*small_cohort)


def test_a_job_runs_through_all_of_it(lab, dataset, small_cohort):
    parameters = {"shards": [20, 20], "numbers": 10_000}
    job = lab.first.client().submit(dataset, parameters, "toy")
    assert digests(lab.second.client(), job) == undisturbed(small_cohort, parameters)
    assert lab.browser().get("/readyz").status_code == 200
    assert "step failed" not in lab.first.workers[0].log


def test_no_request_fails_behind_the_pooler(lab, dataset):
    http = lab.first.http()
    with ThreadPoolExecutor(8) as pool:
        assert {each.status_code for each in pool.map(http.get, ["/v1/datasets"] * 80)} == {200}


def test_both_processes_take_the_token_and_each_others_sessions(lab):
    for one, other in [(lab.first, lab.second), (lab.second, lab.first)]:
        cookie = {
            "Cookie": f"cams_session={one.http().post('/v1/session').cookies['cams_session']}"
        }
        assert other.http("").get("/v1/session", headers=cookie).json()["administrator"]
        assert other.http().get("/metrics").status_code == 200
    assert "in the first server's data folder" in lab.second.api.log
    assert not (lab.second.data_dir / "token").exists()


def test_a_quota_of_requests_counts_both_processes(lab):
    token = lab.first.new_project(requests_per_minute=3)[1]
    both = [lab.first.http(token), lab.second.http(token)]
    assert [http.get("/v1/jobs").status_code for http in both * 3] == [200] * 3 + [429] * 3


def test_the_app_and_the_reference_load_through_the_proxy(lab):
    browser = lab.browser()
    for path in ("/", "/docs"):
        page = browser.get(path)
        base = re.search(r'<base href="(.*?)"|$', page.text)[1] or ""
        files = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))"', page.text)
        assert len(files) >= 2
        for file in files:
            assert browser.get(urljoin(urljoin(str(page.url), base), file)).status_code == 200, file


@pytest.mark.parametrize("path", ["/app/main.js", "/app/app/main.js", "//app/main.js", "/app", "/"])
def test_the_prefix_may_arrive_whole_in_part_or_not_at_all(lab, path):
    response = lab.first.http("").get(lab.first.url + path)
    assert response.status_code == 200
    assert path.endswith(".js") or '<base href="/app/">' in response.text


def test_the_cookie_is_secure_behind_tls_and_only_there(lab):
    key = {"Authorization": f"Bearer {lab.first.token}"}
    assert "; Secure" in lab.browser().post("/v1/session", headers=key).headers["set-cookie"]
    direct = lab.first.http()
    silent_proxy = direct.post("/v1/session", headers={"Origin": "https://lab.example"})
    assert "; Secure" in silent_proxy.headers["set-cookie"]
    assert "; Secure" not in direct.post("/v1/session").headers["set-cookie"]


def test_large_uploads_and_events_pass_the_proxy(lab, dataset):
    browser = lab.browser()
    browser.headers["Authorization"] = f"Bearer {lab.first.token}"
    assert browser.post("/v1/files?name=a", content=bytes(6 * 2**20)).json()["size"] == 6 * 2**20
    job = lab.first.client().submit(dataset, {"shards": [1], "wait": 600}, "toy")
    with browser.stream("GET", f"/v1/jobs/{job.id}/events") as events:
        assert job.id in next(events.iter_lines())
    lab.first.client().cancel(job)


def test_what_the_store_has_not_erased_shows_as_pending(lab, s3):
    http = lab.first.http()
    file_id = http.post("/v1/files?name=a", content=b"a").json()["id"]

    def stored():
        return any(file_id in entry["path"] for entry in s3.store().list().collect())

    lab.refuse_deletes.touch()
    assert http.delete(f"/v1/files/{file_id}").status_code == 204
    assert stored()
    assert lab.first.metrics()["cams_trash_pending", ()] >= 1
    lab.refuse_deletes.unlink()
    eventually(lambda: lab.first.metrics()["cams_trash_pending", ()] == 0)
    assert not stored()


def test_downloads_from_a_bucket_that_race_a_delete(lab, dataset):
    assert_downloads_are_whole_or_gone(lab.first.client(), lab.second.http(), dataset, rounds=4)
