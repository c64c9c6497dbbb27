"""The most shards a second that PostgreSQL, Redis and the workers' bookkeeping sustain.

Each shard is a wait of 2 ms. Run with: python -m benchmarks.service.coordination
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.service.cohorts import digests, undisturbed, write_cohort
from tests.service.installation import Installation
from tests.service.processes import Process
from tests.service.servers import PostgreSQL, Redis

PROCESSES = 8
SHARDS = 8000


def cpu_seconds(process: Process) -> float:
    parent = psutil.Process(process.popen.pid)
    return sum(sum(member.cpu_times()[:4]) for member in [parent, *parent.children()])


def measure(site: Installation, database: PostgreSQL, files: tuple[Path, Path]) -> None:
    client = site.serve().client()
    worker = site.add_worker(PROCESSES)
    dataset = client.create_dataset(*files)
    client.wait(client.submit(dataset, {"shards": [40 * PROCESSES], "wait": 0.1}, "toy"))
    for jobs in (1, 3):
        parameters = {"shards": [SHARDS // jobs], "wait": 0.002}
        before = cpu_seconds(database), cpu_seconds(worker)
        started = time.time()
        submitted = [client.submit(dataset, parameters, "toy") for _ in range(jobs)]
        seconds = max(client.wait(job).ended_at.timestamp() for job in submitted) - started
        spent = cpu_seconds(database) - before[0], cpu_seconds(worker) - before[1]
        assert digests(client, submitted[0]) == undisturbed(files, parameters)
        print(
            f"{jobs} jobs, {PROCESSES} processes: {SHARDS / seconds:.0f} shards/s; CPU per shard: "
            f"database {1000 * spent[0] / SHARDS:.2f} ms, worker {1000 * spent[1] / SHARDS:.2f} ms"
        )
    started = time.time()
    job = client.wait(client.submit(dataset, {"shards": [2] * 50}, "toy"))
    print(f"A stage of two empty shards: {20 * (job.ended_at.timestamp() - started):.1f} ms")


def main() -> None:
    with TemporaryDirectory() as name, PostgreSQL() as database, Redis(Path(name)) as redis:
        folder = Path(name)
        urls = {"database_url": database.new_database(), "broker_url": redis.new_database()}
        with Installation(folder, {"TOY_TRACE": ""}, storage_url=folder / "blobs", **urls) as site:
            measure(site, database, write_cohort(folder))


if __name__ == "__main__":
    main()
