"""How the suite is shared among processes, and which tests are slow without being marked."""

import os

import pytest

pytest_plugins = ["tests.service.fixtures"]

MOST_WORKERS = 4
"""Each starts servers of its own."""
SERVERS = {"browser", "embedded", "postgresql", "redis", "s3"}
MIXTURE_FOLDERS = {"differential", "mixture"}


def pytest_xdist_auto_num_workers(config):
    """Files and folders that are named on the command line run in this process."""
    if config.args_source == pytest.Config.ArgsSource.ARGS:
        return 0
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The workers already fill the cores.
    return min((os.cpu_count() or 1) + 1, MOST_WORKERS)  # One is often waiting for a server.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay on one worker, so that its fixtures are made once.

    The mixtures' tests go first and together. In a fresh checkout one worker then compiles their
    kernels while the next compiles the search's, and all later tests find both in numba's cache.
    """

    def of_mixtures(item):
        return item.path.parent.name in MIXTURE_FOLDERS

    items.sort(key=of_mixtures, reverse=True)
    for item in items:
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("mixtures" if of_mixtures(item) else file))
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        needs = {*item.fixturenames, parameters.get("database_url")}
        if SERVERS & needs or item.get_closest_marker("long"):
            item.add_marker(pytest.mark.slow)
