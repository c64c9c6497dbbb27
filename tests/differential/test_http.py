"""The job and its routes, on a running server."""

import io

import pandas as pd
import pytest

import cams
from tests.differential.experiments import QUICK, files

KIND = "differential_expression"
PARAMETERS = QUICK | {"treatment": "treatment", "time": "time"}


def test_a_job_gives_the_librarys_result_and_serves_genes_and_clusters(project, tmp_path):
    client, http, paths = project.client, project.http, files(tmp_path)
    dataset = client.create_dataset(*paths)
    job = client.wait(client.submit(dataset, PARAMETERS, KIND))
    local = cams.differential_expression(cams.read_dataset(*paths), **PARAMETERS)
    root = f"/jobs/{job.id}"

    def get(path, **query):
        return client.request("GET", root + path, **query)

    assert job.verdict == local.verdict == get("/differential")["verdict"]
    genes = client.table(f"{root}/genes")
    assert genes[["gene", "fdr", "squared_effect"]].equals(
        local.genes[["gene", "fdr", "squared_effect"]]
    )
    assert get("/genes", called=True)["total"] == local.summary.counts.called
    assert get("/genes", cluster=2)["total"] == local.clusters["size"][1]
    assert get("/genes", max_fdr=0.3)["total"] == (genes["fdr"] <= 0.3).sum()
    assert [row["gene"] for row in get("/genes", search="A/B")["items"]] == ["a/b c"]
    assert (
        get("/genes", sort="-squared_effect", page_size=1)["items"][0]["squared_effect"]
        == genes["squared_effect"].max()
    )
    assert get("/genes/a%2Fb%20c") == local.gene("a/b c").model_dump()
    companions = client.table(f"{root}/co-clustering", gene="g1")
    assert companions["probability"].equals(local.co_clustering("g1")["probability"])
    assert get("/clusters")["total"] == len(local.clusters)
    assert get("/clusters/1") == local.cluster(1).model_dump()
    download = http.get(f"/v1{root}/genes", params={"format": "csv"})
    assert pd.read_csv(io.StringIO(download.text))["gene"].equals(genes["gene"])
    for path in ("/genes/TP53", "/co-clustering?gene=TP53", "/clusters/0", "/clusters/999"):
        assert http.get(f"/v1{root}{path}").status_code == 404
    with pytest.raises((cams.ServerError, ValueError), match="no treatment 'C'"):
        client.wait(client.submit(dataset, PARAMETERS | {"reference": "C"}, KIND))


def test_a_subtypes_modules_run_as_a_job(searched):
    client, subtype_id = searched.client, f"{searched.job.id}-1"
    job = client.wait(client.submit(None, QUICK | {"subtype_id": subtype_id}, KIND))
    try:
        genes = client.table(f"/jobs/{job.id}/genes")
        assert job.verdict == "modules" and genes["fdr"].isna().all()
        assert set(genes["gene"]) == {row.gene for row in client.subtype(subtype_id).outcome_genes}
        assert searched.http.get(f"/v1/jobs/{searched.job.id}/genes").status_code == 409
    finally:
        client.delete(job)


def test_the_gene_list_is_served_while_the_chains_go_on(project, tmp_path):
    client, http, paths = project.client, project.http, files(tmp_path)
    sets, seen = tmp_path / "sets.gmt", []
    sets.write_text("some\t\tg1\tg2\tg3\n")
    dataset = client.create_dataset(*paths, gene_sets=sets)
    alone = client.wait(client.submit(dataset, PARAMETERS | {"clusters": False}, KIND))
    genes, tests = (client.table(f"/jobs/{alone.id}/{name}") for name in ("genes", "gene-sets"))
    assert http.get(f"/v1/jobs/{alone.id}/clusters/1").status_code == 404

    def look_and_cancel(early):
        (job,) = client.jobs(state="running")
        root = f"/v1/jobs/{job.id}"
        seen.extend([early, client.table(f"/jobs/{job.id}/early/genes")])
        seen.append([http.get(root + path).status_code for path in ("/early/page", "/genes")])
        client.cancel(job)

    endless = PARAMETERS | {"evidence": "gene", "burn_in": 100_000, "sweeps": 1_000_000}
    with pytest.raises(cams.ServerError, match="cancelled"):
        client.run(
            KIND, endless, tmp_path / "out", *paths, gene_sets=sets, on_early=look_and_cancel
        )
    (early, served, statuses), (job,) = seen, client.jobs(state="cancelled")
    assert statuses == [200, 409] and http.get(f"/v1/jobs/{job.id}/early/genes").status_code == 409
    assert served.equals(genes) and genes["fdr"].equals(early.genes["fdr"])
    assert tests["p"].equals(early.gene_sets["p"])
