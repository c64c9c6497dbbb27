"""Finished work is never lost or mixed, and the user's own files stay where they are."""

import shutil
from pathlib import Path

import pytest

import cams
from cams.jobs.folder import filling
from cams.jobs.manifest import files_in, read_manifest
from tests.released.conftest import released  # noqa: F401

QUICK = ["--outcome=relapse", "--shuffles=1", "--permutations=99", "--max-subtypes=5"]
QUICK += ["--proposers=trees", "--no-programs"]


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in files_in(Path(folder))}


def put(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("mine")
    return dict.fromkeys(names, b"mine")


@pytest.fixture
def search(command, small_cohort):
    return lambda *words: command(
        "run", small_cohort[0], "--clinical", small_cohort[1], *QUICK, *words
    )


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr("cams.jobs.local.run_stages", lambda *_: pytest.fail("The work began."))


@pytest.mark.slow
def test_a_whole_earlier_result_moves_and_nothing_else(search):
    own = put("data/cohort.tsv", "models/mine.json", "dataset/notes.txt", "earlier/1", "notes.txt")
    assert search("--out", ".", "--leading-families", "1")[0] == 0
    first = {name: content for name, content in contents(".").items() if name not in own}
    assert {"signature.tsv", "risks.tsv", "data/follow_up.json"} < first.keys()

    assert search("--out", ".", "--no-follow-up")[0] == 0
    assert contents("earlier/2") == first
    assert cams.load_result("earlier/2").models
    assert own.items() <= contents(".").items()
    assert not Path("signature.tsv").exists()
    assert cams.load_result(".").follow_up is None


@pytest.mark.parametrize("name", ["survival", "prognosis", "validation", "de"])
def test_a_result_of_format_1_moves_whole(name, released, toy, command):  # noqa: F811
    shutil.copytree(released / name, "out")
    put("out/data/cohort.tsv", "out/models/mine.json")
    toy().save("out")
    assert contents("out/earlier/1") == contents(released / name)
    assert Path("out/data/cohort.tsv").exists() and Path("out/models/mine.json").exists()


@pytest.mark.parametrize("name", ["report.html", "result.json", "data", "data/summary.json"])
def test_a_file_of_the_users_in_the_way_stops_the_work_before_it_starts(search, no_work, name):
    own = put(name)
    status, _, errors = search("--out", ".")
    assert (status, f"holds '{name}'" in errors) == (2, True)
    assert contents(".") == own


def test_a_file_that_appears_meanwhile_costs_nothing(tmp_path):
    with pytest.raises(cams.InputError, match=r"The result is in .*result-1"):  # noqa: SIM117
        with filling(tmp_path) as scratch:
            (scratch / "genes.tsv").write_text("ours")
            (tmp_path / "genes.tsv").write_text("mine")
    assert contents(tmp_path) == {"genes.tsv": b"mine", "result-1/genes.tsv": b"ours"}


@pytest.mark.parametrize("more", [[], ["--no-follow-up"]])
def test_gene_sets_that_match_no_gene_are_refused_at_once(search, no_work, more):
    Path("sets.gmt").write_text("set\tna\tTP53\tMYC\n")
    status, _, errors = search("--gene-sets", "sets.gmt", "--out", "new/deep/out", *more)
    assert (status, "No gene of the gene sets was measured" in errors) == (2, True)
    assert not Path("new").exists()


def test_a_server_refuses_such_gene_sets_when_the_job_is_sent(project, small_cohort, tmp_path):
    (tmp_path / "sets.gmt").write_text("set\tna\tTP53\tMYC\n")
    client = project.client
    dataset = client.create_dataset(*small_cohort, gene_sets=tmp_path / "sets.gmt")
    with pytest.raises(cams.ServerError, match="No gene of the gene sets was measured"):
        client.submit(client.dataset(dataset, wait=True), {"outcome": "relapse"})


def test_a_folder_that_cannot_be_made_is_refused_at_once(search, no_work):
    put("file")
    assert "cannot be written" in search("--out", "file/out")[2]


@pytest.mark.parametrize("out", ["search", "search/."])
def test_a_job_cannot_displace_what_it_builds_on(released, command, no_work, out):  # noqa: F811
    shutil.copytree(released / "survival", "search")
    new, (model,) = released / "inputs/new_expression.tsv", Path("search/models").iterdir()
    for words in (["prognosis", "search"], ["modules", "search", 1], ["validate", model, new]):
        assert "own folder" in command(*words, "--out", out)[2]
    assert contents("search") == contents(released / "survival")


def test_a_failed_report_leaves_the_result(toy, tmp_path):
    result = toy(fault="report")
    with pytest.warns(UserWarning, match="saved, but its report failed: KeyError"):
        result.save(tmp_path)
    assert type(result).load(tmp_path).summary == result.summary
    assert result.sentence in (tmp_path / "report.html").read_text()


def test_so_it_does_on_a_worker_and_its_download_moves_whole(project, small_cohort, tmp_path):
    job = project.client.run("toy", {"fault": "report"}, tmp_path, *small_cohort)
    assert job.state == "succeeded"
    assert "could not be drawn (KeyError)" in (tmp_path / "report.html").read_text()
    assert "dataset/values.npy" in read_manifest(tmp_path).files
    first = contents(tmp_path)
    project.client.download(job, tmp_path)
    assert contents(tmp_path / "earlier/1") == first


def test_figures_replace_only_figures(released, command):  # noqa: F811
    assert command("figures", released / "prognosis", "--out", "drawn")[0] == 0
    first = contents("drawn")
    assert command("figures", released / "validation", "--out", "drawn")[0] == 0
    assert contents("drawn")["accuracy.tsv"] != first["accuracy.tsv"]
    own = put("own/accuracy.tsv")
    assert "'accuracy.tsv'" in command("figures", released / "prognosis", "--out", "own")[2]
    assert [*contents("own").values()] == [*own.values()]
