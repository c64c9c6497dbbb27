"""A query parameter or a JSON key may not have two values, of which parsers would keep the last."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from cams.wording import quoted
from cams_core.errors import InputError

LISTS = {"label"}
"""The query parameters that collect their values."""


def _once_each(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            raise InputError(f"{quoted(name)} is given twice, with different values. Give it once.")
        values[name] = value
    return values


async def refuse_repeats(request: Request) -> None:
    """A dependency of every route under /v1."""
    _once_each(pair for pair in request.query_params.multi_items() if pair[0] not in LISTS)
    if request.scope["route"].body_field:  # An upload is no field, and must stay unread.
        # FastAPI itself refuses what is no JSON.
        with suppress(json.JSONDecodeError, UnicodeError, RecursionError):
            await run_in_threadpool(json.loads, await request.body(), object_pairs_hook=_once_each)
