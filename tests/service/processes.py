"""Child processes of the tests, which can be stopped, killed and frozen."""

import os
import random
import signal
import socket
import subprocess
import time
from contextlib import suppress

import psutil

from tests.needs import ROOT

# A port lies unused while its server starts or restarts. So each xdist worker has its own, below
# those that the system gives to outgoing connections.
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_ports = list(range(20_000 + _worker, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))))
random.SystemRandom().shuffle(_ports)


def free_port():
    while True:
        port = _ports.pop()
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def eventually(check, seconds=60, what="the condition"):
    """Return the first true value of `check()`. Only time spent waiting counts, not a pause."""
    for _ in range(round(seconds / 0.05)):
        if value := check():
            return value
        time.sleep(0.05)
    raise TimeoutError(f"Waited {seconds} seconds for {what}.")


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A command that can be started again and again. Its output collects in `log_file`."""

    def __init__(self, command, log_file, **options):
        self.command = [str(part) for part in command]
        self.log_file = log_file
        self.options = {"cwd": ROOT} | options
        self.popen = None

    def start(self):
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )
        return self

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def wait_until(self, ready):
        def check():
            assert self.running, f"{self.command} ended:\n{self.log[-3000:]}"
            return ready()

        eventually(check, 120, f"{self.command[0]} to start")
        return self

    def signal_all(self, number):
        """Signal the process and its descendants, and return them."""
        if not self.running:
            return []
        parent = psutil.Process(self.popen.pid)
        parent.suspend()  # So that it starts no child in between.
        family = [*parent.children(recursive=True), parent]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)
        return family

    def kill(self):
        family = self.signal_all(signal.SIGKILL)
        if self.popen:
            self.popen.wait()
        eventually(lambda: not any(map(_alive, family)))

    def freeze(self):
        self.signal_all(signal.SIGSTOP)

    def thaw(self):
        self.signal_all(signal.SIGCONT)

    def terminate(self, number=signal.SIGTERM):
        """Ask it to stop, and return its exit status."""
        self.popen.send_signal(number)
        eventually(lambda: not self.running, what=f"{self.command} to exit")
        return self.popen.returncode

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
