"""Keys, projects, sessions and quotas."""

import re

import httpx
import pytest

from cams import ServerError
from tests.service.cohorts import QUICK_SEARCH
from tests.service.processes import eventually

OPEN_TO_ALL = {"/healthz", "/readyz"}


@pytest.fixture(scope="module")
def operations(embedded):
    """Every (method, path, description) of the OpenAPI document, so new routes are covered."""
    paths = embedded.http().get("/openapi.json").json()["paths"]
    return [(verb.upper(), path, spec) for path in paths for verb, spec in paths[path].items()]


@pytest.fixture(scope="module")
def owned(embedded, searched):
    """Something of the searched project for each kind of id in a path."""
    webhook = {"url": f"http://127.0.0.1:{embedded.hook_port}/unused"}
    return {
        "project_id": searched.id,
        "key_id": embedded.new_key(searched.id)["id"],
        "file_id": searched.client.dataset(searched.dataset).files["expression_file"][0],
        "dataset_id": searched.dataset.id,
        "job_id": searched.job.id,
        "subtype_id": f"{searched.job.id}-1",
        "webhook_id": searched.client.request("POST", "/webhooks", webhook)["id"],
    }


def filled(path, ids):
    def value(match):
        assert match[1] in ids or not match[1].endswith("_id"), f"Add a {match[1]} to `owned`."
        return ids.get(match[1], "1")

    return re.sub(r"\{(\w+)\}", value, path)


def test_no_route_works_without_a_valid_key(embedded, searched, operations, owned):
    revoked = embedded.new_key(searched.id)
    embedded.client().request("DELETE", f"/projects/{searched.id}/keys/{revoked['id']}")
    strangers = [embedded.http(token) for token in ("", "cams_wrong", revoked["token"])]
    assert len(operations) > 30
    for method, path, _ in operations:
        for http in strangers:
            response = http.request(method, filled(path, owned))
            assert response.status_code == (200 if path in OPEN_TO_ALL else 401), (method, path)


def test_a_body_is_not_read_before_the_key_is_checked(embedded):
    headers = {"content-type": "application/json"}
    assert embedded.http("").post("/v1/jobs", content=b"{", headers=headers).status_code == 401


def test_no_route_shows_another_projects_key_anything(searched, project, operations, owned):
    unknown = {name: re.sub(r"^\w+", "b222222222", id) for name, id in owned.items()}
    for method, path, _ in operations:
        if path == "/v1/demo":  # It takes nothing that could name another project's data.
            continue
        # The owner asks first, so that whatever the server caches is there to be leaked.
        own = searched.http.get(filled(path, owned)) if method == "GET" else None
        response = project.http.request(method, filled(path, owned))
        assert not any(id in response.text for id in owned.values()), (method, path)
        if "{" in path:
            assert response.status_code in (403, 404), (method, path)
            assert response.text == project.http.request(method, filled(path, unknown)).text
            if own is not None and response.status_code == 404:
                assert own.text != response.text, path
    assert searched.client.job(searched.job).state == "succeeded"


def test_ids_in_a_body_do_not_reach_into_another_project(project, dataset, owned):
    (own_file,) = dataset.files["expression_file"]
    roles = ("expression_file", "clinical_file", "annotation_file", "gene_sets_file")
    bodies = [("datasets", {"expression_file": own_file, role: owned["file_id"]}) for role in roles]
    bodies.append(("datasets/pool", {"datasets": [dataset.id, owned["dataset_id"]]}))
    search = {"kind": "subtype_search", "parameters": QUICK_SEARCH}
    follow_up = {"kind": "toy", "parameters": {"source_job_id": owned["job_id"]}}
    for path in ("jobs", "jobs/estimate"):
        bodies.append((path, search | {"dataset_id": owned["dataset_id"]}))
        bodies.append((path, follow_up | {"dataset_id": dataset.id}))
    for path, body in bodies:
        assert project.http.post(f"/v1/{path}", json=body).status_code == 404, body


def test_a_read_only_key_changes_nothing(embedded, searched, operations, owned):
    reader = embedded.http(embedded.new_key(searched.id, read_only=True)["token"])
    for method, path, spec in operations:
        if method != "GET" and not spec.get("x-read-only"):
            assert reader.request(method, filled(path, owned)).status_code == 403, (method, path)
    assert reader.get(f"/v1/subtypes/{owned['subtype_id']}").status_code == 200
    body = {"kind": "toy", "dataset_id": owned["dataset_id"], "parameters": {}}
    assert reader.post("/v1/jobs/estimate", json=body).status_code == 200


def test_keys_and_sessions_are_not_stored(embedded, project):
    cookie = project.http.post("/v1/session").cookies["cams_session"]
    stored = b"".join(path.read_bytes() for path in embedded.data_dir.glob("cams.db*"))
    assert project.id.encode() in stored
    for secret in (project.token, cookie, embedded.token):
        assert secret.encode() not in stored


@pytest.fixture
def browser(embedded, project):
    """Signed in by key, and from then on sending only its cookie."""
    browser = embedded.http("")
    response = browser.post("/v1/session", headers={"Authorization": f"Bearer {project.token}"})
    assert {"httponly", "samesite=lax"} <= set(response.headers["set-cookie"].lower().split("; "))
    return browser


def test_a_cookie_changes_things_only_from_the_servers_own_pages(embedded, project, browser):
    assert browser.get("/v1/session").json()["project"]["id"] == project.id
    expected = [
        ({"Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": embedded.url}, 201),
        ({"Sec-Fetch-Site": "cross-site", "Origin": embedded.url}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({}, 403),
    ]
    for headers, status in expected:
        response = browser.post("/v1/files?name=a", content=b"a", headers=headers)
        assert response.status_code == status, headers


def test_signing_out_ends_the_session_on_the_server(embedded, browser):
    cookie = {"Cookie": f"cams_session={browser.cookies['cams_session']}"}
    assert browser.delete("/v1/session", headers={"Origin": embedded.url}).status_code == 204
    assert not browser.cookies
    assert browser.get("/v1/session", headers=cookie).status_code == 401


def test_revoking_a_key_ends_its_sessions(embedded, project, browser):
    (key,) = embedded.client().items(f"/projects/{project.id}/keys")
    embedded.client().request("DELETE", f"/projects/{project.id}/keys/{key['id']}")
    assert browser.get("/v1/session").status_code == 401


def test_a_keys_session_makes_no_sign_in_link(embedded, browser):
    link = f"{embedded.url}/sign-in?code={browser.cookies['cams_session']}"
    assert not httpx.get(link).cookies


def test_the_storage_quota_counts_what_is_kept(embedded):
    http = embedded.http(embedded.new_project(storage_bytes=100)[1])
    first = http.post("/v1/files?name=a", content=b"x" * 60).json()
    assert http.post("/v1/files?name=b", content=b"x" * 60).status_code == 413
    without_length = http.post("/v1/files?name=b", content=iter([b"x" * 30, b"x" * 30]))
    assert "60 of its 100 bytes" in without_length.json()["detail"]
    http.delete(f"/v1/files/{first['id']}")
    assert http.post("/v1/files?name=b", content=b"x" * 100).status_code == 201


def set_quotas(installation, project, **quotas):
    return installation.client().request("PATCH", f"/projects/{project.id}", {"quotas": quotas})


def test_the_queue_quota_counts_unfinished_jobs(embedded, project, dataset):
    set_quotas(embedded, project, queued_jobs=1)
    job = project.client.submit(dataset, {"shards": [1], "wait": 600}, "toy")
    body = {"kind": "toy", "dataset_id": dataset.id, "parameters": {}}
    refused = project.http.post("/v1/jobs", json=body)
    project.client.cancel(job)
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
    assert project.http.post("/v1/jobs", json=body).status_code == 202
    assert set_quotas(embedded, project, queued_jobs=None)["quotas"]["queued_jobs"] == 100


def test_a_job_too_large_is_refused_with_its_cost(embedded, project, dataset, small_cohort):
    set_quotas(embedded, project, job_seconds=3600)
    client, huge = project.client, {"shards": [1000], "wait": 90}
    with pytest.raises(ServerError, match=r"CPU seconds \(.* hours\).*3,600") as refusal:
        client.submit(dataset, huge, "toy")
    assert refusal.value.status == 422

    # With both threads busy, the next dataset is still unread when its job comes.
    blocker = client.submit(dataset, {"shards": [2], "wait": 100, "seed": 102}, "toy")
    eventually(lambda: len(embedded.shards("start", 102)) == 2)
    early = client.submit(client.create_dataset(*small_cohort), huge, "toy")
    client.cancel(blocker)
    assert early.waits_for == "dataset"
    with pytest.raises(ServerError, match=r"CPU seconds.*3,600"):
        client.wait(early)


def test_the_request_rate_is_limited_for_each_project(embedded, project):
    http = embedded.http(embedded.new_project(requests_per_minute=2)[1])
    responses = [http.get("/v1/jobs") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 1 <= int(responses[-1].headers["retry-after"]) <= 30
    assert project.http.get("/v1/jobs").status_code == 200
