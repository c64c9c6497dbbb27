"""Lookups on an idle server, and with ten drawings and 40 gene tables in flight.

The cohort has 41,000 genes and 123 patients. Run with: python -m benchmarks.service.load
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.service.scaling import paper_sized_cohort
from tests.service.cohorts import QUICK_SEARCH
from tests.service.installation import Installation

DRAWINGS, TABLES = 10, 40
IDLE_SECONDS = 4  # Before the load, and again after it.
MOST_SECONDS = 600
PAUSE = 0.005


def connect(site: Installation) -> closing[HTTPConnection]:
    return closing(HTTPConnection("127.0.0.1", site.port, timeout=MOST_SECONDS))


def get(site: Installation, connection: HTTPConnection, path: str) -> float:
    """The milliseconds that the whole answer took."""
    started = time.perf_counter()
    connection.request("GET", f"/v1{path}", headers={"Authorization": f"Bearer {site.token}"})
    with connection.getresponse() as response:
        assert response.status == 200, (path, response.status)
        response.read()
    return 1000 * (time.perf_counter() - started)


def fetch(site: Installation, path: str) -> float:
    with connect(site) as connection:
        return get(site, connection, path)


def look_up(
    site: Installation, paths: list[str], seconds: float, done: Callable[[], bool] = lambda: False
) -> list[float]:
    times, end = [], time.monotonic() + seconds
    with connect(site) as connection:
        for path in cycle(paths):
            if done() or time.monotonic() > end:
                break
            times.append(get(site, connection, path))
            time.sleep(PAUSE)
    return times


def peak_memory(site: Installation) -> dict[int, int]:
    """The peak resident MiB of the server and of each child. Shared pages count in each."""
    server = psutil.Process(site.api.popen.pid)
    ids = [one.pid for one in [server, *server.children()]]
    texts = {id: Path(f"/proc/{id}/status").read_text() for id in ids}
    return {id: int(text.partition("VmHWM:")[2].split()[0]) // 1024 for id, text in texts.items()}


def peak_together(site: Installation, done: Callable[[], bool]) -> int:
    """The most MiB that they hold at one of two moments a second. Shared pages count once."""
    server, most = psutil.Process(site.api.popen.pid), 0
    while not done():
        with suppress(psutil.NoSuchProcess):
            family = [server, *server.children()]
            most = max(most, sum(one.memory_full_info().pss for one in family))
        time.sleep(0.5)
    return most >> 20


def measure(site: Installation, job_id: str) -> None:
    client = site.client()
    subtype = f"/subtypes/{job_id}-1"
    figures = [
        f"{owner}/figures/{figure['name']}"
        for owner in (subtype, f"/jobs/{job_id}")
        for figure in client.items(f"{owner}/figures")
    ]
    formats = cycle(["png", "svg", "pdf"])
    drawings = [f"{figure}?format={next(formats)}" for figure in islice(cycle(figures), DRAWINGS)]
    forms = cycle(["format=tsv", "page_size=10000"])
    tables = [f"/subtypes/{job_id}-{rank + 1}/genes?{next(forms)}" for rank in range(TABLES)]
    assert len(set(drawings)) == DRAWINGS
    lookups = [f"/jobs/{job_id}", subtype, f"/jobs/{job_id}/subtypes"]
    look_up(site, lookups, 0.5)

    idle = look_up(site, lookups, IDLE_SECONDS)
    others = os.getloadavg()[0]
    with ThreadPoolExecutor(DRAWINGS + TABLES + 1) as pool:
        heavy = [pool.submit(fetch, site, path) for path in drawings + tables]
        together = pool.submit(peak_together, site, lambda: all(one.done() for one in heavy))
        loaded = look_up(
            site, lookups, MOST_SECONDS, lambda: all(one.done() for one in heavy[:DRAWINGS])
        )
        peaks = peak_memory(site)  # The drawing process leaves once it is idle.
        loaded += look_up(site, lookups, MOST_SECONDS, lambda: all(one.done() for one in heavy))
    peaks |= peak_memory(site)
    idle += look_up(site, lookups, IDLE_SECONDS)

    print(f"Load average before the load: {others:.1f}, on {os.cpu_count()} cores")
    for name, times in {"idle": idle, "loaded": loaded}.items():
        median, tail = np.percentile(times, [50, 99])
        print(f"{name}: {len(times)} lookups, median {median:.1f} ms,", end=" ")
        print(f"99th percentile {tail:.1f} ms, longest {max(times):.0f} ms")
    print(f"Ratio of 99th percentiles: {np.percentile(loaded, 99) / np.percentile(idle, 99):.1f}")
    ends = [one.result() / 1000 for one in heavy]
    print(f"Last drawing after {max(ends[:DRAWINGS]):.0f} s, table {max(ends[DRAWINGS:]):.0f} s")
    print(f"A drawing again: {np.median(list(map(partial(fetch, site), drawings))):.1f} ms")
    print(f"Peak memory: {together.result()} MiB together; resident in each, {[*peaks.values()]}")


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Installation(folder, module="cams", quota_requests_per_minute=10**6) as site:
            client = site.serve().client()
            dataset = client.create_dataset(*paper_sized_cohort(folder))
            search = QUICK_SEARCH | {"max_subtypes": TABLES, "follow_up": False, "shuffles": 1}
            search |= {"proposers": ["trees"], "programs": False}  # The least that gives tables.
            job = client.wait(client.submit(dataset, search))
            site.api.terminate()  # The search's own memory is not what is measured.
            measure(site.serve(), job.id)


if __name__ == "__main__":
    main()
