"""Sending the outbox, signed as the Standard Webhooks specification says."""

import base64
import logging
import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import sqlalchemy as sa
from standardwebhooks import Webhook

from cams_core.errors import InputError
from cams_store.database import Now
from cams_store.errors import Conflict
from cams_store.projects import find_project
from cams_store.records import insert_once, new_row
from cams_store.settings import Settings
from cams_store.store import Store
from cams_store.tables import Record, outbox, webhooks

log = logging.getLogger(__name__)

MOST_WEBHOOKS = 20
ATTEMPTS = 16  # The pause doubles each time: by default, two days in all.
TIMEOUT_SECONDS = 10
SENDERS = 8


def check_destination(url: str, settings: Settings) -> None:
    """Only listed hosts get requests, so that a key cannot make the server probe its network."""
    try:
        address = httpx.URL(url)
        host = address.netloc.decode()
    except (httpx.InvalidURL, UnicodeError):
        raise InputError("The url is not a valid address.") from None
    usual_port = {"http": 80, "https": 443}.get(address.scheme)
    if usual_port is None or address.userinfo:
        raise InputError("The url must start with https:// or http://, and hold no user name.")
    spellings = {host} if address.port else {host, f"{host}:{usual_port}"}
    if spellings.isdisjoint(settings.webhook_hosts):
        raise InputError(f"The administrator has not listed {host!r} in CAMS_WEBHOOK_HOSTS.")


def add_webhook(store: Store, project_id: str, url: str) -> Record:
    check_destination(url, store.settings)
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    row = new_row(project_id) | {"url": url, "secret": secret}

    def add(connection: sa.Connection) -> Record:
        find_project(connection, project_id, lock=True)
        others = (webhooks.c.project_id == project_id, webhooks.c.id != row["id"])
        count = connection.execute(sa.select(sa.func.count()).where(*others)).scalar_one()
        if count >= MOST_WEBHOOKS:
            raise Conflict(f"A project can have {MOST_WEBHOOKS} webhooks. Delete one first.")
        return insert_once(connection, webhooks, row)

    return store.database.write(add)


_DUE = (
    sa.select(outbox, webhooks.c.url, webhooks.c.secret)
    .join_from(outbox, webhooks)
    .where(outbox.c.due_at <= Now())
    .order_by(outbox.c.due_at)
    .limit(100)
)


def send_outbox(store: Store) -> None:
    """Each message arrives at least once. Receivers tell repeats by the `webhook-id` header."""
    if due := store.database.rows(_DUE):
        with ThreadPoolExecutor(SENDERS) as pool:
            list(pool.map(lambda message: _attempt(store, message), due))


def _attempt(store: Store, message: Record) -> None:
    this = outbox.c.id == message.id
    # Counting the attempt first keeps other API processes off it, and covers a crash in between.
    take = outbox.update().where(this, outbox.c.attempts == message.attempts)
    reserved = Now() + max(store.settings.lease_seconds, 2 * TIMEOUT_SECONDS)
    if not store.database.execute(take.values(attempts=message.attempts + 1, due_at=reserved)):
        return
    answer = _post(message, store.settings)
    facts = {"webhook_id": message.webhook_id, "attempt": message.attempts + 1, "answer": answer}
    if isinstance(answer, int) and 200 <= answer < 300:
        store.database.execute(outbox.delete().where(this))
    elif message.attempts + 1 >= ATTEMPTS:
        log.error("webhook given up", extra=facts)
        store.database.execute(outbox.delete().where(this))
    else:
        log.warning("webhook failed", extra=facts)
        pause = store.settings.webhook_retry_seconds * 2**message.attempts
        store.database.execute(outbox.update().where(this).values(due_at=Now() + pause))


def _post(message: Record, settings: Settings) -> int | str:
    """The receiver's status code, or the name of what went wrong. Redirects are not followed."""
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(message.secret).sign(message.id, now, message.body),
    }
    try:
        check_destination(message.url, settings)  # The list may have shrunk since.
        with httpx.stream(
            "POST", message.url, content=message.body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as response:
            return response.status_code
    except (httpx.HTTPError, InputError) as error:
        return type(error).__name__
