"""The chores that turn a lost message, a dead worker or an outage into a mere delay.

Every API process runs them, and they are safe together.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event, Thread

import sqlalchemy as sa

from cams_store.leases import end_delays, expire_leases
from cams_store.lifecycle import start_waiting_jobs
from cams_store.store import Store
from cams_store.tables import shards
from cams_store.trash import empty_trash
from cams_store.webhooks import send_outbox

log = logging.getLogger(__name__)

_READY = (
    sa.select(shards.c.version, sa.func.count())
    .where(shards.c.state == "ready")
    .group_by(shards.c.version)
)


def reconcile(store: Store) -> None:
    expire_leases(store)
    end_delays(store)
    start_waiting_jobs(store)
    for version, ready in store.database.rows(_READY):
        store.broker.wake(ready, version)


@contextmanager
def repeating(seconds: float, **chores: Callable[[], object]) -> Iterator[None]:
    """Repeat each chore in a thread of its own, so that a slow one does not hold up the others."""
    stop = Event()

    def repeat(name: str, chore: Callable[[], object]) -> None:
        failing = False
        while not stop.is_set():
            try:
                chore()
                failing = False
            except Exception:
                if not failing:
                    log.exception("chore failed", extra={"chore": name})
                failing = True
            stop.wait(seconds)

    threads = [Thread(target=repeat, args=item, daemon=True) for item in chores.items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(1)


@contextmanager
def reconciling(store: Store) -> Iterator[None]:
    sqlite = store.database.sqlite
    with repeating(
        store.settings.tick_seconds,
        reconcile=partial(reconcile, store),
        trash=partial(empty_trash, store),
        outbox=partial(send_outbox, store),
        cache=store.cache.sweep,
        **({"reserve": sqlite.fill_reserve} if sqlite else {}),
    ):
        yield
