"""A child process that answers one question at a time."""

import asyncio
import logging
import multiprocessing
from collections import defaultdict
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from fastapi import HTTPException

from cams_api.aside.child import Answerer, answer_all
from cams_api.problems import RETRY_SOON
from cams_store.settings import Settings

log = logging.getLogger(__name__)

MOST_WAITING = 200  # For each project.
MOST_SECONDS = 300


class ChildProcess:
    """It starts when first asked, and anew after a crash or `idle_seconds` without a question."""

    def __init__(self, answerer: Answerer, settings: Settings, idle_seconds: float) -> None:
        self._arguments = (answerer, settings)
        self._idle_seconds = idle_seconds
        self._running: tuple[BaseProcess, Connection] | None = None
        self._thread = ThreadPoolExecutor(1)  # It alone uses the pipe.
        self._idle: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()
        self._lines: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: dict[str, int] = defaultdict(int)

    @asynccontextmanager
    async def turn(self, project_id: str) -> AsyncIterator[None]:
        """Wait, without a thread, for the right to ask. Projects take turns."""
        if self._waiting[project_id] >= MOST_WAITING:
            raise HTTPException(429, "Too many of the project's requests are waiting.", RETRY_SOON)
        self._waiting[project_id] += 1
        try:
            async with self._lines[project_id], self._turn:
                yield
        finally:
            self._waiting[project_id] -= 1

    async def ask(self, *question: Any) -> Any:
        loop = asyncio.get_running_loop()
        if self._idle:
            self._idle.cancel()
        try:
            return await loop.run_in_executor(self._thread, self._exchange, question)
        finally:
            self._idle = loop.call_later(self._idle_seconds, self._thread.submit, self._stop)

    def start_soon(self) -> None:
        """Have it load its libraries before the first question comes."""
        self._thread.submit(self._started)

    def _started(self) -> Connection:
        if self._running and not self._running[0].is_alive():
            self._stop()
        if self._running is None:
            context = multiprocessing.get_context("spawn")  # obstore hangs after a fork.
            ours, theirs = context.Pipe()
            with theirs:
                child = context.Process(
                    target=answer_all, args=(theirs, *self._arguments), daemon=True
                )
                child.start()
            self._running = child, ours
        return self._running[1]

    def _exchange(self, question: tuple[Any, ...]) -> Any:
        pipe = self._started()
        with suppress(EOFError, ConnectionError):
            pipe.send(question)
            if pipe.poll(MOST_SECONDS):
                return pipe.recv()
        log.error("child process lost", extra={"exit_status": self._stop()})
        raise HTTPException(
            503, "The process that makes this answer died or took too long.", RETRY_SOON
        )

    def _stop(self) -> int | None:
        if self._running is None:
            return None
        (child, pipe), self._running = self._running, None
        pipe.close()
        child.kill()
        child.join()
        return child.exitcode
