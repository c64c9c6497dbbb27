"""Every error leaves as an RFC 9457 problem document."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from cams.kinds import KINDS
from cams_core.errors import InputError, UnknownName, explained
from cams_store import errors
from cams_store.database import is_outage

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
RETRY_SOON = {"Retry-After": "5"}


class Problem(BaseModel):
    """What went wrong, as RFC 9457 describes it."""

    type: str = Field("about:blank", description="The status code says what kind it is.")
    title: str = Field(description="The status code's name.", examples=["Not Found"])
    status: int = Field(description="The status code.", examples=[404])
    detail: str = Field(
        description="The cause and the way out, for people.", examples=["There is no such job."]
    )


_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "401 without a valid key; 403 without the right; 404 if it is not in the "
        "project; 409 in the wrong state; 413 too large; 422 bad input; 429 over a quota.",
        "content": _CONTENT,
    },
    "503": {"description": "The database or the storage is away. Try again.", "content": _CONTENT},
}

_STATUS: dict[type[Exception], int] = {
    errors.NotFound: 404,
    UnknownName: 404,
    errors.Conflict: 409,
    errors.StorageQuotaExceeded: 413,
    errors.QueueQuotaExceeded: 429,
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(json.dumps(document.model_dump()), status, headers, MEDIA_TYPE)


def _describe(fault: Mapping[str, Any]) -> str:
    place = [str(part) for part in fault["loc"][1:]] or [str(fault["loc"][0])]
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON, at character {place[0]}."
    name = ".".join(place[1:] if place[0] in KINDS and place[1:] else place)
    return explained(fault, name, "field")


async def answer(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        return problem(422, " ".join(map(_describe, error.errors()[:10])))
    if isinstance(error, InputError):
        status = _STATUS.get(type(error), 422)
        return problem(status, str(error), RETRY_SOON if status == 429 else None)
    if isinstance(error, ClientDisconnect):
        return problem(400, "The request was cut short.")
    if is_outage(error):
        log.error("database unavailable", exc_info=error)
        return problem(503, "The database is unavailable. Try again shortly.", RETRY_SOON)
    if errors.is_storage_fault(error):
        log.error("storage unavailable", exc_info=error)
        return problem(503, "The server's storage is full or unavailable.", RETRY_SOON)
    raise error


async def _unexpected(request: Request, error: Exception) -> Response:
    return problem(500, "The server made an error. Its log says where.")


def answer_with_problems(app: FastAPI) -> None:
    for kind in (
        HTTPException,
        RequestValidationError,
        InputError,
        ClientDisconnect,
        sa.exc.SQLAlchemyError,
        errors.StorageUnavailable,
        OSError,
    ):
        app.add_exception_handler(kind, answer)
    app.add_exception_handler(Exception, _unexpected)
