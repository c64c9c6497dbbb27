"""A kind of job needs no code outside its own, and what it saves stays true."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from pydantic import BaseModel

import cams
from cams.jobs.manifest import MANIFEST, files_in, read_manifest
from cams.kinds import KINDS
from cams_core.outcome import Outcome
from cams_core.stages import Stage, finished_share, run_stages
from tests.report import results
from tests.service.cohorts import QUICK_SEARCH
from tests.service.toy import TOY


def test_a_new_kind_saves_opens_and_draws_itself(toy, command, monkeypatch, tmp_path):
    monkeypatch.setitem(KINDS, TOY.name, TOY)
    result = toy()
    cams.save_result(result, "out")
    assert cams.load_result("out").summary == result.summary
    assert "A toy of 3 stages" in (tmp_path / "out/report.html").read_text()
    assert result.sentence in result._repr_html_()
    assert command("figures", "out", "--out", "drawn")[0] == 0
    assert (tmp_path / "drawn/digests.svg").read_text().startswith("<svg")
    with pytest.raises(cams.InputError, match="toy result has no figures for a gene"):
        cams.figures(result, gene="TP53")
    with pytest.raises(cams.InputError, match="of the kind toy"):
        cams.load_differential("out")


def test_a_new_kind_has_its_page_and_figures_on_a_server(project, small_cohort):
    client = project.client
    job = client.wait(client.submit(client.create_dataset(*small_cohort), {}, "toy"))
    path = f"/v1/jobs/{job.id}"
    assert job.name == "A toy"
    assert project.http.get(f"{path}/page").text == "<p>A toy of 3 stages</p>"
    assert [figure["name"] for figure in client.items(f"/jobs/{job.id}/figures")] == ["digests"]
    assert project.http.get(f"{path}/figures/digests").text.startswith("<svg")


@pytest.mark.slow
@pytest.mark.parametrize("make", [results.specific, results.validation, results.modules])
def test_the_manifest_lists_what_was_written_and_the_kind_declared_it(make, tmp_path):
    result = make()
    result.save(tmp_path)
    manifest = read_manifest(tmp_path)
    assert (manifest.kind, manifest.format_version) == (result.summary.kind, 2)
    assert sorted([*manifest.files, MANIFEST]) == files_in(tmp_path)
    assert {name for name in manifest.files if not name.startswith("models/")} <= {*result.files}
    assert cams.load_result(tmp_path).summary == result.summary
    assert "<script>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3, "files": None}, "newer release"),
        ({"files": ["../theirs.txt"]}, "damaged"),
        ({"kind": "other"}, "no kind 'other'"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(toy, tmp_path, change, message):
    toy().save(tmp_path)
    manifest = json.loads((tmp_path / MANIFEST).read_text())
    (tmp_path / MANIFEST).write_text(json.dumps(manifest | change))
    with pytest.raises(cams.InputError, match=message):
        cams.load_result(tmp_path)


def test_a_saved_search_does_not_depend_on_todays_rules(small_cohort, tmp_path, monkeypatch):
    dataset = cams.read_dataset(*small_cohort)
    values = np.array(dataset.values)
    values[:3, 30:39] = np.nan
    settings = QUICK_SEARCH | {"max_subtypes": 5, "follow_up": False, "threads": 1}
    result = cams.find_subtypes(replace(dataset, values=values), **settings)
    result.save(tmp_path)

    monkeypatch.setattr("cams_core.prepare.MAX_MISSING", 0.1)
    monkeypatch.setattr(Outcome, "tested", property(lambda _: pytest.fail("Decided again.")))
    loaded = cams.load_result(tmp_path)
    assert "GENE0" in loaded.gene_ids
    assert loaded.subtype(1) == result.subtype(1)
    assert_frame_equal(loaded.subtypes, result.subtypes)
    assert_frame_equal(loaded.gene_table("cohort"), result.gene_table("cohort"))


class Note(BaseModel):
    value: float | None


def test_stages_hand_on_documents_as_a_worker_would_store_them():
    def shard(state, index):
        return {"notes": [Note(value=[1.5, np.nan][index])], "rows": np.array([index])}

    stage = Stage("notes", "", 1, lambda _: 2, shard, documents={"notes": list[Note]})
    output = run_stages([stage], 1)["notes"]
    assert output["notes"] == [Note(value=1.5), Note(value=None)]
    assert output["rows"].tolist() == [0, 1]


def test_progress_weighs_stages_by_their_time():
    assert finished_share([1, 4, 5], 1, done=1, shards=2) == 0.3
    assert (finished_share([1, 4, 5], 3), finished_share([0], 0)) == (1, 0)
