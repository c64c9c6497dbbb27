"""The database schema. Times are seconds since 1970, which both databases store alike."""

import secrets
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Text

Record: TypeAlias = sa.Row[*tuple[Any, ...]]

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

ID_PATTERN = "[a-z][a-z0-9]{9}"


def new_id() -> str:
    """Ten characters that are hard to misread, and that no spreadsheet takes for a number."""
    letters = "bcdfghjkmnpqrstvwxz"
    return secrets.choice(letters) + "".join(secrets.choice(letters + "23456789") for _ in range(9))


def _part_of(name: str, table: str, **options: Any) -> Column[str]:
    options.setdefault("nullable", False)
    return Column(name, Text, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _in_project(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        Column("id", Text, primary_key=True),
        _part_of("project_id", "projects"),
        Column("created_at", Double, nullable=False),
        *columns,
        Index(None, "project_id", "created_at", "id"),
    )


projects = sa.Table(
    "projects",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("name", Text, nullable=False, unique=True),
    Column("quotas", JSON, nullable=False),  # Only those that differ from the server's.
)

keys = _in_project(
    "keys",
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("read_only", Boolean, nullable=False),
    Column("revoked_at", Double),
)

sessions = sa.Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    _part_of("key_id", "keys", nullable=True),  # Null for the administrator.
    Column("expires_at", Double, nullable=False),
)

# The digest of the administrator's token, if a server of a pool made it.
tokens = sa.Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),
)

request_buckets = sa.Table(
    "request_buckets",
    metadata,
    _part_of("project_id", "projects", primary_key=True),
    Column("tokens", Double, nullable=False),
    Column("counted_at", Double, nullable=False),
)

files = _in_project(
    "files",
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
)

# A job of the kind READ, with the dataset's own id, reads it and holds its state and its folder.
READ = "read_dataset"

datasets = _in_project(
    "datasets",
    Column("name", Text, nullable=False),
    Column("summary", JSON(none_as_null=True)),
)

dataset_files = sa.Table(
    "dataset_files",
    metadata,
    _part_of("dataset_id", "datasets", primary_key=True),
    Column("file_id", Text, sa.ForeignKey("files.id"), primary_key=True, index=True),
)

jobs = _in_project(
    "jobs",
    Column("kind", Text, nullable=False),
    Column("name", Text),  # The user's. Without one, its kind names it.
    _part_of("dataset_id", "datasets", index=True),
    _part_of("source_job_id", "jobs", nullable=True, index=True),
    Column("parameters", JSON, nullable=False),
    Column("idempotency_key", Text),
    Column("request_digest", Text),
    Column("version", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("waits_for", Text),
    Column("stages", JSON, nullable=False),
    Column("estimated_seconds", Double),
    Column("stage", Integer, nullable=False),
    Column("shards", Integer, nullable=False),
    Column("shards_done", Integer, nullable=False),
    Column("started_at", Double),
    Column("ended_at", Double),
    Column("error", Text),
    Column("verdict", Text),
    Column("conclusion", Text),
    Column("folder", Text),
    Column("files", JSON(none_as_null=True)),
    Column("size", BigInteger, nullable=False),
    sa.UniqueConstraint("project_id", "idempotency_key"),
)

labels = sa.Table(
    "labels",
    metadata,
    _part_of("job_id", "jobs", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Index(None, "name", "value"),
)

shards = sa.Table(
    "shards",
    metadata,
    _part_of("job_id", "jobs", primary_key=True),
    Column("stage", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("version", Text, nullable=False),
    Column("state", Text, nullable=False),  # ready, running, delayed or done
    Column("turn", Double, nullable=False),
    Column("lease", Text),
    Column("due_at", Double),  # When the lease or the delay ends.
    Column("failures", Integer, nullable=False),
    Column("result", LargeBinary),
    Column("blob", Text),
    Index(None, "state", "version", "turn"),
)

webhooks = _in_project(
    "webhooks",
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("disabled_at", Double),
)

outbox = sa.Table(
    "outbox",
    metadata,
    Column("id", Text, primary_key=True),
    _part_of("webhook_id", "webhooks", index=True),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Double, nullable=False, index=True),
)

trash = sa.Table(
    "trash",
    metadata,
    Column("id", Text, primary_key=True),
    Column("prefix", Text, nullable=False),
    Column("spare", Text),
    Column("due_at", Double, nullable=False, index=True),
)
