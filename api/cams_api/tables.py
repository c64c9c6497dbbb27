"""Tables of results as pages of JSON or as downloads."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Query, Response
from pydantic import Field

from cams.tables import records, table_bytes
from cams_api.paging import Paging

TableFormat = Annotated[
    Literal["json", "tsv", "csv"],
    Query(description="json gives pages; tsv and csv download all rows that match."),
]

GeneSearch = Annotated[
    str | None,
    Field(max_length=500, description="Only ids and symbols that hold this, in any case."),
]

_MEDIA_TYPES = {"tsv": "text/tab-separated-values", "csv": "text/csv"}

DOWNLOADS: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}
}
"""The `responses` of a route that takes a `TableFormat`."""


def found_genes(genes: pd.DataFrame, text: str | None) -> pd.DataFrame:
    """The rows that a `GeneSearch` matches."""
    if not text:
        return genes
    names = (genes[column].fillna("").astype("str") for column in ("gene", "symbol"))
    by_id, by_symbol = (one.str.contains(text.strip(), case=False, regex=False) for one in names)
    return genes[by_id | by_symbol]


def in_order(table: pd.DataFrame, sort: str | None) -> pd.DataFrame:
    """`sort` is a column; with a leading minus, falling."""
    if sort is None:
        return table
    return table.sort_values(sort.removeprefix("-"), ascending=sort[0] != "-", kind="stable")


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
    content = table_bytes(complete(frame), "," if format == "csv" else "\t")
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[format])
