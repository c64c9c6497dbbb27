"""What a lookup by SubtypeID and a page of subtypes cost, with a thousand and a million stored.

The rows are those of one real search, repeated. Run with: python -m benchmarks.service.lookups
"""

import random
import time
from collections import defaultdict
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from cams_io.search.result import SearchResult
from cams_store.settings import Settings
from cams_store.store import Store
from cams_store.tables import jobs, new_id
from tests.service.cohorts import QUICK_SEARCH, write_cohort
from tests.service.installation import Installation
from tests.service.servers import PostgreSQL

REQUESTS = 400


def store_copies(store: Store, job_id: str, copies: int, rows: int) -> list[str]:
    """Add succeeded searches of `rows` subtypes each."""
    (job,) = store.database.rows(jobs.select().where(jobs.c.id == job_id))
    source = store.cache.folder(job.id, job.folder)
    search = SearchResult.load(source, store.cache.dataset(job.dataset_id))
    count = len(search.findings.subtypes)
    chosen = np.arange(rows) % count
    picks = {count: chosen, count + 1: np.r_[chosen, count]}  # The last row may be the cohort's.
    repeated = {
        name: value[picks[len(value)]]
        for name, value in vars(search.findings).items()
        if isinstance(value, np.ndarray) and len(value) in picks and not name.endswith("_null")
    }
    findings = replace(search.findings, subtypes=search.findings.subtypes.take(chosen), **repeated)
    with np.load(source / "data" / "findings.npz") as stored:
        arrays = dict(stored) | findings.arrays()
    ids = [new_id() for _ in range(copies)]
    for copy_id in ids:
        row = job._asdict() | {"id": copy_id, "folder": f"jobs/{copy_id}/result"}
        data = store.cache.folder(copy_id, row["folder"]) / "data"
        data.mkdir(parents=True)
        np.savez(data / "findings.npz", **arrays)
        summary = search.summary.model_copy(update={"prefix": copy_id})
        (data / "summary.json").write_text(summary.model_dump_json())
        store.database.execute(jobs.insert().values(row | {"idempotency_key": None}))
    return ids


def measure(site: Installation, token: str, job_ids: list[str], rows: int) -> dict[str, float]:
    """Median milliseconds, by the leanest client there is, so that it hides little."""
    connection = HTTPConnection("127.0.0.1", site.port)
    times = defaultdict(list)

    def get(name: str, path: str) -> None:
        started = time.perf_counter()
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
        with connection.getresponse() as response:
            assert response.status == 200, response.read()
            response.read()
        times[name].append(1000 * (time.perf_counter() - started))

    for job_id in job_ids:
        get("opening a job", f"/v1/jobs/{job_id}/subtypes")
    choose = random.Random(0)
    for rank in choose.sample(range(1, rows + 1), REQUESTS):
        job_id = choose.choice(job_ids)
        get("/healthz", "/healthz")
        get("page of 50", f"/v1/jobs/{job_id}/subtypes?page_token={choose.randrange(rows - 50)}")
        get("first lookup", f"/v1/subtypes/{job_id}-{rank}")
        get("repeated lookup", f"/v1/subtypes/{job_id}-{rank}")
    connection.close()
    return {name: median(values) for name, values in times.items()}


def compare(folder: Path, database_url: str) -> None:
    with Installation(folder, module="cams", database_url=database_url) as site:
        _, token = site.serve().new_project(requests_per_minute=10**6)
        client = site.client(token)
        job = client.wait(client.submit(client.create_dataset(*write_cohort(folder)), QUICK_SEARCH))
        settings = Settings(data_dir=site.data_dir, database_url=database_url, storage_url="")
        with Store(settings) as store:
            for copies, rows in [(1, 1000), (20, 50_000)]:
                times = measure(site, token, store_copies(store, job.id, copies, rows), rows)
                cells = [
                    f"{name} {ms:.2f} ms ({ms / times['/healthz']:.1f}x)"
                    for name, ms in times.items()
                ]
                print(f"  {copies * rows:,} rows:", "; ".join(cells))


def main() -> None:
    with TemporaryDirectory() as name, PostgreSQL() as database:
        for label, url in {"SQLite": "", "PostgreSQL": database.new_database()}.items():
            print(label)
            compare(Path(name, label), url)


if __name__ == "__main__":
    main()
