import pytest

from cams_core.errors import InputError
from cams_store.backup import back_up, restore
from cams_store.keys import Keyring, create_key
from cams_store.lifecycle import start_waiting_jobs
from cams_store.projects import DEFAULT_PROJECT
from cams_store.tables import files, jobs
from cams_store.uploads import file_key
from tests.service.cohorts import undisturbed
from tests.service.installation import Installation
from tests.service.stepping import add_dataset, add_toy, row, stored_digests, work


@pytest.fixture
def bucket(s3, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    return s3.new_prefix


def test_a_backup_in_the_middle_of_a_job_restores_everything(
    open_store, postgresql, bucket, small_cohort, tmp_path
):
    first, second = (
        open_store(postgresql.new_database(), name, storage_url=bucket()) for name in "ab"
    )
    _, token = create_key(first.database, DEFAULT_PROJECT, "portal", read_only=True)
    dataset_id = add_dataset(first, small_cohort)
    finished = add_toy(first, dataset_id, seed=1)
    work(first)
    unfinished = add_toy(first, dataset_id, seed=2, numbers=10_000)
    work(first, 3)
    back_up(first, tmp_path / "backup")
    for prefix in ("jobs", "files"):
        first.blobs.remove(prefix)

    restore(tmp_path / "backup", second)
    assert row(second, finished) == row(first, finished)
    assert stored_digests(second, finished) == undisturbed(small_cohort, {"seed": 1})
    assert Keyring(second.database, "admin").by_token(token).read_only
    start_waiting_jobs(second)
    work(second)
    expected = undisturbed(small_cohort, {"seed": 2, "numbers": 10_000})
    assert stored_digests(second, unfinished) == expected
    with pytest.raises(InputError, match="not empty"):
        restore(tmp_path / "backup", second)


def test_a_damaged_blob_stops_a_backup(open_store, small_cohort, tmp_path):
    store = open_store()
    add_dataset(store, small_cohort)
    file = store.database.rows(files.select())[0]
    (store.blobs.root / file_key(file.id)).write_text("bit rot")
    with pytest.raises(InputError, match="missing or damaged"):
        back_up(store, tmp_path / "backups" / "monday")
    assert list((tmp_path / "backups").iterdir()) == []


def test_the_commands_move_an_embedded_server_to_postgresql(
    open_store, postgresql, small_cohort, tmp_path
):
    source = open_store(name="api")
    job_id = add_toy(source, add_dataset(source, small_cohort))
    work(source)
    site = Installation(tmp_path, module="cams")
    done = site.command("backup", tmp_path / "backup")
    assert done.returncode == 0, done.stderr
    url = postgresql.new_database()
    done = site.command(
        "restore", tmp_path / "backup", "--data-dir", tmp_path / "new", CAMS_DATABASE_URL=url
    )
    assert done.returncode == 0, done.stderr
    target = open_store(url, name="new")
    assert len(target.database.rows(jobs.select())) == 2
    assert stored_digests(target, job_id) == undisturbed(small_cohort, {})
