import os
import random
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from cams_core.errors import InputError
from cams_store.deletion import delete_dataset
from cams_store.projects import DEFAULT_PROJECT
from cams_store.records import new_row
from cams_store.tables import datasets, projects, trash
from cams_store.trash import TRACES, discard_traces, empty_trash
from tests.needs import unavailable
from tests.service.mounts import NetworkDisk
from tests.service.stepping import add_dataset, add_toy, work

OLD_SQLITE = Path.home() / ".cache" / "cams-old-sqlite" / "lib"


def everything_in(folder):
    """Read by another process, as closing a database's file drops this one's locks on it."""
    return subprocess.check_output(["find", folder, "-type", "f", "-exec", "cat", "{}", "+"])


@pytest.mark.parametrize("name", ["what?", "a?mode=ro", "my%20data", "50% #1 é"])
def test_the_database_lies_in_its_folder_whatever_the_name(open_store, tmp_path, name):
    open_store(name=name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    for ending in ("", "-wal"):
        assert stat.S_IMODE((tmp_path / name / f"cams.db{ending}").stat().st_mode) == 0o600


def test_a_database_that_the_first_release_misplaced_is_not_replaced(open_store, tmp_path):
    earlier = open_store(f"sqlite:///{tmp_path}/a?b/cams.db", "a?b")
    earlier.database.execute(projects.update().values(name="kept"))
    earlier.database.engine.dispose()
    with pytest.raises(InputError, match=f"database in {re.escape(str(tmp_path))}/a. Move"):
        open_store(name="a?b")
    (tmp_path / "a").rename(tmp_path / "a?b" / "cams.db")
    assert open_store(name="a?b").database.rows(projects.select())[0].name == "kept"


def test_a_deleted_datasets_samples_are_in_no_file(open_store, small_cohort):
    store = open_store()
    dataset_id = add_dataset(store, small_cohort)
    add_toy(store, dataset_id)
    work(store)
    store.database.execute(datasets.update().values(name="PATIENT000.tsv"))
    assert b"PATIENT000" in everything_in(store.settings.data_dir)
    delete_dataset(store, DEFAULT_PROJECT, dataset_id, with_jobs=True)
    assert b"PATIENT" not in everything_in(store.settings.data_dir)
    assert store.database.rows(trash.select().where(trash.c.prefix == TRACES)) == []


def test_rows_that_moved_between_pages_leave_no_copy(open_store):
    store, choose, kept = open_store(), random.Random(0), []

    def churn(connection):
        for number in range(3000):
            connection.execute(
                datasets.insert(), new_row(DEFAULT_PROJECT) | {"id": number, "name": ""}
            )
            kept.append(number)
            grown = choose.choice(kept[-10:])
            summary = {"summary": f"P{grown}X " * choose.randint(5, 300)}
            connection.execute(datasets.update().where(datasets.c.id == str(grown)), summary)
            if choose.random() < 0.5:
                gone = kept.pop(choose.randrange(len(kept)))
                connection.execute(datasets.delete().where(datasets.c.id == str(gone)))
        discard_traces(connection)

    def traces():
        found = set(re.findall(rb" P(\d+)X ", everything_in(store.settings.data_dir)))
        return set(map(int, found)) - set(kept)

    store.database.write(churn)
    store.database.rows(sa.text("PRAGMA wal_checkpoint(TRUNCATE)"))
    assert traces(), "A checkpoint alone was enough, so this tests nothing."
    empty_trash(store)
    assert traces() == set()


OPEN = """
import os, sys
sys.setdlopenflags(os.RTLD_LAZY)  # This Python may have been built for a newer SQLite.
import sqlalchemy as sa
from cams_core.errors import InputError
from cams_store.database import Database
from cams_store.settings import Settings
try:
    database = Database(Settings(data_dir=sys.argv[1], database_url=""), 0, 1)
except InputError as error:
    sys.exit(str(error))
database.write(lambda connection: connection.exec_driver_sql("CREATE TABLE added (a)"))
print(database.rows(sa.text("PRAGMA journal_mode"))[0][0])
"""


def open_database(folder, *before, **environment):
    command = [*before, sys.executable, "-c", OPEN, folder]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.slow
def test_an_old_sqlite_is_named_in_one_line(tmp_path):
    if not OLD_SQLITE.is_dir():
        unavailable("SQLite 3.34 is not installed")
    (line,) = open_database(tmp_path, LD_LIBRARY_PATH=str(OLD_SQLITE)).stderr.splitlines()
    assert line.startswith("This Python has SQLite 3.34.0, and the server needs 3.35.")


@pytest.mark.slow
def test_a_network_file_system_gets_no_wal(open_store, tmp_path):
    local = open_store(name="exported").database
    assert local.rows(sa.text("PRAGMA journal_mode"))[0][0] == "wal"
    local.engine.dispose()
    with NetworkDisk(tmp_path / "mounted", tmp_path / "exported") as disk:
        done = open_database(disk.path, *disk.enter)
    assert done.stdout == "delete\n", done.stderr
