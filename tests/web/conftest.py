"""One headless Chromium for all tests, which fail on any console error, dialog or foreign host."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.needs import program

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 120_000  # Milliseconds: a first job compiles its kernels.


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser):
    """At a laptop's size. A test that provokes a refusal lists its status in `page.refusals`."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE)
    page, faults = context.new_page(), []
    page.refusals = []

    def on_console(message):
        said = message.text
        if not any(
            f": {status}" in said or f"status of {status}" in said for status in page.refusals
        ):
            faults.append(said)

    def on_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.accept()

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            faults.append(f"request: {request.url}")

    page.on("console", on_console)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", on_dialog)
    page.on("request", on_request)
    yield page
    context.close()
    assert faults == []
