"""Requests that outlast a restart of the server, and its errors as exceptions."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx

from cams_core.errors import InputError

Result = TypeVar("Result")

_TRY_AGAIN = (429, 502, 503, 504)


class ServerError(InputError):
    """The server refused a request, could not be reached, or failed a job.

    Attributes:
        status: The HTTP status code, if there was one.
    """

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Connection:
    def __init__(self, url: str, token: str, patience: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"The server's address must start with http:// or https://: {url!r}.")
        if not (token.isascii() and token.isprintable()):
            raise InputError("The API key holds characters that no key has. Copy it again.")
        self._url = url.rstrip("/")
        self._patience = patience
        self.answered = False
        try:
            self.http = httpx.Client(
                base_url=f"{self._url}/v1",
                headers={"Authorization": f"Bearer {token}"},
                timeout=httpx.Timeout(300, connect=10),
            )
        except httpx.InvalidURL as error:
            raise InputError(f"The server's address {url!r} is not valid: {error}.") from None

    def persist(self, attempt: Callable[[], Result]) -> Result:
        """Repeat `attempt` through an outage. A server that never answered is not waited for."""
        deadline = None
        pause = 0.1
        while True:
            try:
                return attempt()
            except httpx.TransportError as error:
                failure = ServerError(f"The server at {self._url} cannot be reached: {error}.")
            except ServerError as error:
                if error.status not in _TRY_AGAIN:
                    raise
                failure = error
            deadline = deadline or time.monotonic() + self._patience
            if not self.answered or time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause)
            pause = min(2 * pause, 2)

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """One attempt, whose successful response is still to be read."""
        with self.http.stream(method, path, **options) as response:
            self.answered = True
            if not response.is_success:
                response.read()
                detail = f"{self._url} answered {response.status_code} {response.reason_phrase}."
                if response.headers.get("content-type") == "application/problem+json":
                    detail = response.json()["detail"]
                raise ServerError(detail, response.status_code)
            yield response

    def request(self, method: str, path: str, **options: Any) -> Any:
        """The response's JSON, or None if it has no body."""

        def attempt() -> Any:
            with self.stream(method, path, **options) as response:
                return response.json() if response.read() else None

        return self.persist(attempt)
