"""Format 1 opens by the rules of its own time, and its folders are left as they are."""

import shutil

import pytest

import cams
from cams.jobs.manifest import MANIFEST, files_in, read_manifest
from cams_store.lifecycle import restart_jobs, start_waiting_jobs
from cams_store.records import rename
from cams_store.schema import migrate
from cams_store.settings import Settings
from cams_store.store import Store
from cams_store.submissions import JobRequest, submit_job
from cams_store.tables import jobs, shards
from cams_worker.runner import Runner
from tests.released import reading
from tests.released.analyses import FOLDERS
from tests.released.comparing import assert_kept
from tests.service.stepping import row, work


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


@pytest.mark.parametrize("most_missing", [0.0, 0.1, 1.0])
def test_genes_keep_their_names_under_another_filter(most_missing, released, recorded, monkeypatch):
    monkeypatch.setattr("cams_core.prepare.MAX_MISSING", most_missing)
    before = contents(released / "survival")
    result = cams.load_result(released / "survival")
    for name in result.subtypes["subtype_id"]:
        then = recorded["opened"]["survival"][name]["subtype"]
        assert_kept(then, reading.plain(result.subtype(name)))
    assert contents(released / "survival") == before


@pytest.mark.parametrize("name", FOLDERS)
def test_every_file_of_a_folder_is_known(name, released):
    assert sorted(read_manifest(released / name).files) == files_in(released / name)


@pytest.mark.parametrize("name", ["binary", "prognosis", "validation", "de"])
def test_saving_again_gives_the_same_tables_in_todays_format(name, released, recorded, tmp_path):
    cams.load_result(released / name).save(tmp_path)
    assert (tmp_path / MANIFEST).is_file()
    assert cams.load_result(tmp_path).summary.format_version == 2
    tables = {file: rows for file, rows in recorded["files"][name].items() if ".tsv" in file}
    assert_kept(tables, reading.files(tmp_path))


def test_another_dataset_is_refused(released, tmp_path):
    shutil.copytree(released / "survival", tmp_path, dirs_exist_ok=True)
    shutil.copytree(released / "de/dataset", tmp_path / "dataset", dirs_exist_ok=True)
    with pytest.raises(cams.InputError, match="not the one that was searched"):
        cams.load_result(tmp_path)


@pytest.mark.slow
def test_the_releases_unfinished_jobs_start_anew(released, recorded, tmp_path):
    shutil.copytree(released / "server", tmp_path / "data")
    ids = [recorded["ids"]["jobs"][name] for name in ("prognosis", "validation")]
    urls = dict.fromkeys(["database_url", "broker_url", "storage_url"], "")
    with Store(Settings(data_dir=tmp_path / "data", **urls)) as store:
        migrate(store.database)
        assert row(store, ids[0]).verdict == "predictive"
        halfway = {"state": "running", "stage": 1, "verdict": None, "folder": None, "files": None}
        store.database.execute(jobs.update().where(jobs.c.id.in_(ids)).values(halfway))
        refused = jobs.update().where(jobs.c.id == ids[1])
        store.database.execute(refused.values(parameters={"since_removed": 1}))
        step = {"job_id": ids[0], "stage": 1, "number": -1, "turn": 0, "failures": 0}
        store.database.execute(shards.insert().values(**step, version="0.1.0", state="ready"))

        assert work(store) == []
        assert store.database.write(restart_jobs) == 2
        start_waiting_jobs(store)
        for _ in range(20):
            Runner(store).work()
        restarted, failed = (row(store, job) for job in ids)
        assert (restarted.state, restarted.verdict) == ("succeeded", "prognostic")
        assert (failed.state, failed.error) == ("failed", "There is no parameter 'since_removed'.")


def test_the_releases_jobs_can_be_named_and_their_requests_repeated(released, recorded, tmp_path):
    shutil.copytree(released / "server", tmp_path / "data")
    urls = dict.fromkeys(["database_url", "broker_url", "storage_url"], "")
    with Store(Settings(data_dir=tmp_path / "data", **urls)) as store:
        migrate(store.database)
        job = row(store, recorded["ids"]["jobs"]["validation"])
        assert job.name is None and job.idempotency_key
        store.database.write(rename, jobs, job.id, "Confirmation")
        assert row(store, job.id)._asdict() == job._asdict() | {"name": "Confirmation"}
        request = JobRequest(job.kind, job.dataset_id, job.parameters)
        assert submit_job(store, job.project_id, request, job.idempotency_key) == job.id
