"""`cams worker`: a Celery worker with one process for each shard that it runs at once.

A shard that crashes takes only its own process down, which Celery replaces. On SIGTERM the running
shards finish and commit before the worker exits. Pool processes import this module afresh.
"""

from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING, Any

from celery import shared_task, signals

from cams_store.broker import WORK_TASK, celery_app
from cams_store.logs import configure_logs
from cams_store.settings import Settings, load_settings

if TYPE_CHECKING:
    from cams_worker.runner import Runner

# A finished shard is worth waiting for the database to come back.
PATIENCE_SECONDS = 60

_until_exit = ExitStack()


@cache
def _runner() -> "Runner":
    # Imported here, since the supervising process needs none of the numerical libraries.
    from cams_core.stages import one_blas_thread
    from cams_store.reconciler import repeating
    from cams_store.store import Store
    from cams_worker.runner import Runner

    store = Store(load_settings(), PATIENCE_SECONDS, connections=1)
    runner = Runner(store)

    def sweep() -> None:
        store.cache.sweep()  # It asks the database, so the file below shows that too is in reach.
        (store.settings.data_dir / "worker-alive").touch()

    _until_exit.enter_context(one_blas_thread())
    _until_exit.enter_context(runner.chores())
    _until_exit.enter_context(repeating(store.settings.sweep_seconds, cache=sweep))
    return runner


@shared_task(name=WORK_TASK)
def work() -> None:
    _runner().work()


@signals.setup_logging.connect
def _set_up_logs(**_: Any) -> None:
    configure_logs(load_settings())


@signals.worker_process_init.connect
def _warm_up(**_: Any) -> None:
    _runner()


def run_worker(settings: Settings, concurrency: int | None) -> int:
    """Work until SIGTERM or Ctrl-C, and return the exit status."""
    configure_logs(settings)
    settings.make_folders()  # A folder that cannot be used is reported once, not by each process.
    app = celery_app(settings)
    app.conf.imports = [__name__]
    worker = app.Worker(
        pool="prefork",
        concurrency=concurrency or "auto",
        quiet=True,
        redirect_stdouts=False,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    return worker.exitcode or 0
