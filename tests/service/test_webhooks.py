import base64
import hmac
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from cams_core.errors import InputError
from cams_store.projects import DEFAULT_PROJECT
from cams_store.settings import Settings
from cams_store.tables import outbox
from cams_store.webhooks import ATTEMPTS, add_webhook, check_destination, send_outbox
from tests.service.processes import eventually
from tests.service.stepping import add_dataset, add_toy, work


class Receiver(ThreadingHTTPServer):
    """Gives the `answers` in turn, and then 204."""

    def __init__(self, port=0, answers=()):
        self.received, self.answers = [], list(answers)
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
        self.send_response(self.server.answers.pop(0) if self.server.answers else 204)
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
