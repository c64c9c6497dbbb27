"""API keys and browser sessions. Only digests are stored.

The secrets are 256 random bits, so a fast hash protects them as well as a slow one would.
"""

import hashlib
import hmac
import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from cams_store.database import Database, Now
from cams_store.projects import DEFAULT_PROJECT, find_project
from cams_store.records import find, insert_if_new, insert_once, new_row
from cams_store.tables import Record, keys, projects, sessions, tokens


@dataclass(frozen=True)
class Caller:
    """Who makes a request. `key_id` is None for the administrator."""

    project_id: str
    key_id: str | None
    read_only: bool
    own_quotas: dict[str, int]


def new_secret() -> str:
    return "cams_" + secrets.token_urlsafe(32)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def agree_on_token(connection: sa.Connection, proposed: str) -> str:
    """The digest of the administrator's token in a pool: that which its first server proposed."""
    insert_if_new(connection, tokens, name="administrator", digest=digest_of(proposed))
    return connection.execute(sa.select(tokens.c.digest)).scalar_one()


def create_key(
    database: Database, project_id: str, name: str, read_only: bool
) -> tuple[Record, str]:
    """A new key and its secret, which cannot be shown again."""
    database.run(find_project, project_id)
    secret = new_secret()
    row = new_row(project_id) | {"name": name, "read_only": read_only, "digest": digest_of(secret)}
    return database.write(insert_once, keys, row), secret


def revoke_key(connection: sa.Connection, project_id: str, key_id: str) -> None:
    find(connection, keys, find_project(connection, project_id).id, key_id)
    in_force = keys.update().where(keys.c.id == key_id, keys.c.revoked_at.is_(None))
    connection.execute(in_force.values(revoked_at=Now()))


_KEY = (
    sa.select(keys.c.project_id, keys.c.id, keys.c.read_only, projects.c.quotas)
    .join_from(keys, projects)
    .where(keys.c.revoked_at.is_(None))
)
_KEY_BY_DIGEST = _KEY.where(keys.c.digest == sa.bindparam("digest"))
_DEFAULT_QUOTAS = sa.select(projects.c.quotas).where(projects.c.id == DEFAULT_PROJECT)


class Keyring:
    """Turns a token or a session's secret into the caller behind it, or None."""

    def __init__(self, database: Database, admin_digest: str) -> None:
        self._database = database
        self._admin_digest = admin_digest

    def is_administrators(self, token: str) -> bool:
        return hmac.compare_digest(digest_of(token), self._admin_digest)

    def by_token(self, token: str) -> Caller | None:
        if self.is_administrators(token):
            return self._administrator()
        rows = self._database.rows(_KEY_BY_DIGEST, digest=digest_of(token))
        return Caller(*rows[0]) if rows else None

    def by_session(self, secret: str) -> Caller | None:
        current = sessions.select().where(self._is_session(secret), sessions.c.expires_at > Now())
        for session in self._database.rows(current):
            if session.key_id is None:
                return self._administrator()
            for key in self._database.rows(_KEY.where(keys.c.id == session.key_id)):
                return Caller(*key)
        return None

    def open_session(self, key_id: str | None, seconds: float) -> str:
        def insert(connection: sa.Connection) -> str:
            secret = secrets.token_urlsafe(32)
            row = {"digest": self._session_digest(secret), "key_id": key_id}
            connection.execute(sessions.insert().values(**row, expires_at=Now() + seconds))
            connection.execute(sessions.delete().where(sessions.c.expires_at < Now()))
            return secret

        return self._database.write(insert)

    def close_session(self, secret: str) -> None:
        self._database.execute(sessions.delete().where(self._is_session(secret)))

    def _administrator(self) -> Caller:
        return Caller(DEFAULT_PROJECT, None, False, self._database.rows(_DEFAULT_QUOTAS)[0].quotas)

    def _is_session(self, secret: str) -> sa.ColumnElement[bool]:
        return sessions.c.digest == self._session_digest(secret)

    def _session_digest(self, secret: str) -> str:
        # Keyed, so that a new administrator's token signs every browser out.
        return hmac.new(self._admin_digest.encode(), secret.encode(), "sha256").hexdigest()
