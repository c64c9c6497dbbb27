"""A default search at the paper's size, 41,000 genes by 123 patients, through the service.

python -m benchmarks.service.scaling workers     one single-core worker against two
python -m benchmarks.service.scaling workers 1   only the one, or only the two
python -m benchmarks.service.scaling overhead    `cams run` against `cams run --server`
python -m benchmarks.service.scaling overhead EXPRESSION --clinical FILE --outcome COLUMN ...
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from cams.tables import write_table
from cams_core.simulate import background, plant_subtype
from tests.service.cohorts import QUICK_SEARCH, differences, write_cohort
from tests.service.installation import Installation
from tests.service.servers import PostgreSQL, Redis

GENES, PATIENTS = 41_000, 123


def paper_sized_cohort(folder: Path) -> tuple[Path, Path]:
    """With a planted subtype, so that no test stops early."""
    random = np.random.default_rng(0)
    cohort = plant_subtype(background(random, GENES, PATIENTS), random)
    samples = [f"P{number}" for number in range(PATIENTS)]
    expression = pd.DataFrame(cohort.expression.astype(float).round(3), columns=samples)
    expression.insert(0, "gene", [f"G{number}" for number in range(GENES)])
    clinical = pd.DataFrame({"sample": samples, "relapse": cohort.outcome.astype(int)})
    files = folder / "large_expression.tsv", folder / "large_clinical.tsv"
    write_table(expression, files[0])
    write_table(clinical, files[1])
    return files


def warm_up(site: Installation, jobs: int) -> None:
    """A service that is left running has its kernels loaded."""
    client = site.client()
    dataset = client.create_dataset(*write_cohort(site.folder))
    for job in [client.submit(dataset, QUICK_SEARCH) for _ in range(jobs)]:
        client.wait(job)


def workers(folder: Path, counts: list[int]) -> None:
    """Each worker is pinned to a core. The servers and the API share the same two cores."""
    with PostgreSQL() as database, Redis(folder) as redis:
        urls = {"database_url": database.new_database(), "broker_url": redis.new_database()}
        with Installation(folder, module="cams", storage_url=folder / "blobs", **urls) as site:
            site.serve()
            for core in sorted(os.sched_getaffinity(0))[: max(counts)]:
                parent = psutil.Process(site.add_worker().popen.pid)
                for process in [parent, *parent.children()]:
                    for thread in process.threads():
                        os.sched_setaffinity(thread.id, {core})
            warm_up(site, jobs=max(counts))
            client = site.client()
            dataset = client.dataset(client.create_dataset(*paper_sized_cohort(folder)), wait=True)
            seconds = {}
            for count in counts:
                job = client.wait(client.submit(dataset, {"outcome": "relapse"}))
                seconds[count] = (job.ended_at - job.created_at).total_seconds()
                print(f"{count} workers: {seconds[count]:.1f} s, verdict {job.verdict}", flush=True)
                client.download(job, folder / str(count))
                site.workers[count - 1].terminate()
    if len(counts) == 2:
        assert differences(folder / "1", folder / "2") == []
        print(f"Speed-up {seconds[1] / seconds[2]:.2f}, identical results")


def overhead(folder: Path, arguments: list[str]) -> None:
    """Whole commands, from the files to the result folder, against the embedded server."""
    if not arguments:
        expression, clinical = paper_sized_cohort(folder)
        arguments = [str(expression), "--clinical", str(clinical), "--outcome", "relapse"]
    with Installation(folder, module="cams") as site:
        warm_up(site.serve(), jobs=1)
        seconds = {}
        for name, flags in {"local": ["--threads", 2], "server": ["--server", site.url]}.items():
            started = time.perf_counter()
            done = site.command(
                "run", *arguments, "--out", folder / name, *flags, CAMS_TOKEN=site.token
            )
            seconds[name] = time.perf_counter() - started
            assert done.returncode == 0, done.stderr
            print(f"{name}: {seconds[name]:.1f} s", flush=True)
        verdict = next(site.client().jobs()).verdict
    assert differences(folder / "local", folder / "server") == []
    print(f"Ratio {seconds['server'] / seconds['local']:.2f}, identical results, verdict {verdict}")


def main() -> None:
    with TemporaryDirectory() as name:
        match sys.argv[1:]:
            case ["workers"]:
                workers(Path(name), [2, 1])
            case ["workers", "1" | "2" as count]:
                workers(Path(name), [int(count)])
            case ["overhead", *arguments]:
                overhead(Path(name), arguments)
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
