"""The app with 50,000 subtypes against 500: python -m benchmarks.web.table

Times run from a user's action until the rows or the verdict show, in headless Chromium.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.report.cohorts import cohort, write
from tests.service.installation import Installation
from tests.web.conftest import FLAGS
from tests.web.steps import field, press, sign_in

SEARCH = {
    "outcome": "relapse",
    "proposers": ["trees"],
    "chunks": 5,
    "cuts": [8, 16, 24, 32, 48],
    "min_patients": 10,
    "permutations": 99,
    "n01_permutations": 2,
    "follow_up": False,
}


def measure(page, url, job):
    def listing(act):
        with page.expect_response("**/subtypes?*"):
            act()
        page.locator("[data-slot=subtypes] [aria-busy=false]").wait_for()

    def open_subtype():
        page.get_by_role("region", name="Subtypes", exact=True).get_by_role("link").first.click()
        page.get_by_text("Who is in it?").wait_for()

    actions = {
        "open": lambda: listing(lambda: page.goto(f"{url}/#/jobs/{job.id}")),
        "next page": lambda: listing(lambda: press(page, "Next")),
        "sort": lambda: listing(lambda: press(page, "Patients")),
        "patient": lambda: listing(lambda: field(page, "Search").fill("P40")),
        "gene": lambda: listing(lambda: field(page, "Search").fill("G100")),
        "subtype": open_subtype,
    }
    seconds = {}
    for name, act in actions.items():
        started = time.perf_counter()
        act()
        seconds[name] = time.perf_counter() - started
        page.wait_for_function("() => !document.querySelector('figure:not([data-drawn])')")
    return seconds


def main():
    with TemporaryDirectory() as folder, Installation(Path(folder), module="cams") as server:
        client = server.serve().client()
        files = write(Path(folder), ["expression.tsv", "clinical.tsv"], cohort(genes=1500))
        dataset = client.create_dataset(*files)
        searches = [{"max_subtypes": 500, "shuffles": 3}, {"max_subtypes": 50_000, "shuffles": 100}]
        jobs = [client.wait(client.submit(dataset, SEARCH | size)) for size in searches]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=FLAGS
            )
            for job in jobs:
                page = browser.new_page()
                sign_in(page, server.url, server.token)
                seconds = measure(page, server.url, job)
                count = client.request("GET", f"/jobs/{job.id}/summary")["counts"]["subtypes"]
                print(f"{count:,}:", ", ".join(f"{name} {s:.2f} s" for name, s in seconds.items()))
                page.close()


if __name__ == "__main__":
    main()
