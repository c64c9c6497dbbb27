"""Where the arrays of finished steps are kept while a job runs."""

import io
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import sqlalchemy as sa

from cams_core.stages import Arrays, Stopped
from cams_store.blobs import TRANSFERS
from cams_store.commits import Saved
from cams_store.leases import Lease
from cams_store.lifecycle import SOLO
from cams_store.recent import Recent
from cams_store.store import Store
from cams_store.tables import Record, shards
from cams_store.trash import job_prefix

# Below this a round trip to the blob store would cost more than the bytes.
INLINE_BYTES = 64 * 1024

_DONE = (
    sa.select(shards.c.result, shards.c.blob)
    .where(shards.c.job_id == sa.bindparam("job_id"), shards.c.stage == sa.bindparam("stage"))
    .where(shards.c.state == "done")
    .order_by(shards.c.number)
)
_PARTS = _DONE.where(shards.c.number != SOLO)
_MERGED = _DONE.where(shards.c.number == SOLO)


def save_arrays(store: Store, lease: Lease, arrays: Arrays) -> Saved:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    if buffer.tell() <= INLINE_BYTES:
        return Saved(result=buffer.getvalue())
    # The key holds the lease's token, so a late attempt cannot overwrite the one that counted.
    key = f"{job_prefix(lease.job_id)}/steps/{lease.stage}-{lease.token}.npz"
    buffer.seek(0)
    store.blobs.put(key, buffer)
    return Saved(blob=key)


def _load(store: Store, row: Record) -> Arrays:
    content = store.blobs.get(row.blob) if row.blob else row.result
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


def load_parts(store: Store, lease: Lease, count: int) -> list[Arrays]:
    """The arrays of the shards that this merge combines, in their order."""
    rows = store.database.rows(_PARTS, job_id=lease.job_id, stage=lease.stage)
    if len(rows) != count:  # The job has moved on without this worker.
        raise Stopped
    if not any(row.blob for row in rows):
        return [_load(store, row) for row in rows]
    with ThreadPoolExecutor(TRANSFERS) as pool:
        return list(pool.map(lambda row: _load(store, row), rows))


class StoredState(Mapping[str, Arrays]):
    """The merged arrays of the finished stages `names`, each fetched when a step first reads it."""

    def __init__(self, store: Store, job_id: str, names: Sequence[str], fetched: Recent) -> None:
        self._store = store
        self._job_id = job_id
        self._stages = {name: stage for stage, name in enumerate(names)}
        self._fetched = fetched

    def __getitem__(self, name: str) -> Arrays:
        stage = self._stages[name]
        return self._fetched.get(self._job_id, name, lambda: self._fetch(stage))

    def __iter__(self) -> Iterator[str]:
        return iter(self._stages)

    def __len__(self) -> int:
        return len(self._stages)

    def _fetch(self, stage: int) -> Arrays:
        for row in self._store.database.rows(_MERGED, job_id=self._job_id, stage=stage):
            return _load(self._store, row)
        raise Stopped  # The job has ended.
