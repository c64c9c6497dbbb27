"""Routes that a child process answers, with its own copy of the application.

Computing a table or drawing a figure holds the interpreter's lock for up to seconds, and takes
memory in each thread that does it. So one child computes and another draws, one request at a time.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.types import Message, Scope

from cams_api.aside.drawing import drawing
from cams_api.aside.processes import ChildProcess
from cams_api.results import named_job
from cams_core.stages import one_blas_thread
from cams_store.reconciler import repeating
from cams_store.settings import Settings
from cams_store.store import Store

log = logging.getLogger(__name__)

DRAW = "x-draw"
"""A response with this header holds a Vega-Lite specification, to be drawn in that format."""

MEMORY_BYTES = 96 * 2**20
COMPUTING_IDLE_SECONDS = 3600
DRAWING_IDLE_SECONDS = 60  # Its JavaScript engine never gives memory back.

_PASSED = ("type", "method", "scheme", "root_path", "path", "query_string", "headers", "state")


@dataclass(frozen=True)
class _Answer:
    status: int
    headers: dict[str, str]
    body: bytes


class Aside:
    """The child processes of a server. `build` makes the application in the one that computes."""

    def __init__(self, store: Store, build: Callable[[Store], FastAPI]) -> None:
        settings, self._pictures = store.settings, store.cache.memory
        self.computing = ChildProcess(partial(_computing, build), settings, COMPUTING_IDLE_SECONDS)
        self._drawing = ChildProcess(drawing, settings, DRAWING_IDLE_SECONDS)

    async def answer(self, request: Request) -> Response:
        scope = {name: request.scope[name] for name in _PASSED}
        project_id, job_id = request.state.caller.project_id, named_job(request)
        name = ("picture", project_id, scope["path"], scope["query_string"])
        if (answer := self._pictures.peek(job_id, name)) is None:
            body = await request.body()
            async with self.computing.turn(project_id):
                answer = await _ask(request, self.computing, scope, body)
        if DRAW in answer.headers:
            async with self._drawing.turn(project_id):
                picture = self._pictures.peek(job_id, name) or await self._draw(request, answer)
                answer = self._pictures.get(job_id, name, lambda: picture, _weight)
        return Response(answer.body, answer.status, answer.headers)

    async def _draw(self, request: Request, spec: _Answer) -> _Answer:
        picture = await _ask(request, self._drawing, spec.body, spec.headers[DRAW])
        headers = {name: text for name, text in spec.headers.items() if name != DRAW}
        return _Answer(spec.status, headers, picture)


def _weight(answer: _Answer) -> int:
    return len(answer.body) + 2000


async def _ask(request: Request, child: ChildProcess, *question: Any) -> Any:
    if await request.is_disconnected():  # The caller tired of waiting.
        raise ClientDisconnect
    return await child.ask(*question)


class AsideRoute(APIRoute):
    """The `route_class` of routes that compute from a job's result, and change nothing."""

    def is_aside(self, request: Request) -> bool:
        return True

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle_here = super().get_route_handler()

        async def handle(request: Request) -> Response:
            aside: Aside | None = request.app.state.aside
            if aside and self.is_aside(request):
                return await aside.answer(request)
            return await handle_here(request)

        return handle


class DownloadsAsideRoute(AsideRoute):
    """That of routes whose pages are mere lookups, though their whole tables are not."""

    def is_aside(self, request: Request) -> bool:
        return request.query_params.get("format", "json") != "json"


@contextmanager
def _computing(
    build: Callable[[Store], FastAPI], settings: Settings
) -> Iterator[Callable[[Scope, bytes], _Answer]]:
    with (
        Store(settings, connections=2, memory=MEMORY_BYTES) as store,
        repeating(settings.tick_seconds, cache=store.cache.sweep),
        one_blas_thread(),
        asyncio.Runner() as runner,
    ):
        app = build(store)
        yield lambda scope, body: runner.run(_call(app, scope, body))


async def _call(app: FastAPI, scope: Scope, body: bytes) -> _Answer:
    sent: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    async def send(message: Message) -> None:
        sent.append(message)

    try:
        await app(scope, receive, send)
    except Exception:  # It has answered 500.
        log.exception("request failed")
    start, *parts = sent
    headers = {name.decode(): text.decode("latin-1") for name, text in start["headers"]}
    del headers["content-length"]
    return _Answer(start["status"], headers, b"".join(part["body"] for part in parts))
