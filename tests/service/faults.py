"""Inject seeded faults into a busy installation, and compare every job with an undisturbed run."""

import random
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

import psutil
import psycopg
from celery import Celery

from cams import Client, load_result
from cams.jobs.local import run as run_here
from cams.kinds import KINDS
from cams.reading.read import read_dataset
from cams_core.version import __version__
from cams_store.broker import WORK_TASK, queue_name
from tests.service.cohorts import differences, digests, undisturbed
from tests.service.installation import Installation
from tests.service.processes import Process, eventually
from tests.service.servers import S3, PostgreSQL, Redis

LEASE_SECONDS = 2
TOY_USERS = 2


@dataclass(frozen=True)
class Analysis:
    """A real job, which one user runs again and again with new seeds, and its follow-ups."""

    kind: str
    files: tuple[Path, Path]
    parameters: dict[str, Any]
    following: tuple["Analysis", ...] = ()


class Faults:
    """Each fault strikes while shards are running. Workers recover while later faults strike.

    Attributes:
        struck: If steps linger, faults are aimed at real jobs, and this counts them by stage.
    """

    def __init__(
        self, installation: Installation, database: PostgreSQL, redis: Redis, s3: S3, seed: int
    ) -> None:
        self.installation, self.database, self.redis, self.s3 = installation, database, redis, s3
        self.random = random.Random(seed)
        self.broker_url = installation.environment["CAMS_BROKER_URL"]
        self.aimed = "TOY_LINGER" in installation.environment
        self.struck: Counter[str] = Counter()
        self.kinds: list[Callable[[], None]] = [
            self.kill_worker,
            self.kill_pool_process,
            self.freeze_worker,
            self.kill_api,
            self.kill_redis,
            self.kill_postgresql,
            self.repeat_messages,
            self.drop_messages,
            self.fill_blob_store,
        ]

    def inject(self, rounds: int) -> Counter[str]:
        injected: Counter[str] = Counter()
        for _ in range(rounds):
            for fault in self.random.sample(self.kinds, len(self.kinds)):
                time.sleep(self.random.uniform(0, 0.5))
                eventually(self._working, 300, "the work to go on")
                if self.aimed and fault not in self.kinds[:3]:  # Those take aim themselves.
                    self._busy_worker()
                fault()
                injected[fault.__name__] += 1
        return injected

    def _working(self) -> bool:
        query = (
            "SELECT 1 FROM shards WHERE state = 'running' AND due_at > extract(epoch FROM now())"
        )
        with psycopg.connect(self.installation.environment["CAMS_DATABASE_URL"]) as connection:
            return connection.execute(query).fetchone() is not None

    def _busy_worker(self) -> tuple[Process, psutil.Process]:
        """The worker whose pool process is next to start a toy shard, or to linger in a stage.

        Of stages it awaits the least struck, for as long as a job could take to reach it.
        """
        event = "linger" if self.aimed else "start"
        seen, choosy_until = len(self.installation.shards(event)), time.monotonic() + 60

        def find() -> tuple[Process, psutil.Process] | None:
            nonlocal seen
            steps = self.installation.shards(event)
            new, seen = steps[seen:], len(steps)
            fewest = min((self.struck[stage] for stage, *_ in steps), default=0)
            for stage, _, pid in reversed(new):
                if self.struck[stage] > fewest and time.monotonic() < choosy_until:
                    continue
                for worker in self.installation.workers:
                    for child in psutil.Process(worker.popen.pid).children():
                        if child.pid == pid:
                            if self.aimed:
                                self.struck[stage] += 1
                            return worker, child
            return None

        return eventually(find, 300, "a busy worker")

    def kill_worker(self) -> None:
        worker, _ = self._busy_worker()
        worker.kill()
        worker.start()

    def kill_pool_process(self) -> None:
        self._busy_worker()[1].kill()

    def freeze_worker(self) -> None:
        worker, _ = self._busy_worker()
        worker.freeze()
        time.sleep(LEASE_SECONDS + self.random.uniform(0.6, 1.5))
        worker.thaw()

    def kill_api(self) -> None:
        self.installation.api.kill()
        self.installation.serve()

    def kill_redis(self) -> None:
        self._restart(self.redis, 1)

    def kill_postgresql(self) -> None:
        self._restart(self.database, 1.5 * LEASE_SECONDS)

    def _restart(self, server: Process, longest_outage: float) -> None:
        server.kill()
        time.sleep(self.random.uniform(0, longest_outage))
        server.start()

    def repeat_messages(self) -> None:
        app = Celery(broker=self.broker_url, set_as_current=False)
        with app, app.connection_for_write() as connection:
            for _ in range(self.random.randint(10, 60)):
                app.send_task(WORK_TASK, queue=queue_name(__version__), connection=connection)

    def drop_messages(self) -> None:
        with Redis.connect(self.broker_url) as broker:
            for _ in range(100):
                broker.delete(queue_name(__version__))
                time.sleep(0.015)

    def fill_blob_store(self) -> None:
        self.s3.set_full(True)
        time.sleep(self.random.uniform(1, 2.5))
        self.s3.set_full(False)


def keep_analysing(
    client: Client, seed: int, stop: Event, analysis: Analysis, folder: Path
) -> Counter[str]:
    """One user, who uploads, runs a job and compares it with a local run, again and again."""
    choose, checked = random.Random(seed), Counter()

    def compare(one, more, source=None):
        kind, parameters = KINDS[one.kind], one.parameters | more
        dataset = None if kind.name == "prognosis" else client.create_dataset(*one.files)
        job = client.wait(client.submit(dataset, parameters, kind.name))
        local, remote = folder / f"{job.id}-local", folder / job.id
        client.download(job, remote)
        data = read_dataset(*one.files)
        run_here(kind, data, kind.parameters(**parameters), source, threads=1).save(local)
        # A server keeps the dataset as it was read, and a column of studies only in the result.
        unlike = set(differences(local, remote)) - {"dataset/dataset.json"}
        assert not unlike, (job.kind, job.parameters, unlike)
        checked[job.kind] += 1
        for later in one.following:
            compare(later, {"source_job_id": job.id}, load_result(remote))

    while not stop.is_set():
        compare(analysis, {"seed": choose.randrange(10**6)})
        stop.wait(5)
    return checked


def keep_toying(client: Client, seed: int, stop: Event, files: tuple[Path, Path]) -> Counter[str]:
    """The same with toy jobs, which keep the workers busy."""
    choose = random.Random(seed)
    checked: Counter[str] = Counter()
    while not stop.is_set():
        shards = [choose.choice([0, 1, 8, 20]) for _ in range(3)] + [8]
        numbers = choose.choice([4, 20_000, 20_000])
        parameters = {"shards": shards, "numbers": numbers, "wait": 0.15}
        parameters["seed"] = choose.randrange(10**6)
        job = client.submit(client.create_dataset(*files), parameters, "toy")
        assert digests(client, job) == undisturbed(files, parameters), job.id
        checked[job.kind] += 1
    return checked


def run(
    site: Installation, faults: Faults, analyses: list[Analysis], rounds: int, workers: int
) -> dict[str, Counter[str]]:
    """Raises if any job fails or differs. Each round injects every kind of fault once."""
    stop = Event()
    for _ in range(workers):
        site.add_worker(wait=False)
    site.serve()
    habits = [partial(keep_analysing, analysis=one, folder=site.folder) for one in analyses]
    habits += [partial(keep_toying, files=analyses[0].files)] * (0 if faults.aimed else TOY_USERS)
    with ThreadPoolExecutor(len(habits)) as pool:
        users = []
        for habit in habits:
            client = site.enter_context(Client(site.url, site.token, patience=600))
            client.request("GET", "/session")
            users.append(pool.submit(habit, client, faults.random.randrange(10**6), stop))
        try:
            injected = faults.inject(rounds)
        except BaseException:
            site.close()  # Or the users would wait for their jobs for ever.
            raise
        finally:
            stop.set()
        checked = sum((user.result() for user in users), Counter())
    assert Counter(job.kind for job in site.client().jobs()) == checked
    logs = "".join(process.log for process in [site.api, *site.workers])
    signs = ["attempt failed", "storage unavailable", "broker unavailable", "step failed"]
    felt = Counter({sign: logs.count(f'"message": "{sign}"') for sign in signs})
    stages = Counter({stage: faults.struck[stage] for stage, *_ in site.shards("linger")})
    return {"faults": injected, "identical jobs": checked, "log lines": felt, "stages": stages}
