"""The Celery worker inside `cams serve`: a pool of threads on an in-memory broker."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from celery.worker import WorkController

from cams_core.machine import available_cores
from cams_store.broker import WORK_TASK
from cams_store.leases import expire_leases
from cams_store.lifecycle import restart_jobs
from cams_store.store import Store
from cams_worker.runner import Runner

STOP_SECONDS = 5


@contextmanager
def embedded_worker(store: Store, concurrency: int | None = None) -> Iterator[None]:
    """Take up whatever the last run left, and work until the block ends."""
    expire_leases(store, everything=True)
    store.database.write(restart_jobs)
    runner = Runner(store)
    app = store.broker.app
    app.set_default()  # The pool's threads look the task up in the default app.

    @app.task(name=WORK_TASK, shared=False)
    def work() -> None:
        runner.work()

    controller = WorkController(
        app=app,
        pool="threads",
        concurrency=concurrency or available_cores(),
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )

    def run() -> None:
        runner.work_off_suspects()
        controller.start()

    with runner.chores():
        Thread(target=run, name="worker", daemon=True).start()
        try:
            yield
        finally:
            runner.leave(STOP_SECONDS)
