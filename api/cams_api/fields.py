"""Field types that several resources share."""

from datetime import datetime
from typing import Annotated

from fastapi import Header, Query
from pydantic import BaseModel, ConfigDict, Field

Id = Annotated[str, Field(examples=["k7m2xq9bfd"])]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Time = Annotated[datetime, Field(examples=["2027-01-04T09:30:00Z"])]

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        pattern=r"^[ -~]+$",
        description="A repeat of the request with the same key returns what the first one made.",
    ),
]

WithJobs = Annotated[bool, Query(description="Also delete the jobs that depend on it.")]


class Body(BaseModel):
    """A request, in which a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid")


class View(BaseModel):
    """A response, which can be read off a row."""

    model_config = ConfigDict(from_attributes=True)
