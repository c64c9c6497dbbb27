"""Signing in and out, and what a session does not allow."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from playwright.sync_api import expect

from tests.service.installation import Installation
from tests.web.steps import field, follow, press, sign_in, verdict


def test_the_printed_link_opens_onto_the_demo_under_a_path_prefix(page, tmp_path):
    with Installation(tmp_path, module="cams", root_path="/lab/cams") as server:
        del server.environment["CAMS_ADMIN_TOKEN"]
        server.serve()
        page.goto(re.search(r"http\S+code=\S+", server.api.log_file.read_text())[0])
        press(page, "Run the demo")
        expect(page.get_by_role("link", name="Demo: a simulated cohort")).to_be_visible()
        assert page.url.startswith(f"{server.url}/lab/cams/#/jobs/")
        press(page, "Sign out")
        expect(field(page, "API key")).to_be_visible()
        page.close()  # Before its server goes.


def test_a_wrong_key_and_an_unknown_address_are_explained(page, embedded, project):
    page.refusals += [401, 404]
    page.goto(f"{embedded.url}/#/subtypes/aaaaaaaaaa-1")
    field(page, "API key").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("wrong, expired or revoked")
    field(page, "API key").fill(project.token)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("There is no such")


def test_an_expired_link_or_session_says_so_and_loses_no_work(
    page, embedded, project, small_cohort
):
    page.refusals += [401]
    sign_in(page, f"{embedded.url}/sign-in?code=stale", project.token, "link has expired")
    follow(page, "Add data")
    page.locator("input[type=file]").first.set_input_files(small_cohort)
    field(page, "Name").fill("Pilot")
    page.context.clear_cookies()
    press(page, "Read the files")
    sign_in(page, None, project.token, "Your session has ended.")
    expect(page.get_by_role("heading", level=1)).to_have_text("Pilot")


def test_a_read_only_key_is_offered_no_changes(page, embedded, searched):
    token = embedded.new_key(searched.id, read_only=True)["token"]
    sign_in(page, f"{embedded.url}/#/jobs/{searched.job.id}", token)
    expect(verdict(page)).to_be_visible()
    expect(page.get_by_role("link", name="Report", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_be_hidden()


def test_another_site_cannot_use_the_session(page, embedded, project, tmp_path):
    """The other site is a second port of this host, to which SameSite alone would be blind."""
    page.refusals += [403]
    sign_in(page, embedded.url, project.token)
    assert page.evaluate("document.cookie") == ""
    form = f'<form method="post" action="{embedded.url}/v1/demo"><button>Go</button></form>'
    (tmp_path / "index.html").write_text(f'<link rel="icon" href="data:,">{form}')
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    page.refusals += [404]  # The browser looks for an icon to go with the refusal.
    with page.expect_response("**/v1/demo") as answer:
        press(page, "Go")
    assert answer.value.status == 403
    assert project.http.get("/v1/jobs").json()["items"] == []
