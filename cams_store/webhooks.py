"""Sending the outbox, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import logging
import random
import secrets
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import cache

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
TIMEOUT_SECONDS = 20  # For the whole exchange. The specification recommends 15 to 30.
JITTER = 0.2
LONGEST_RETRY_AFTER = 24 * 3600
SENDERS = 32
AT_ONCE = 4  # To one address.

_GONE = 410
_OVERLOADED = {429, 502, 503, 504}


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


_PLACE = sa.func.row_number().over(partition_by=outbox.c.webhook_id, order_by=outbox.c.due_at)
_LINES = (
    sa.select(outbox, webhooks.c.url, webhooks.c.secret, _PLACE.label("place"))
    .join_from(outbox, webhooks)
    .where(outbox.c.due_at <= Now())
    .subquery()
)
# Addresses take turns, so that one's backlog does not hold up another's news.
_DUE = (
    sa.select(_LINES)
    .where(_LINES.c.place <= AT_ONCE)
    .order_by(_LINES.c.place, _LINES.c.due_at)
    .limit(SENDERS)
)


def send_outbox(store: Store) -> None:
    """Each message arrives at least once. Receivers tell repeats by the `webhook-id` header."""
    while due := store.database.rows(_DUE):
        with ThreadPoolExecutor(SENDERS) as pool:
            list(pool.map(lambda message: _attempt(store, message), due))


def _attempt(store: Store, message: Record) -> None:
    database, this = store.database, outbox.c.id == message.id
    # Counting the attempt first keeps other API processes off it, and covers a crash in between.
    take = outbox.update().where(this, outbox.c.attempts == message.attempts)
    reserved = Now() + max(store.settings.lease_seconds, 2 * TIMEOUT_SECONDS)
    if not database.execute(take.values(attempts=message.attempts + 1, due_at=reserved)):
        return
    answer, asked = asyncio.run(_post(message, store.settings))
    facts = {"webhook_id": message.webhook_id, "attempt": message.attempts + 1, "answer": answer}
    if isinstance(answer, int) and 200 <= answer < 300:
        database.execute(outbox.delete().where(this))
    elif answer == _GONE:
        log.warning("webhook disabled", extra=facts)
        database.write(_disable, message.webhook_id)
    elif message.attempts + 1 >= ATTEMPTS:
        log.error("webhook given up", extra=facts)
        database.execute(outbox.delete().where(this))
    else:
        log.warning("webhook failed", extra=facts)
        first = store.settings.webhook_retry_seconds * random.uniform(1 - JITTER, 1 + JITTER)
        again = Now() + max(first * 2**message.attempts, asked)
        database.execute(outbox.update().where(this).values(due_at=again))
        if answer in _OVERLOADED or isinstance(answer, str):  # The address gets a rest.
            rested = Now() + max(first, asked)
            others = outbox.c.webhook_id == message.webhook_id, outbox.c.due_at < rested
            database.execute(outbox.update().where(*others).values(due_at=rested))


def _disable(connection: sa.Connection, webhook_id: str) -> None:
    connection.execute(
        webhooks.update().where(webhooks.c.id == webhook_id).values(disabled_at=Now())
    )
    connection.execute(outbox.delete().where(outbox.c.webhook_id == webhook_id))


@cache
def _trusted() -> ssl.SSLContext:
    """Loading the certificates costs more than a delivery."""
    return httpx.create_ssl_context()


async def _post(message: Record, settings: Settings) -> tuple[int | str, float]:
    """The status code or the name of what went wrong, and the pause that the receiver asks for.

    Redirects are not followed.
    """
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(message.secret).sign(message.id, now, message.body),
    }
    try:
        check_destination(message.url, settings)  # The list may have shrunk since.
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),  # That of httpx starts anew with each byte.
            httpx.AsyncClient(verify=_trusted(), timeout=None) as client,
            client.stream("POST", message.url, content=message.body, headers=headers) as response,
        ):
            asked = _seconds(response.headers.get("retry-after", ""))
            return response.status_code, min(asked, LONGEST_RETRY_AFTER)
    except (httpx.HTTPError, InputError, TimeoutError) as error:
        return type(error).__name__, 0


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    try:
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else int(retry_after)
    except (ValueError, OverflowError):
        return 0
