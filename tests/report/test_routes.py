"""Figures and the app's files over HTTP."""

import io

import pandas as pd
import pytest


@pytest.fixture
def subtype(searched):
    return f"/v1/subtypes/{searched.job.id}-1"


@pytest.mark.parametrize(
    ("format", "media_type", "start"),
    [
        ("svg", "image/svg+xml", b"<svg"),
        ("png", "image/png", b"\x89PNG"),
        ("pdf", "application/pdf", b"%PDF"),
        ("json", "application/json", b'{"layer"'),
    ],
)
def test_a_figure_comes_in_each_format(searched, subtype, format, media_type, start):
    answer = searched.http.get(f"{subtype}/figures/heatmap", params={"format": format})
    assert answer.headers["content-type"] == media_type
    assert answer.content.startswith(start)
    assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_every_listed_figure_has_its_table(searched, subtype):
    tables = {}
    for owner in (f"/v1/jobs/{searched.job.id}", subtype):
        for figure in searched.http.get(f"{owner}/figures").json()["items"]:
            answer = searched.http.get(f"{owner}/figures/{figure['name']}?format=tsv")
            tables[figure["name"]] = pd.read_table(io.BytesIO(answer.raise_for_status().content))
    inside = tables["heatmap"].query("inside_subtype")["sample"]
    assert sorted(inside) == searched.http.get(subtype).json()["patients"]
    runs = tables["search_null"].groupby("score")["runs"].sum()
    assert len(runs) >= 4 and set(runs) == {99}


def test_figures_and_pages_belong_to_their_project(embedded, searched, project, subtype):
    job = f"/v1/jobs/{searched.job.id}"
    for path in (f"{job}/figures/fdr", f"{job}/page", f"{subtype}/figures", f"{subtype}/page"):
        callers = (searched.http, project.http, embedded.http(""))
        assert [http.get(path).status_code for http in callers] == [200, 404, 401]
    assert searched.http.get(f"{subtype}/figures/absent").status_code == 404
    assert searched.http.get(f"{job}/figures?gene=GENE1").status_code == 409


def test_the_app_needs_no_key_and_is_cached_until_it_changes(embedded):
    http = embedded.http("")
    assert "default-src 'self'" in http.get("/").headers["content-security-policy"]
    tag = http.get("/app/main.js").headers["etag"]
    assert http.get("/app/main.js", headers={"If-None-Match": tag}).status_code == 304
    assert http.get("/app/absent.js").status_code == 404
