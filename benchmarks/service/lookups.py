"""What a lookup by SubtypeID and a page of subtypes cost, with a thousand and a million stored.

The rows are those of one real search, repeated. Run with: python -m benchmarks.service.lookups
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from cams.jobs.arrays import save_arrays
from cams.jobs.manifest import MANIFEST, ResultManifest
from cams_core.flat import flattened
from cams_store.planning import open_result
from cams_store.settings import Settings
from cams_store.store import Store
from cams_store.tables import jobs, new_id
from tests.service.cohorts import QUICK_SEARCH, write_cohort
from tests.service.installation import Installation
from tests.service.servers import PostgreSQL

REQUESTS = 200


def store_copies(store: Store, job_id: str, copies: int, rows: int) -> list[str]:
    """Add succeeded searches of `rows` subtypes each."""
    (job,) = store.database.rows(jobs.select().where(jobs.c.id == job_id))
    search = open_result(store, job)
    count = len(search.findings.subtypes)
    chosen = np.arange(rows) % count
    repeated = {
        name: value.take(chosen)
        for name, value in vars(search.findings).items()
        if hasattr(value, "take") and name != "in_cohort"
    }
    cohort = {name: getattr(search.cohort, name) for name in ("kept", "tested", "outcome")}
    own = {"findings": replace(search.findings, **repeated), "fold_choices": search.fold_choices}
    ids = [new_id() for _ in range(copies)]
    for copy_id in ids:
        row = job._asdict() | {"id": copy_id, "folder": f"jobs/{copy_id}/result"}
        data = store.cache.folder(copy_id, row["folder"]) / "data"
        data.mkdir(parents=True)
        save_arrays(data / "search.npz", flattened(cohort | own))
        manifest = ResultManifest(kind=job.kind, files=[])
        (data.parent / MANIFEST).write_text(manifest.model_dump_json())
        summary = search.summary.model_copy(update={"prefix": copy_id})
        (data / "summary.json").write_text(summary.model_dump_json())
        store.database.execute(jobs.insert().values(row | {"idempotency_key": None}))
    return ids


def milliseconds(get: Callable[[str], int], path: str) -> float:
    started = time.perf_counter()
    status = get(path)
    assert status == 200, (path, status)
    return 1000 * (time.perf_counter() - started)


def measure(site: Installation, token: str, job_ids: list[str], rows: int) -> None:
    """Medians, through httpx as `cams.Client` does, and through the leanest client there is."""
    http = site.http(token)
    connection = site.enter_context(closing(HTTPConnection("127.0.0.1", site.port)))

    def lean(path: str) -> int:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
        with connection.getresponse() as response:
            response.read()
            return response.status

    clients = {"httpx": lambda path: http.get(path).status_code, "http.client": lean}
    opening = [milliseconds(clients["httpx"], f"/v1/jobs/{id}/subtypes") for id in job_ids]
    print(f"  {len(job_ids) * rows:,} rows; a job's very first page {median(opening):.0f} ms")
    choose = random.Random(0)
    ranks = iter(choose.sample(range(1, rows + 1), len(clients) * REQUESTS))
    for client, get in clients.items():
        times = defaultdict(list)
        for rank in islice(ranks, REQUESTS):
            job_id = choose.choice(job_ids)
            start = choose.randrange(rows - 50)
            paths = {
                "/healthz": "/healthz",
                "page of 50": f"/v1/jobs/{job_id}/subtypes?page_token={start}",
                "first lookup": f"/v1/subtypes/{job_id}-{rank}",
                "repeated lookup": f"/v1/subtypes/{job_id}-{rank}",
            }
            for name, path in paths.items():
                times[name].append(milliseconds(get, path))
        unit = median(times["/healthz"])
        cells = [
            f"{name} {median(ms):.2f} ms ({median(ms) / unit:.1f}x)" for name, ms in times.items()
        ]
        print(f"    {client}:", "; ".join(cells), flush=True)


def compare(folder: Path, database_url: str) -> None:
    with Installation(folder, module="cams", database_url=database_url) as site:
        _, token = site.serve().new_project(requests_per_minute=10**6)
        client = site.client(token)
        job = client.wait(client.submit(client.create_dataset(*write_cohort(folder)), QUICK_SEARCH))
        settings = Settings(data_dir=site.data_dir, database_url=database_url, storage_url="")
        with Store(settings) as store:
            for copies, rows in [(1, 1000), (20, 50_000)]:
                measure(site, token, store_copies(store, job.id, copies, rows), rows)


def main() -> None:
    with TemporaryDirectory() as name, PostgreSQL() as database:
        for label, url in {"SQLite": "", "PostgreSQL": database.new_database()}.items():
            print(label)
            compare(Path(name, label), url)


if __name__ == "__main__":
    main()
