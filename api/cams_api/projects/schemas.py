from typing import Annotated, Self

from pydantic import BaseModel, Field

from cams_api.fields import Body, Id, Name, Time, View
from cams_store.projects import Quotas, Usage, quotas_of, usage_of
from cams_store.store import Store
from cams_store.tables import Record

Amount = Annotated[int, Field(ge=0, le=2**53)]


class QuotaChanges(Body):
    """Quotas to set. One that is left out stays as it is; null goes back to the server's."""

    storage_bytes: Amount | None = Field(None, examples=[50_000_000_000])
    queued_jobs: Amount | None = Field(None, examples=[20])
    requests_per_minute: Annotated[Amount, Field(ge=1)] | None = Field(None, examples=[600])
    job_seconds: Amount | None = Field(None, examples=[36_000])


class NewProject(Body):
    """A project to create."""

    name: Name = Field(description="Unique on the server.", examples=["leukaemia-lab"])
    quotas: QuotaChanges = QuotaChanges()


class ProjectChanges(Body):
    """What to change in a project."""

    quotas: QuotaChanges


class Project(BaseModel):
    """The owner of files, datasets, jobs and keys. No project sees another's."""

    id: Id
    name: str = Field(description="Unique on the server.", examples=["leukaemia-lab"])
    created_at: Time
    quotas: Quotas
    usage: Usage

    @classmethod
    def of(cls, store: Store, row: Record) -> Self:
        return cls(
            id=row.id,
            name=row.name,
            created_at=row.created_at,
            quotas=quotas_of(row.quotas, store.settings),
            usage=store.database.run(usage_of, row.id),
        )


class NewKey(Body):
    """A key to create."""

    name: Name = Field(description="Who or what will use it.", examples=["portal"])
    read_only: bool = Field(False, description="Whether it can change nothing.")


class Key(View):
    """An API key of one project."""

    id: Id
    name: str = Field(description="Who or what uses it.", examples=["portal"])
    read_only: bool = Field(description="Whether it can change nothing.")
    created_at: Time
    revoked_at: Time | None


class IssuedKey(Key):
    """A new key, with its secret."""

    token: str = Field(description="The bearer token. Only its digest is kept, so save it now.")
