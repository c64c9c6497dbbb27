"""Prometheus metrics. Those of the queue come from the database, so workers need no port."""

from collections.abc import Iterator
from itertools import product
from typing import get_args

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cams.kinds import KINDS
from cams_api.jobs.schemas import JobState
from cams_store.database import is_outage
from cams_store.store import Store
from cams_store.tables import READ, files, jobs, outbox, shards, trash
from cams_store.trash import DUE

_count = sa.func.count()
_GAUGES = {
    ("cams_jobs", "Jobs, counting the reading of datasets.", "kind", "state"): sa.select(
        jobs.c.kind, jobs.c.state, _count
    ).group_by(jobs.c.kind, jobs.c.state),
    ("cams_shards", "Shards of unfinished jobs. Many ready ones call for workers.", "state"): (
        sa.select(shards.c.state, _count).group_by(shards.c.state)
    ),
    ("cams_jobs_waiting_for_storage", "Jobs held up by a full or absent store."): (
        sa.select(_count).where(jobs.c.waits_for == "storage")
    ),
    ("cams_webhooks_pending", "Messages not yet delivered."): sa.select(_count).select_from(outbox),
    ("cams_trash_pending", "Deletions whose data is not yet erased."): sa.select(_count)
    .select_from(trash)
    .where(DUE),
    ("cams_stored_bytes", "Uploads, datasets and results, without the trash."): sa.select(
        sa.select(sa.func.coalesce(sa.func.sum(files.c.size), 0)).scalar_subquery()
        + sa.select(sa.func.coalesce(sa.func.sum(jobs.c.size), 0)).scalar_subquery()
    ),
}


class Metrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        self._registry.register(self)
        self._requests = Counter(
            "cams_requests", "HTTP requests.", ["route", "status"], registry=self._registry
        )
        self._seconds = Histogram(
            "cams_request_seconds", "Time to answer.", ["route"], registry=self._registry
        )

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        # A series that is absent rather than 0 matches no alert.
        expected = {
            "cams_jobs": product([READ, *KINDS], get_args(JobState)),
            "cams_shards": product(["ready", "running", "delayed", "done"]),
        }
        up = True
        try:
            for (name, meaning, *labels), query in _GAUGES.items():
                gauge = GaugeMetricFamily(name, meaning, labels=labels)
                numbers = dict.fromkeys(expected.get(name, ()), 0)
                numbers |= {tuple(row[:-1]): row[-1] for row in self._store.database.rows(query)}
                for values, number in numbers.items():
                    gauge.add_metric(values, float(number))
                yield gauge
        except sa.exc.SQLAlchemyError as error:
            if not is_outage(error):
                raise
            up = False
        yield GaugeMetricFamily("cams_database_up", "1 if the database answers.", value=up)
