"""Where the outputs of finished steps are kept while a job runs: arrays and JSON in a zip file."""

import io
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import numpy as np
import sqlalchemy as sa

from cams_core.stages import Output, Stage, Stopped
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


def save_output(store: Store, lease: Lease, stage: Stage, output: Output) -> Saved:
    buffer, documents = io.BytesIO(), stage.encoded(output)
    np.savez(buffer, allow_pickle=False, **{k: v for k, v in output.items() if k not in documents})
    with ZipFile(buffer, "a") as archive:
        for name, content in documents.items():
            archive.writestr(name, content)
    if buffer.tell() <= INLINE_BYTES:
        return Saved(result=buffer.getvalue())
    # The key holds the lease's token, so a late attempt cannot overwrite the one that counted.
    key = f"{job_prefix(lease.job_id)}/steps/{lease.stage}-{lease.token}.npz"
    buffer.seek(0)
    store.blobs.put(key, buffer)
    return Saved(blob=key)


def _load(store: Store, stage: Stage, row: Record) -> Output:
    content = store.blobs.get(row.blob) if row.blob else row.result
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return stage.decoded(dict(archive))  # NumPy gives bytes for a member that is no array.


def load_parts(store: Store, lease: Lease, stage: Stage, count: int) -> list[Output]:
    """The outputs of the shards that this merge combines, in their order."""
    rows = store.database.rows(_PARTS, job_id=lease.job_id, stage=lease.stage)
    if len(rows) != count:  # The job has moved on without this worker.
        raise Stopped
    if not any(row.blob for row in rows):
        return [_load(store, stage, row) for row in rows]
    with ThreadPoolExecutor(TRANSFERS) as pool:
        return list(pool.map(lambda row: _load(store, stage, row), rows))


class StoredState(Mapping[str, Output]):
    """The merged outputs of the `finished` stages, each fetched when a step first reads it."""

    def __init__(
        self, store: Store, job_id: str, finished: Sequence[Stage], fetched: Recent
    ) -> None:
        self._store = store
        self._job_id = job_id
        self._stages = {stage.name: (place, stage) for place, stage in enumerate(finished)}
        self._fetched = fetched

    def __getitem__(self, name: str) -> Output:
        place, stage = self._stages[name]
        return self._fetched.get(self._job_id, name, lambda: self._fetch(place, stage))

    def __iter__(self) -> Iterator[str]:
        return iter(self._stages)

    def __len__(self) -> int:
        return len(self._stages)

    def _fetch(self, place: int, stage: Stage) -> Output:
        for row in self._store.database.rows(_MERGED, job_id=self._job_id, stage=place):
            return _load(self._store, stage, row)
        raise Stopped  # The job has ended.
