"""The Celery app. A message names no shard: it only wakes a worker, and may be lost or repeated."""

import logging
import os
import ssl
from threading import Condition, Thread

from celery import Celery

from cams_core.version import __version__
from cams_store.settings import Settings

log = logging.getLogger(__name__)

WORK_TASK = "cams.work"

# Each worker that finds work refills the queue, so a few messages wake a pool of any size.
MOST_MESSAGES = 4

_VERIFIED = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


def queue_name(version: str) -> str:
    return f"cams-{version}"


def celery_app(settings: Settings) -> Celery:
    # Such variables belong to some other program, and Celery lets them override its settings.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    broker = settings.broker_url or "memory://server"
    app = Celery("cams", broker=broker, set_as_current=False, fixups=[])
    app.conf.update(
        # Celery by itself accepts any certificate. With options in the URL, redis-py's defaults
        # apply instead of these, and they verify too.
        broker_use_ssl=broker.startswith("rediss:") and _VERIFIED,
        task_default_queue=queue_name(__version__),
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={"polling_interval": 0.01}
        if settings.embedded
        else {"socket_timeout": 5, "socket_connect_timeout": 5, "socket_keepalive": True},
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=not settings.embedded,  # It stalls the threads pool.
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_pool_start_method="spawn",  # obstore hangs after a fork.
        worker_proc_alive_timeout=120,
    )
    return app


class Broker:
    """Publishes from a thread of its own, so that a frozen broker holds up no request or shard."""

    def __init__(self, settings: Settings) -> None:
        self.app = celery_app(settings)
        self._wanted: dict[str, int] = {}
        self._changed = Condition()
        self._closed = False
        Thread(target=self._publish_on_demand, name="broker", daemon=True).start()

    def wake(self, workers: int = MOST_MESSAGES, version: str = __version__) -> None:
        """See to it that messages for this many idle workers are waiting."""
        if workers > 0:
            with self._changed:
                self._wanted[version] = min(self._wanted.get(version, 0) + workers, MOST_MESSAGES)
                self._changed.notify()

    def check(self) -> None:
        """Raise unless the broker answers."""
        with self.app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _publish_on_demand(self) -> None:
        connection = None
        reachable = True
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted or self._closed)
                if self._closed:
                    break
                version, wanted = self._wanted.popitem()
            try:
                if connection is None:
                    connection = self.app.connection_for_write()
                    connection.ensure_connection(max_retries=0)
                queue = queue_name(version)
                waiting = connection.default_channel.queue_declare(queue).message_count
                for _ in range(wanted - waiting):
                    self.app.send_task(WORK_TASK, queue=queue, connection=connection)
                reachable = True
            except Exception:  # The reconciler asks again for as long as work is due.
                if reachable:
                    log.warning("broker unavailable", exc_info=True)
                if connection is not None:
                    connection.collect()
                connection, reachable = None, False
        if connection is not None:
            connection.collect()
