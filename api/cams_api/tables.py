"""Tables of results as pages of JSON or as downloads."""

import io
from collections.abc import Callable
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Query, Response

from cams.tables import records, write_table
from cams_api.paging import Paging

TableFormat = Annotated[
    Literal["json", "tsv", "csv"],
    Query(description="json gives pages; tsv and csv download all rows that match."),
]

_MEDIA_TYPES = {"tsv": "text/tab-separated-values", "csv": "text/csv"}

DOWNLOADS: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}
}
"""The `responses` of a route that takes a `TableFormat`."""


def listed(
    frame: pd.DataFrame,
    paging: Paging,
    format: str,
    name: str,
    complete: Callable[[pd.DataFrame], pd.DataFrame] = lambda part: part,
) -> Response | dict[str, Any]:
    """A `CountedPage` of the table, or a download of all of it.

    Args:
        name: The file's, without its ending. It must hold none of the user's text.
        complete: Adds the columns that are worth computing only for the rows that are sent.
    """
    if format == "json":
        window, token = paging.window(len(frame))
        items = records(complete(frame.iloc[window]))
        return {"items": items, "next_page_token": token, "total": len(frame)}
    buffer = io.BytesIO()
    write_table(complete(frame), buffer, separator="," if format == "csv" else "\t")
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(buffer.getvalue(), headers=headers, media_type=_MEDIA_TYPES[format])
