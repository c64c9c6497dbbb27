"""Input that parsers would let through: unknown or repeated names, and broken text."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fastapi import Request, params
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute

from cams.wording import quoted
from cams_core.errors import InputError

LISTS = {"label"}
"""The query parameters that collect their values."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_QUERY_NAMES: dict[str, list[str]] = {}


def _once_each(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            raise InputError(f"{quoted(name)} is given twice, with different values. Give it once.")
        values[name] = value
    return values


def _query_names(route: APIRoute) -> list[str]:
    if route.unique_id not in _QUERY_NAMES:
        fields = get_flat_params(route.dependant)
        # The fields of a model of parameters are not marked, and only queries have such models.
        elsewhere = params.Path | params.Header | params.Cookie
        _QUERY_NAMES[route.unique_id] = sorted(
            field.alias for field in fields if not isinstance(field.field_info, elsewhere)
        )
    return _QUERY_NAMES[route.unique_id]


def _is_broken(value: Any) -> bool:
    return _SURROGATE.search(json.dumps(value, ensure_ascii=False)) is not None


def _way_to_broken(value: Any) -> list[str]:
    for name, inner in value.items() if isinstance(value, dict) else ():
        if _is_broken(inner) and not _is_broken(name):
            return [name, *_way_to_broken(inner)]
    return []


def _check_body(body: bytes) -> None:
    # FastAPI itself refuses what is no JSON.
    with suppress(json.JSONDecodeError, UnicodeDecodeError, RecursionError):
        document = json.loads(body, object_pairs_hook=_once_each)
        if _is_broken(document):
            field = ".".join(_way_to_broken(document))
            place = f"The field {quoted(field)}" if field else "The body"
            raise InputError(f"{place} holds half of a surrogate pair, which is no text.")


async def check_input(request: Request) -> None:
    """A dependency of every route under /v1."""
    route = request.scope["route"]
    known = _query_names(route)
    for name in request.query_params:
        if name not in known:
            raise InputError(
                f"There is no query parameter {quoted(name)}. "
                f"This route takes {', '.join(known) or 'none'}."
            )
    _once_each(pair for pair in request.query_params.multi_items() if pair[0] not in LISTS)
    if route.body_field:  # An upload is no field, and must stay unread.
        await run_in_threadpool(_check_body, await request.body())
