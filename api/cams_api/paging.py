"""Lists come in pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Query
from pydantic import BaseModel, Field

from cams_core.errors import InputError
from cams_store.records import is_id
from cams_store.store import Store
from cams_store.tables import Record

Item = TypeVar("Item")

_BAD_TOKEN = "page_token is not one that this list returned."


class Page(BaseModel, Generic[Item]):
    """One page of a list."""

    items: list[Item] = Field(description="At most `page_size` entries.")
    next_page_token: str | None = Field(description="For the next page; null on the last.")


class CountedPage(Page[Item], Generic[Item]):
    """One page of a table that never changes."""

    total: int = Field(description="The rows on all pages together.")


@dataclass(frozen=True)
class Paging:
    size: int
    token: str | None

    def window(self, total: int) -> tuple[slice, str | None]:
        """This page's rows in a table that never changes, and the next page's token."""
        token = self.token or "0"
        if not (token.isascii() and token.isdigit()):
            raise InputError(_BAD_TOKEN)
        stop = int(token) + self.size
        return slice(min(int(token), total), min(stop, total)), str(stop) if stop < total else None

    def newest_first(
        self, store: Store, table: sa.Table, query: sa.Select[*tuple[Any, ...]]
    ) -> tuple[list[Record], str | None]:
        """The token holds the last row's place, so new and deleted rows shift no page."""
        if self.token:
            time, _, id = self.token.partition("_")
            try:
                place = (float.fromhex(time), id)
            except (ValueError, OverflowError):
                raise InputError(_BAD_TOKEN) from None
            if not is_id(id):
                raise InputError(_BAD_TOKEN)
            query = query.where(sa.tuple_(table.c.created_at, table.c.id) < place)
        query = query.order_by(table.c.created_at.desc(), table.c.id.desc())
        rows = store.database.rows(query.limit(self.size + 1))
        if len(rows) <= self.size:
            return rows, None
        last = rows[self.size - 1]
        return rows[: self.size], f"{last.created_at.hex().replace('+', '')}_{last.id}"

    def of_project(
        self, store: Store, table: sa.Table, project_id: str, view: Callable[[Record], Item]
    ) -> Page[Item]:
        query = table.select().where(table.c.project_id == project_id)
        rows, token = self.newest_first(store, table, query)
        return Page(items=[view(row) for row in rows], next_page_token=token)


async def _paging(
    page_size: Annotated[int, Query(ge=1, le=10_000, description="Entries on a page.")] = 50,
    page_token: Annotated[
        str | None, Query(max_length=100, description="The last page's `next_page_token`.")
    ] = None,
) -> Paging:
    return Paging(page_size, page_token)


PagingDep = Annotated[Paging, Depends(_paging)]
