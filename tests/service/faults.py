"""Inject seeded faults into a busy installation, and compare every job with an undisturbed run."""

import random
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import psutil
import psycopg
from celery import Celery

from cams import Client
from cams.jobs.local import run as run_here
from cams.reading.read import read_dataset
from cams.search.plan import SUBTYPE_SEARCH
from cams_core.version import __version__
from cams_store.broker import WORK_TASK, queue_name
from tests.service.cohorts import QUICK_SEARCH, differences, digests, undisturbed, write_cohort
from tests.service.installation import Installation
from tests.service.processes import Process, eventually
from tests.service.servers import S3, PostgreSQL, Redis

LEASE_SECONDS = 2
USERS = 3


class Faults:
    """Each fault strikes while shards are running. Workers recover while later faults strike."""

    def __init__(
        self, installation: Installation, database: PostgreSQL, redis: Redis, s3: S3, seed: int
    ) -> None:
        self.installation, self.database, self.redis, self.s3 = installation, database, redis, s3
        self.random = random.Random(seed)
        self.broker_url = installation.environment["CAMS_BROKER_URL"]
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
        """The worker whose pool process is next to start a toy shard."""
        seen = len(self.installation.shards("start"))

        def find() -> tuple[Process, psutil.Process] | None:
            for *_, pid in self.installation.shards("start")[seen:][-1:]:
                for worker in self.installation.workers:
                    for child in psutil.Process(worker.popen.pid).children():
                        if child.pid == pid:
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


def keep_submitting(
    client: Client, folder: Path, files: tuple[Path, Path], seed: int, searches: bool, stop: Event
) -> Counter[str]:
    """One user, who uploads, runs a job and checks it, again and again."""
    choose = random.Random(seed)
    checked: Counter[str] = Counter()
    while not stop.is_set():
        dataset = client.create_dataset(*files)
        job_seed = choose.randrange(10**6)
        if searches:
            parameters = QUICK_SEARCH | {"seed": job_seed}
            job = client.wait(client.submit(dataset, parameters))
            local, remote = folder / f"{job.id}-local", folder / job.id
            client.download(job, remote)
            settings = SUBTYPE_SEARCH.parameters(**parameters)
            run_here(SUBTYPE_SEARCH, read_dataset(*files), settings, threads=1).save(local)
            assert differences(local, remote) == [], job.id
            stop.wait(5)
        else:
            shards = [choose.choice([0, 1, 8, 20]) for _ in range(3)] + [8]
            numbers = choose.choice([4, 20_000, 20_000])
            parameters = {"seed": job_seed, "shards": shards, "numbers": numbers, "wait": 0.15}
            job = client.submit(dataset, parameters, "toy")
            assert digests(client, job) == undisturbed(files, parameters), job.id
        checked[job.kind] += 1
    return checked


def run(
    folder: Path, database: PostgreSQL, redis: Redis, s3: S3, rounds: int, seed: int, workers: int
) -> dict[str, Counter[str]]:
    """Raises if any job fails or differs. Each round injects every kind of fault once."""
    files = write_cohort(folder)
    stop = Event()
    with Installation.scaled(folder, database, redis, s3, lease_seconds=LEASE_SECONDS) as site:
        for _ in range(workers):
            site.add_worker(wait=False)
        site.serve()
        with ThreadPoolExecutor(USERS) as pool:
            users = []
            for number in range(USERS):
                client = site.enter_context(Client(site.url, site.token, patience=600))
                client.request("GET", "/session")
                arguments = client, folder, files, seed * USERS + number, number == 0, stop
                users.append(pool.submit(keep_submitting, *arguments))
            try:
                faults = Faults(site, database, redis, s3, seed).inject(rounds)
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
    return {"faults": faults, "identical jobs": checked, "log lines": felt}
