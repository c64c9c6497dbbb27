"""docker-compose.yml is validated, and its commands and settings are run as plain processes."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from cams import Client
from tests.needs import ROOT, program
from tests.service.cohorts import QUICK_SEARCH
from tests.service.installation import clean_environment
from tests.service.processes import Process, free_port
from tests.service.servers import CONDA_PROGRAMS, PostgreSQL, Redis

SECRETS = {"POSTGRES_PASSWORD": "a1b2", "REDIS_PASSWORD": "c3d4", "CAMS_ADMIN_TOKEN": "e5f6"}


def configure(secrets):
    command = [program("docker-compose", CONDA_PROGRAMS), "--env-file", os.devnull]
    return subprocess.run(
        [*command, "config", "--format", "json"],
        cwd=ROOT,
        env=secrets,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services():
    done = configure(SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    done = configure({name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_only_the_api_is_published_and_workers_can_be_scaled(services):
    assert [name for name in services if "ports" in services[name]] == ["api"]
    assert [name for name in services if "healthcheck" not in services[name]] == ["migrate"]
    assert "container_name" not in services["worker"]
    assert "CAMS_ADMIN_TOKEN" not in services["worker"]["environment"]
    assert "\nUSER cams\n" in (ROOT / "Dockerfile").read_text()


@pytest.mark.long
def test_its_commands_run_a_search(services, small_cohort, tmp_path):
    with ExitStack() as stack:
        given = services["postgres"]["environment"]
        database = PostgreSQL(given["POSTGRES_PASSWORD"])
        database.command += services["postgres"]["command"][1:]
        stack.enter_context(database).new_database(given["POSTGRES_DB"])
        redis = stack.enter_context(Redis(tmp_path / "redis", services["redis"]["command"][1:]))
        port = free_port()
        # All that changes is where things are: host names, ports and volumes.
        places = {
            "@postgres:": "@127.0.0.1:",
            "@redis:": "@127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "/blobs": str(tmp_path / "blobs"),
            "5432": str(database.port),
            "6379": str(redis.port),
            "8000": str(port),
            "$$": "$",
        }

        def here(text):
            return re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text)

        def environment(name, replica=""):
            own = services[name]["environment"]
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            image = {"PATH": path, "CAMS_DATA_DIR": str(tmp_path / f"{name}{replica}")}
            return clean_environment() | image | {key: here(own[key]) for key in own if own[key]}

        def start(name, replica=""):
            command, log = map(here, services[name]["command"]), tmp_path / f"{name}{replica}.log"
            return stack.enter_context(Process(command, log, env=environment(name, replica)))

        def healthy(name, replica=""):
            form, *words = map(here, services[name]["healthcheck"]["test"])
            options = {"env": environment(name, replica), "capture_output": True}
            return subprocess.run(words, shell=form == "CMD-SHELL", **options).returncode == 0

        assert healthy("postgres")
        assert healthy("redis")
        assert not healthy("api")
        assert not healthy("worker", "1")
        assert start("migrate").popen.wait() == 0
        replicas = [("api", ""), ("worker", "1"), ("worker", "2")]
        processes = {replica: start(*replica) for replica in replicas}
        for replica, process in reversed(processes.items()):
            process.wait_until(lambda replica=replica: healthy(*replica))

        client = stack.enter_context(Client(f"http://127.0.0.1:{port}", "e5f6"))
        job = client.run("subtype_search", QUICK_SEARCH, tmp_path / "out", *small_cohort)
        assert job.verdict != "none"
        assert [process.terminate() for process in processes.values()] == [0, 0, 0]
