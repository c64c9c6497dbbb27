"""What a program that calls the API can rely on."""

from typing import get_args

import pytest

from cams_core.inference.verdicts import Verdict
from tests.service.races import assert_downloads_are_whole_or_gone


def test_each_route_refuses_the_query_parameters_that_it_does_not_document(searched):
    ids = {"job_id": searched.job.id, "subtype_id": f"{searched.job.id}-1"}
    checked = 0
    for path, route in searched.http.get("/openapi.json").json()["paths"].items():
        if path.startswith("/v1/") and "get" in route:
            taken = route["get"].get("parameters", [])
            known = sorted(one["name"] for one in taken if one["in"] == "query")
            url = path.format_map({one["name"]: ids.get(one["name"], "1") for one in taken})
            response = searched.http.get(url, params={"colour": "red"})
            assert response.status_code == 422, path
            assert response.json()["detail"] == (
                "There is no query parameter 'colour'. "
                f"This route takes {', '.join(known) or 'none'}."
            )
            checked += 1
    assert checked > 30


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("jobs", rb'{"kind": "subtype_search", "parameters": {"outcome": "\ud800"}}'),
        ("jobs", b'{"kind": "subtype_search", "parameters": {"outcome": "\xed\xa0\x80"}}'),
        ("jobs/estimate", rb'{"kind": "\udfff"}'),
        ("datasets", rb'{"expression_file": "a", "\ud800": 1}'),
        ("subtypes/{}-1/predict", rb'{"patients": {"\ud800": {"GENE1": 1}}}'),
    ],
)
def test_broken_text_is_refused(searched, path, body):
    url, headers = f"/v1/{path.format(searched.job.id)}", {"Content-Type": "application/json"}
    response = searched.http.post(url, content=body, headers=headers)
    assert (response.status_code, "surrogate" in response.text) == (422, True)


def test_every_state_has_a_metric_even_when_nothing_is_in_it(embedded):
    metrics = embedded.metrics()
    assert metrics["cams_shards", ("delayed",)] == 0
    assert ("cams_shards", ("ready",)) in metrics
    assert metrics["cams_jobs", ("differential_expression", "queued")] == 0


def test_the_example_verdict_is_one_that_a_search_returns(project):
    job = project.http.get("/openapi.json").json()["components"]["schemas"]["Job"]
    (example,) = job["properties"]["verdict"]["examples"]
    assert example in get_args(Verdict)


def test_revoking_a_key_ends_its_open_stream(embedded, project, dataset):
    key = embedded.new_key(project.id)
    job = project.client.submit(dataset, {"shards": [1], "wait": 600}, "toy")
    with embedded.http(key["token"]).stream("GET", f"/v1/jobs/{job.id}/events") as events:
        lines = events.iter_lines()
        assert job.id in next(lines)
        embedded.client().request("DELETE", f"/projects/{project.id}/keys/{key['id']}")
        project.client.cancel(job)
        assert '"cancelled"' not in "".join(lines)


def test_downloads_that_race_a_delete(project, dataset):
    assert_downloads_are_whole_or_gone(project.client, project.http, dataset, rounds=5)


@pytest.mark.parametrize("route", ["/subtypes/{}-1/genes", "/jobs/{}/cohort/genes"])
@pytest.mark.parametrize("method", ["corrected", "standard"])
def test_genes_are_filtered_by_their_fdr(searched, route, method):
    path = route.format(searched.job.id)
    genes = searched.client.table(path, method=method)
    limit = genes["fdr"].quantile(0.1, "lower")
    expected = genes["gene"][genes["fdr"] <= limit].tolist()
    assert 0 < len(expected) < len(genes)
    assert searched.client.table(path, method=method, max_fdr=limit)["gene"].tolist() == expected
    query = {"method": method, "max_fdr": limit, "format": "tsv"}
    assert len(searched.http.get(f"/v1{path}", params=query).text.splitlines()) == len(expected) + 1
