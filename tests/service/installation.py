"""A CAMS installation for a test or a benchmark, run by its real commands."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack

import httpx
from prometheus_client.parser import text_string_to_metric_families

from cams import Client
from tests.needs import ROOT
from tests.service.processes import Process, free_port


def clean_environment():
    """Without the developer's own settings, which must never point a test at a real server."""
    return {
        name: text for name, text in os.environ.items() if not name.startswith(("CAMS_", "AWS_"))
    }


class Installation(ExitStack):
    """With no `settings` it is the embedded server. Leaving the block kills what it started.

    Args:
        settings: Variables without their prefix, such as `lease_seconds=2`.
        module: "cams" for the plain command, which does not know the toy kind.
    """

    def __init__(self, folder, environment=None, module="tests.service.toy", **settings):
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.token = secrets.token_hex(16)
        self.cams = [sys.executable, "-m", module]
        self.data_dir = folder / "api"
        settings = {"admin_token": self.token, "data_dir": self.data_dir} | settings
        self.environment = (
            clean_environment()
            | {"TOY_TRACE": str(folder / "trace")}
            | {f"CAMS_{name.upper()}": str(value) for name, value in settings.items()}
            | (environment or {})
        )
        self.api = self._process("api", "serve", "--port", self.port, "--concurrency", 2)
        self.workers = []

    @classmethod
    def scaled(cls, folder, postgresql, redis, s3, **settings):
        return cls(
            folder,
            s3.environment,
            database_url=postgresql.new_database(),
            broker_url=redis.new_database(),
            storage_url=s3.new_prefix(),
            **settings,
        )

    def _process(self, name, *arguments):
        process = Process(
            [*self.cams, *arguments], self.folder / f"{name}.log", env=self.environment
        )
        self.callback(process.kill)
        return process

    def serve(self):
        self.api.start().wait_until(self.answers)
        return self

    def answers(self):
        try:
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        except httpx.TransportError:
            return False

    def add_worker(self, concurrency=1, wait=True):
        """A worker with a data folder of its own, as on another machine. To `wait`, serve first."""
        name = f"worker{len(self.workers)}"
        data_dir = self.folder / name
        worker = self._process(name, "worker", "--concurrency", concurrency, "--data-dir", data_dir)
        worker.data_dir = data_dir
        self.workers.append(worker.start())
        return worker.wait_until((data_dir / "worker-alive").exists) if wait else worker

    def command(self, *arguments, **environment):
        """Run `cams` with this installation's settings."""
        return subprocess.run(
            [*self.cams, *map(str, arguments)],
            env=self.environment | environment,
            cwd=ROOT,
            capture_output=True,
            text=True,
        )

    def client(self, token=None):
        return self.enter_context(Client(self.url, token or self.token))

    def http(self, token=None):
        """A plain HTTP client, with the administrator's token unless another or "" is given."""
        token = self.token if token is None else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=300, verify=False)
        return self.enter_context(client)

    def metrics(self, token=None):
        """Each value by its name and its labels' values."""
        families = text_string_to_metric_families(self.http(token).get("/metrics").text)
        samples = [each for family in families for each in family.samples]
        return {(each.name, tuple(each.labels.values())): each.value for each in samples}

    def new_project(self, **quotas):
        """The id of a new project, and a read-write token for it."""
        body = {"name": secrets.token_hex(8), "quotas": quotas}
        project_id = self.client().request("POST", "/projects", body)["id"]
        return project_id, self.new_key(project_id)["token"]

    def new_key(self, project_id, read_only=False):
        body = {"name": "test", "read_only": read_only}
        return self.client().request("POST", f"/projects/{project_id}/keys", body)

    def shards(self, event, seed=None):
        """The (stage, index, process id) of each shard that came to start, end or linger."""
        trace = self.folder / "trace"
        lines = map(json.loads, trace.read_text().split("\n")[:-1] if trace.exists() else [])
        return [tuple(line[2:]) for line in lines if line[0] == event and seed in (None, line[1])]
