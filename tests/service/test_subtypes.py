"""A search's results over HTTP are those of `cams run`."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from cams import ServerError
from cams.search.result import SearchResult
from tests.service.cohorts import QUICK_SEARCH, differences


@pytest.fixture(scope="module")
def local(embedded, small_cohort, tmp_path_factory):
    return run(embedded, small_cohort, tmp_path_factory.mktemp("local"), "--threads", 1)


def run(installation, cohort, out, *flags, token=""):
    settings = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK_SEARCH.items()]
    arguments = [cohort[0], "--clinical", cohort[1], "--out", out, *settings, *flags]
    done = installation.command("run", *arguments, CAMS_TOKEN=token)
    assert done.returncode == 0, done.stderr
    return out


def test_run_writes_the_same_folder_through_a_server(
    embedded, project, small_cohort, local, tmp_path
):
    remote = run(embedded, small_cohort, tmp_path, "--server", embedded.url, token=project.token)
    assert len(list(project.client.jobs(state="succeeded"))) == 1
    assert differences(local, remote) == []
    assert SearchResult.load(remote).verdict != "none"


def test_a_refused_run_gives_one_message(embedded, project, small_cohort, tmp_path):
    arguments = [small_cohort[0], "--clinical", small_cohort[1], "--outcome", "relpase"]
    done = embedded.command(
        "run", *arguments, "--out", tmp_path, "--server", embedded.url, CAMS_TOKEN=project.token
    )
    assert done.returncode == 2
    assert "relpase" in done.stderr
    assert "Traceback" not in done.stderr


def test_rows_details_and_genes_equal_the_local_ones(searched, local):
    expected, client, job = SearchResult.load(local), searched.client, searched.job
    rows = client.subtypes(job)
    assert list(rows["subtype_id"]) == [f"{job.id}-{rank}" for rank in rows["rank"]]
    assert_same(rows.drop(columns="subtype_id"), expected.subtypes.drop(columns="subtype_id"))
    for rank in (1, len(rows)):
        subtype = client.subtype(f"{job.id}-{rank}").model_dump_json()
        local_ids = subtype.replace(job.id, expected.summary.prefix)
        assert local_ids == expected.subtype(rank).model_dump_json()
    assert_same(client.genes(f"{job.id}-1", "standard"), expected.gene_table(1, "standard"))
    assert_same(client.table(f"/jobs/{job.id}/cohort/genes"), expected.gene_table("cohort"))
    summary = client.request("GET", f"/jobs/{job.id}/summary")
    assert summary["verdict"] == job.verdict == expected.verdict


def assert_same(served, local):
    assert json.loads(served.to_json(double_precision=15)) == json.loads(
        local.to_json(double_precision=15)
    )


def test_filters_agree_with_the_result_file(searched):
    client, job = searched.client, searched.job
    everything = client.request("GET", f"/jobs/{job.id}/files/result.json")["subtypes"]
    leaders = {row["family"]: row["rank"] for row in reversed(everything)}
    filters = {
        ("patient", "PATIENT030"): lambda row: "PATIENT030" in row["patients"],
        ("verdict", "none"): lambda row: row["verdict"] == "none",
        ("family", 1): lambda row: row["family"] == 1,
        ("max_p", 0.5): lambda row: row["p_association"] <= 0.5,
        ("min_patients", 30): lambda row: row["patients_in_subtype"] >= 30,
        ("min_n01", 1): lambda row: (row["n01"] or 0) >= 1,
        ("leaders", True): lambda row: leaders[row["family"]] == row["rank"],
    }
    for (name, value), keeps in filters.items():
        expected = [row["rank"] for row in everything if keeps(row)]
        assert expected, name
        assert list(client.subtypes(job, **{name: value})["rank"]) == expected
    gene = everything[-1]["identifier_genes"][0]
    assert everything[-1]["rank"] in set(client.subtypes(job, gene=gene)["rank"])
    assert client.subtypes(job, gene="no such gene").empty

    by_size = sorted(everything, key=lambda row: -row["patients_in_subtype"])
    paged = client.items(f"/jobs/{job.id}/subtypes", page_size=7, sort="-patients_in_subtype")
    assert [row["rank"] for row in paged] == [row["rank"] for row in by_size]


def test_large_arrays_mapped_from_disk_give_the_same_subtypes(local, tmp_path, monkeypatch):
    monkeypatch.setattr("cams.jobs.arrays.MAPPED_BYTES", 1000)
    expected = SearchResult.load(local)
    expected.save(tmp_path / "mapped")
    search = SearchResult.load(tmp_path / "mapped")
    assert isinstance(search.findings.in_subtypes.z_counts.base, np.memmap)
    assert search.subtype(1) == expected.subtype(1)


def test_downloads_hold_every_row(searched):
    path = f"/v1/jobs/{searched.job.id}"
    table = searched.http.get(f"{path}/subtypes?format=tsv&page_size=1").content
    assert table == searched.http.get(f"{path}/files/subtypes.tsv").content
    genes = searched.http.get(f"/v1/subtypes/{searched.job.id}-1/genes?format=csv").text
    assert len(pd.read_csv(io.StringIO(genes))) == 300


@pytest.mark.parametrize("rank", ["0", "99999", "cohort", "", "1-1", "9" * 5000])
def test_an_unknown_subtype_is_not_found(searched, rank):
    with pytest.raises(ServerError, match="no such subtype") as refusal:
        searched.client.subtype(f"{searched.job.id}-{rank}")
    assert refusal.value.status == 404
