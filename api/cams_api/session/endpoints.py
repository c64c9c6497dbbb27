from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from cams_api.access import CHANGES_NOTHING, SESSION_COOKIE, CallerDep, StoreDep, keyring
from cams_api.projects.schemas import Project
from cams_store.projects import find_project

router = APIRouter(prefix="/session", tags=["session"])
link_router = APIRouter(include_in_schema=False)

SESSION_SECONDS = 14 * 24 * 3600
LINK_SECONDS = 24 * 3600


class Session(BaseModel):
    """Who the caller is."""

    project: Project
    read_only: bool = Field(description="Whether the key can change nothing.")
    administrator: bool = Field(description="Whether it can manage projects and keys.")


def _set_cookie(request: Request, response: Response, secret: str, seconds: int) -> None:
    response.set_cookie(
        SESSION_COOKIE,
        secret,
        max_age=seconds,
        path=request.scope["root_path"] or "/",
        # A proxy may not say that it took the request over TLS, but the browser does.
        secure="https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0]),
        httponly=True,
        samesite="lax",
    )


def _sign_in(request: Request, response: Response, key_id: str | None) -> None:
    secret = keyring(request).open_session(key_id, SESSION_SECONDS)
    _set_cookie(request, response, secret, SESSION_SECONDS)


@router.get("")
def get_session(store: StoreDep, caller: CallerDep) -> Session:
    """The caller's project, with its quotas and usage, and the caller's rights."""
    project = Project.of(store, store.database.run(find_project, caller.project_id))
    return Session(project=project, read_only=caller.read_only, administrator=caller.key_id is None)


@router.post("", openapi_extra=CHANGES_NOTHING)
def sign_in(request: Request, response: Response, store: StoreDep, caller: CallerDep) -> Session:
    """Give a browser a cookie that stands for the bearer token, on this server's own pages."""
    _sign_in(request, response, caller.key_id)
    return get_session(store, caller)


@router.delete("", status_code=204, openapi_extra=CHANGES_NOTHING)
def sign_out(request: Request, response: Response) -> None:
    """End the cookie's session."""
    keyring(request).close_session(request.cookies.get(SESSION_COOKIE, ""))
    _set_cookie(request, response, "", 0)


@link_router.get("/sign-in")
def follow_link(request: Request, code: str = "") -> Response:
    """The link that `cams serve` prints. A stale one leads to a page that says so."""
    start, caller = f"{request.scope['root_path']}/", keyring(request).by_session(code)
    # A key's session must not work here, or its holder could lure uploads into their project.
    if caller is None or caller.key_id is not None:
        return RedirectResponse(f"{start}#/?link=expired", 303)
    response = RedirectResponse(start, 303)
    _sign_in(request, response, None)
    return response
