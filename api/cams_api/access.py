"""Who may do what."""

import math
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from starlette.types import ASGIApp, Receive, Scope, Send

from cams_api.problems import answer
from cams_store.keys import Caller, Keyring
from cams_store.projects import quotas_of
from cams_store.rates import RateLimiter
from cams_store.store import Store

SESSION_COOKIE = "cams_session"
_READS = ("GET", "HEAD")

CHANGES_NOTHING = {"x-read-only": True}
"""The `openapi_extra` of a route that read-only keys may call although it is no GET."""

Bearer = Annotated[
    HTTPAuthorizationCredentials | None,
    Depends(HTTPBearer(auto_error=False, description="An API key or the administrator's token.")),
]


async def _store(request: Request) -> Store:
    return request.app.state.store


def keyring(request: Request) -> Keyring:
    return request.app.state.keyring


def unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _same_origin(request: Request) -> bool:
    """Browsers set these headers themselves. SameSite alone would trust the host's other ports."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    return request.headers.get("origin", "").partition("://")[2] == request.headers.get("host")


def identify(request: Request) -> Caller:
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    if scheme.lower() == "bearer":
        caller = keyring(request).by_token(token)
    elif secret := request.cookies.get(SESSION_COOKIE):
        if request.method not in _READS and not _same_origin(request):
            raise HTTPException(403, "A browser session only works from this server's own pages.")
        caller = keyring(request).by_session(secret)
    else:
        raise unauthorized("Send an API key in the header 'Authorization: Bearer KEY'.")
    if caller is None:
        raise unauthorized("The key or session is wrong, expired or revoked.")
    return caller


class Gate:
    """Lets only known callers into /v1. As a dependency it would run after the body is parsed."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app = app
        self._settings = store.settings
        self._rate_limiter = RateLimiter(None if store.settings.embedded else store.database)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(f"{scope['root_path']}/v1/"):
            request = Request(scope)
            try:
                request.state.caller = await run_in_threadpool(self._admit, request)
            except Exception as error:
                refusal = await answer(request, error)
                return await refusal(scope, receive, send)
        await self._app(scope, receive, send)

    def _admit(self, request: Request) -> Caller:
        caller = identify(request)
        limit = quotas_of(caller.own_quotas, self._settings).requests_per_minute
        if wait := self._rate_limiter.wait(caller.project_id, limit):
            detail = f"The project's quota requests_per_minute, {limit}, is used up."
            raise HTTPException(429, detail, {"Retry-After": str(math.ceil(wait))})
        return caller


async def authorize(request: Request, _: Bearer) -> None:
    """A dependency of every route under /v1. `Bearer` is what puts the key into OpenAPI."""
    marks = request.scope["route"].openapi_extra or {}
    if request.state.caller.read_only and not (request.method in _READS or "x-read-only" in marks):
        raise HTTPException(403, "This key can only read.")


async def _caller(request: Request) -> Caller:
    return request.state.caller


StoreDep = Annotated[Store, Depends(_store)]
CallerDep = Annotated[Caller, Depends(_caller)]


async def administrator_only(caller: CallerDep) -> None:
    if caller.key_id is not None:
        raise HTTPException(403, "Only the administrator's token can do this.")
