"""One process's share of the work: claim a shard, keep its lease alive, and account for its end."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from cams_core.errors import InputError
from cams_core.stages import Stopped, stoppable
from cams_store.database import is_outage
from cams_store.disks import has_room
from cams_store.errors import is_storage_fault
from cams_store.leases import Lease, await_storage, claim, count_failure, hand_back, refuse, renew
from cams_store.reconciler import repeating
from cams_store.store import Store
from cams_worker.steps import Steps

log = logging.getLogger(__name__)

# A task claims no further shard after this long, so that a worker drains soon when told to stop.
TASK_SECONDS = 1.0


class Runner:
    """Several threads may call `work` at once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._steps = Steps(store)
        self._held: dict[Lease, Event] = {}
        self._leaving = False

    @contextmanager
    def chores(self) -> Iterator[None]:
        """The background work that must go on for as long as this process takes shards."""
        settings = self._store.settings
        with (
            repeating(settings.tick_seconds, heartbeat=self._renew_leases),
            repeating(settings.sweep_seconds, memory=self._steps.forget_ended),
        ):
            yield

    def work(self) -> None:
        """The Celery task. It never raises, as Celery would log the exception's message."""
        try:
            deadline = time.monotonic() + TASK_SECONDS
            lease = self._claim()
            if lease:
                self._store.broker.wake(2)  # There may be more, for workers that are still idle.
            while lease:
                self._attempt(lease)
                if time.monotonic() > deadline:
                    self._store.broker.wake(1)
                    return
                lease = self._claim()
        except Exception:  # The lease runs out, and the reconciler takes it from there.
            log.exception("task failed")

    def work_off_suspects(self) -> None:
        """Run the shards that failed repeatedly, one at a time, before any thread takes others.

        Threads die together. This way a shard that kills the process is the only one blamed.
        """
        while lease := self._claim(suspects=True):
            self._attempt(lease)

    def leave(self, seconds: float) -> None:
        """Take no more shards. Running ones stop at a checkpoint, or are given up in `seconds`."""
        self._leaving = True
        deadline = time.monotonic() + seconds
        while self._held and time.monotonic() < deadline:
            for stop in list(self._held.values()):
                stop.set()
            time.sleep(0.02)
        for lease in list(self._held):
            self._store.database.write(hand_back, lease)

    def _claim(self, suspects: bool = False) -> Lease | None:
        return None if self._leaving else claim(self._store, suspects)

    def _attempt(self, lease: Lease) -> None:
        stop = self._held[lease] = Event()
        log.debug("step started", extra=lease.place)
        try:
            self._store.check_room()
            with stoppable(stop):
                self._steps.run(lease)
        except Exception as error:
            self._account_for(lease, error)
        finally:
            del self._held[lease]

    def _account_for(self, lease: Lease, error: Exception) -> None:
        write, settings = self._store.database.write, self._store.settings
        if (isinstance(error, Stopped) and self._leaving) or is_outage(error):
            write(hand_back, lease)
        elif isinstance(error, Stopped):  # As a rule the lease is gone, and this does nothing.
            write(count_failure, lease, "earlier results were missing", settings.attempts)
        elif isinstance(error, InputError):
            write(refuse, lease, str(error))
        elif is_storage_fault(error) or not has_room(settings.data_dir):
            # NumPy and Arrow do not say that a write failed for lack of room.
            log.error("storage unavailable", extra=lease.place, exc_info=error)
            write(await_storage, lease, settings.lease_seconds / 3)
        else:
            log.error("step failed", extra=lease.place, exc_info=error)
            self._steps.forget(lease.job_id)
            cause = f"it raised {type(error).__name__}; the worker's log says where"
            if isinstance(error, FileNotFoundError):
                cause = "a stored file was missing; all workers need the same CAMS_STORAGE_URL"
            write(count_failure, lease, cause, settings.attempts)

    def _renew_leases(self) -> None:
        for lease, stop in list(self._held.items()):
            if not renew(self._store, lease):
                stop.set()
