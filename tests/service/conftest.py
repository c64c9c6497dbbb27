from contextlib import ExitStack

import pytest

from cams.kinds import KINDS
from cams_store.schema import migrate
from cams_store.settings import Settings
from cams_store.store import Store
from tests.service.toy import TOY


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'cams.db'}"
    return request.getfixturevalue("postgresql").new_database()


@pytest.fixture
def open_store(tmp_path, monkeypatch):
    """Opens a migrated store in this process, which knows the toy kind and runs no worker."""
    monkeypatch.setitem(KINDS, TOY.name, TOY)
    with ExitStack() as stack:

        def open_store(database_url="", name="data", **settings):
            own = {"database_url": database_url, "broker_url": "", "storage_url": ""}
            store = stack.enter_context(Store(Settings(data_dir=tmp_path / name, **own | settings)))
            migrate(store.database)
            return store

        yield open_store


@pytest.fixture
def store(open_store, database_url):
    return open_store(database_url)


@pytest.fixture
def dataset(project, small_cohort):
    """A ready dataset in the test's own project."""
    return project.client.dataset(project.client.create_dataset(*small_cohort), wait=True)
