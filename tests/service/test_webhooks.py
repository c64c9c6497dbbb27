import base64
import hmac
import json
import time
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from cams_core.errors import InputError
from cams_store.projects import DEFAULT_PROJECT
from cams_store.settings import Settings
from cams_store.tables import outbox, webhooks
from cams_store.webhooks import AT_ONCE, ATTEMPTS, add_webhook, check_destination, send_outbox
from tests.service.processes import eventually
from tests.service.stepping import add_dataset, add_toy, work


class Receiver(ThreadingHTTPServer):
    """Gives the `answers` in turn, and then 204. None is an answer whose headers never end."""

    def __init__(self, port=0, answers=(), retry_after=None):
        self.received, self.answers = [], list(answers)
        self.retry_after = retry_after
        super().__init__(("127.0.0.1", port), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.append((self.path, self.headers, body))
        answer = self.server.answers.pop(0) if self.server.answers else 204
        self.send_response(answer or 200)
        with suppress(ConnectionError):
            for _ in range(0 if answer else 200):
                self.send_header("Padding", "a")
                self.flush_headers()
                time.sleep(0.1)
            self.end()

    def end(self):
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


def is_signed(secret, headers, body):
    """The specification's scheme, written out here so that the library does not check itself."""
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    fresh = abs(time.time() - int(headers["webhook-timestamp"])) < 300
    return fresh and headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_the_end_of_a_job_is_signed_and_sent_until_it_arrives(embedded, project, dataset):
    client = project.client
    with Receiver(embedded.hook_port, answers=[500, 307]) as receiver:
        webhook = client.request("POST", "/webhooks", {"url": f"http://{receiver.host}/hook"})
        assert "secret" not in next(client.items("/webhooks"))
        job = client.submit(dataset, {}, "toy", labels={"order": "17"})
        eventually(lambda: len(receiver.received) == 3)
        failed = client.submit(dataset, {"fault": "refuse"}, "toy")
        eventually(lambda: len(receiver.received) == 4)

    paths, headers, bodies = zip(*receiver.received, strict=True)
    assert set(paths) == {"/hook"}  # The redirect was not followed.
    assert all(
        is_signed(webhook["secret"], *message) for message in zip(headers, bodies, strict=True)
    )
    assert len({each["webhook-id"] for each in headers[:3]}) == 1
    success, failure = json.loads(bodies[2]), json.loads(bodies[3])
    assert (success["type"], failure["type"]) == ("job.succeeded", "job.failed")
    assert success["data"].items() >= {"id": job.id, "labels": {"order": "17"}}.items()
    assert failure["data"]["id"] == failed.id
    assert b"PATIENT" not in bodies[3]


def test_an_unlisted_receiver_cannot_be_registered(project):
    with Receiver() as unlisted:
        response = project.http.post("/v1/webhooks", json={"url": f"http://{unlisted.host}/"})
    assert response.status_code == 422
    assert "CAMS_WEBHOOK_HOSTS" in response.json()["detail"]


def test_only_the_listed_host_and_port_pass():
    """Nothing is sent here: this is the check of the address alone."""
    settings = Settings(webhook_hosts="Portal.example, lims.example:8443,a.example:443")
    for url in ("https://PORTAL.example/x", "https://lims.example:8443", "https://a.example/"):
        check_destination(url, settings)
    for url in (
        "https://portal.example:8443/",
        "https://lims.example/",
        "https://portal.example.other.example/",
        "https://portal.example@other.example/",
        "https://other.example/#portal.example",
        "ftp://portal.example/",
        "https://portal.example:port/",
        "portal.example",
    ):
        with pytest.raises(InputError):
            check_destination(url, settings)


@pytest.mark.parametrize(("still_listed", "requests"), [(True, ATTEMPTS), (False, 0)])
def test_a_message_is_given_up_in_the_end(store, small_cohort, still_listed, requests):
    with Receiver(answers=[503] * 100) as receiver:
        store.settings.webhook_hosts = [receiver.host]
        add_webhook(store, DEFAULT_PROJECT, f"http://{receiver.host}/")
        store.settings.webhook_hosts = [receiver.host] if still_listed else []
        add_toy(store, add_dataset(store, small_cohort))
        work(store)
        for _ in range(ATTEMPTS):
            assert store.database.execute(outbox.update().values(due_at=0)) == 1
            send_outbox(store)
            send_outbox(store)  # It is not due again yet.
    assert len(receiver.received) == requests
    assert store.database.rows(outbox.select()) == []


def queue_messages(store, receiver, count):
    store.settings.webhook_hosts.append(receiver.host)
    webhook = add_webhook(store, DEFAULT_PROJECT, f"http://{receiver.host}/")
    for number in range(count):
        message = {"id": f"msg_{webhook.id}{number}", "webhook_id": webhook.id, "body": "{}"}
        store.database.execute(outbox.insert().values(**message, attempts=0, due_at=number))


def pauses(store):
    return [message.due_at - time.time() for message in store.database.rows(outbox.select())]


def test_an_address_that_is_gone_gets_nothing_more(store, small_cohort):
    with Receiver(answers=[410] * 10) as receiver:
        queue_messages(store, receiver, 10)
        send_outbox(store)
        add_toy(store, add_dataset(store, small_cohort))
        work(store)
    assert 1 <= len(receiver.received) <= AT_ONCE
    assert pauses(store) == []
    assert store.database.rows(webhooks.select())[0].disabled_at == pytest.approx(
        time.time(), abs=600
    )


def test_retries_are_spread(open_store):
    store = open_store(webhook_retry_seconds=10_000)
    with Receiver(answers=[500] * 20) as receiver:
        queue_messages(store, receiver, 20)
        send_outbox(store)
    spread = sorted(pauses(store))
    assert 7900 < spread[0] < spread[-1] - 1000 < 11_000


@pytest.mark.parametrize(
    ("status", "header", "seconds"),
    [(429, "3600", 3600), (503, "date", 3600), (429, "9" * 30, 86_400), (502, "soon", 1000)],
)
def test_an_overloaded_address_gets_a_rest(open_store, status, header, seconds):
    store = open_store(webhook_retry_seconds=1000)
    header = header.replace("date", formatdate(time.time() + 3600, usegmt=True))
    with Receiver(answers=[status] * 10, retry_after=header) as receiver:
        queue_messages(store, receiver, 10)
        send_outbox(store)
    assert len(receiver.received) <= AT_ONCE
    assert pauses(store) == pytest.approx([seconds] * 10, rel=0.25)


def test_an_answer_that_trickles_times_out_and_holds_up_no_other_address(open_store, monkeypatch):
    monkeypatch.setattr("cams_store.webhooks.TIMEOUT_SECONDS", 1.5)
    store = open_store(webhook_retry_seconds=1000)
    with Receiver(answers=[None] * 50) as slow, Receiver() as quick:
        queue_messages(store, slow, 50)
        queue_messages(store, quick, 10)
        send_outbox(store)
    assert (len(slow.received), len(quick.received), len(pauses(store))) == (AT_ONCE, 10, 50)
