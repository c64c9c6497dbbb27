"""Servers for any test. Each starts on first use and lasts for the session."""

from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def postgresql():
    from tests.service.servers import PostgreSQL

    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    from tests.service.servers import Redis

    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    from tests.service.servers import S3

    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session")
def small_cohort(tmp_path_factory):
    """The paths of an expression file and a clinical file, with a subtype that is easy to find."""
    from tests.service.cohorts import write_cohort

    return write_cohort(tmp_path_factory.mktemp("cohort"))


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """A running `cams serve`. Tests share it, so each works in a project of its own."""
    from tests.service.installation import Installation
    from tests.service.processes import free_port

    hook_port = free_port()  # The only place to which it may send webhooks.
    with Installation(
        tmp_path_factory.mktemp("embedded"),
        log_level="DEBUG",
        webhook_hosts=f"127.0.0.1:{hook_port}",
        webhook_retry_seconds=0.1,
    ) as installation:
        installation.hook_port = hook_port
        yield installation.serve()


def _project(installation, **quotas):
    project_id, token = installation.new_project(**quotas)
    client, http = installation.client(token), installation.http(token)
    return SimpleNamespace(id=project_id, token=token, client=client, http=http)


@pytest.fixture
def project(embedded):
    """An empty project on that server: `id`, `token`, a `cams.Client` and a plain `http` client."""
    return _project(embedded)


@pytest.fixture(scope="session")
def searched(embedded, small_cohort):
    """Such a project with a `dataset` and a succeeded search, `job`. Tests must not delete them."""
    from tests.service.cohorts import QUICK_SEARCH

    own = _project(embedded, requests_per_minute=10**6)
    own.dataset = own.client.create_dataset(*small_cohort)
    own.job = own.client.wait(own.client.submit(own.dataset, QUICK_SEARCH))
    return own
