"""What happens around every request: the path prefix, safe headers, metrics and the access log."""

import logging
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cams_api.operations.metrics import Metrics
from cams_api.problems import MEDIA_TYPE, problem
from cams_store.records import is_id

log = logging.getLogger(__name__)

DOCS_FILES = "/static-offline-docs"

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_SAFE_DEFAULTS = {
    "cache-control": "no-store",  # Patient data must not stay in shared caches.
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "SAMEORIGIN",
}


# The first parts of this application's paths.
_TOPS = {"", "app", "docs", "healthz", "metrics", "openapi.json", "readyz", "sign-in", "v1"}
_TOPS |= {DOCS_FILES.strip("/")}


def _without_prefix(path: str, prefix: str) -> str:
    """A proxy may pass the prefix on or strip it, and a prefix such as /app is also a route's."""
    path = "/" + path.lstrip("/")  # Some leave the prefix's slash behind.
    if f"{path}/".startswith(f"{prefix}/"):
        rest = path.removeprefix(prefix) or "/"
        if rest.split("/")[1] in _TOPS:
            return rest
    return path


class Envelope:
    def __init__(self, app: ASGIApp, root_path: str, metrics: Metrics) -> None:
        self._app = app
        self._root_path = root_path
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["root_path"] = self._root_path
        scope["path"] = self._root_path + _without_prefix(scope["path"], self._root_path)
        started = time.perf_counter()
        status = 500
        replaced = False

        async def send_safely(message: Message) -> None:
            nonlocal status, replaced
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in _SAFE_DEFAULTS.items():
                    headers.setdefault(name, value)
                # Starlette refuses a large body in plain text, past all exception handlers.
                if status == 413 and headers.get("content-type") != MEDIA_TYPE:
                    replaced = True
                    await problem(413, "The request's body is too large.")(scope, receive, send)
            if not replaced:
                await send(message)

        try:
            await self._app(scope, receive, send_safely)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's name, never the path or query, which may hold a patient's id.
        route = getattr(scope.get("route"), "name", None) or "other"
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        self._metrics.observe(route, status, seconds)
        level = logging.DEBUG if method == "GET" and status < 500 else logging.INFO
        if log.isEnabledFor(level):
            facts = {"method": method, "route": route, "status": status, "seconds": seconds}
            if is_id(job_id := scope.get("path_params", {}).get("job_id", "")):
                facts["job_id"] = job_id
            log.log(level, "request", extra=facts)
