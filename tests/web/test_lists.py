"""The lists of analyses and datasets keep up with the server, and keep the user's place."""

from playwright.sync_api import expect

from tests.web.steps import field, follow, press, sign_in


def test_analyses_stay_live_and_are_told_apart(page, embedded, project, small_cohort):
    client = project.client
    dataset = client.create_dataset(*small_cohort)
    for seed in range(16):
        client.cancel(client.submit(dataset, {"seed": seed, "numbers": 5, "wait": 60}, "toy"))
    running = client.submit(dataset, {"shards": [1], "wait": 60}, "toy", name="Slow")
    sign_in(page, embedded.url, project.token)
    rows = page.get_by_role("region", name="Analyses").locator("tbody tr")

    field(page, "State").select_option("cancelled")
    expect(rows.first.locator("strong")).to_have_text(["Seed: 15"])
    press(page, "Next")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").first.click()
    expect(page.get_by_text("This analysis was cancelled.")).to_be_visible()
    page.go_back()
    page.reload()
    expect(rows.locator("small")).to_have_text(["Seed: 0 · Wait: 60 · Numbers: 5"])

    field(page, "State").select_option("")
    expect(rows.first).to_contain_text("running")
    slow = page.get_by_role("link", name="Slow")
    slow.focus()
    client.cancel(running)
    expect(rows.first).to_contain_text("cancelled")
    expect(slow).to_be_focused()

    for name, renamed in {"Slow": "<b>Stopped", "expression.tsv": "Pilot"}.items():
        follow(page, name)
        press(page, "Rename")
        page.keyboard.type(f"{renamed}\n")
        expect(page.get_by_role("heading", level=1)).to_have_text(renamed)
    expect(rows.first).to_contain_text("Pilot")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("<b>Stopped on Pilot")
    expect(page.get_by_role("dialog")).to_contain_text("clinical.tsvexpression.tsv")
    press(page, "Cancel")
    assert len(list(client.jobs())) == 17


def test_datasets_stay_live_and_stray_uploads_show(page, embedded, project, small_cohort):
    client = project.client
    dataset = client.create_dataset(*small_cohort)
    client.upload(small_cohort[1], "stray.tsv")
    reading = dataset.model_dump(mode="json") | {"state": "reading"}
    page.route("**/v1/datasets?*", lambda route: route.fulfill(json={"items": [reading]}), times=1)
    sign_in(page, f"{embedded.url}/#/datasets", project.token)
    for state in ("reading", "ready"):
        expect(page.get_by_role("region", name="Datasets")).to_contain_text(state)

    unused = page.get_by_role("region", name="Unused uploads")
    expect(unused.locator("tbody tr")).to_contain_text(["stray.tsv"])
    press(page, "Delete these uploads")
    expect(unused).to_be_hidden()
    assert len(list(client.items("/files"))) == 2
