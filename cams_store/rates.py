"""The quota of requests: a token bucket for each project, which holds one minute's worth."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from threading import Lock

import sqlalchemy as sa

from cams_store.database import Database, Now
from cams_store.records import insert_if_new
from cams_store.tables import request_buckets

BATCHES = 200
"""A process takes tokens from a shared bucket in batches of this fraction of the quota."""


@dataclass
class _Share:
    """What this process holds of a project's tokens, under the quota `per_minute`."""

    per_minute: int = 0
    tokens: int = 0
    refused_until: float = 0
    lock: Lock = field(default_factory=Lock)


def _drawn(tokens: float, seconds: float, per_minute: int) -> tuple[int, float]:
    """The batch that a bucket gives `seconds` after it held `tokens`, and what it then holds."""
    tokens = min(per_minute, tokens + max(seconds, 0) * per_minute / 60)
    batch = min(int(tokens), max(per_minute // BATCHES, 1))
    return batch, tokens - batch


class RateLimiter:
    """The buckets are in `database`, where all API processes share them, or else in memory."""

    def __init__(self, database: Database | None) -> None:
        self._database = database
        self._shares: dict[str, _Share] = defaultdict(_Share)
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait(self, project_id: str, per_minute: int) -> float:
        """0 if the request may go ahead, else the seconds until one may."""
        share = self._shares[project_id]
        with share.lock:
            now = time.monotonic()
            if share.per_minute != per_minute:
                share.per_minute, share.tokens, share.refused_until = per_minute, 0, 0
            if not share.tokens and now >= share.refused_until:
                share.tokens, left = self._draw(project_id, per_minute)
                share.refused_until = 0 if share.tokens else now + (1 - left) * 60 / per_minute
            if not share.tokens:
                return share.refused_until - now
            share.tokens -= 1
            return 0

    def _draw(self, project_id: str, per_minute: int) -> tuple[int, float]:
        if self._database:
            return self._database.write(_draw_shared, project_id, per_minute)
        now = time.monotonic()
        tokens, then = self._buckets.get(project_id, (per_minute, now))
        batch, left = _drawn(tokens, now - then, per_minute)
        self._buckets[project_id] = (left, now)
        return batch, left


def _draw_shared(connection: sa.Connection, project_id: str, per_minute: int) -> tuple[int, float]:
    own, buckets = request_buckets.c.project_id == project_id, request_buckets.c
    insert_if_new(connection, request_buckets, project_id=project_id, tokens=0, counted_at=0)
    query = sa.select(buckets.tokens, buckets.counted_at, Now()).where(own).with_for_update()
    tokens, then, now = connection.execute(query).one()
    batch, left = _drawn(tokens, now - then, per_minute)
    connection.execute(request_buckets.update().where(own).values(tokens=left, counted_at=now))
    return batch, left
