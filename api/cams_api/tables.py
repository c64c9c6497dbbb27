"""Tables of results as pages of JSON or as downloads."""

import io
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from fastapi import Query, Response

from cams.tables import write_table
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


def download(frame: pd.DataFrame, format: str, name: str) -> Response:
    """`name` is the file's, without its ending. It must hold none of the user's text."""
    buffer = io.BytesIO()
    write_table(frame, buffer, separator="," if format == "csv" else "\t")
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(buffer.getvalue(), headers=headers, media_type=_MEDIA_TYPES[format])


def table_page(frame: pd.DataFrame, paging: Paging) -> dict[str, Any]:
    """The fields of a `CountedPage`. Missing and infinite values become null."""
    window, token = paging.window(len(frame))
    part = frame.iloc[window].replace([np.inf, -np.inf], np.nan)
    items = part.astype(object).where(part.notna(), None).to_dict("records")
    return {"items": items, "next_page_token": token, "total": len(frame)}
