"""What a user does in the app, found by the labels that they see."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def pick(page, label, *names):
    """Find each column by typing its name."""
    for name in names:
        field(page, label).fill(name)
        field(page, label).press("Enter")


def sign_in(page, url, token, reason="Sign in"):
    if url:
        page.goto(url)
    expect(page.get_by_role("dialog")).to_contain_text(reason)
    expect(field(page, "API key")).to_be_focused()
    page.keyboard.type(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def add_data(page, files):
    follow(page, "Add data")
    page.locator("input[type=file]").set_input_files(files)
    press(page, "Read the files")


def start(page, **settings):
    page.get_by_text("More settings").click()
    for name, value in settings.items():
        field(page, name.replace("_", " ").capitalize()).fill(str(value))
    expect(page.get_by_text("Estimated time: about")).to_be_visible()
    press(page, "Start")


def verdict(page):
    return page.get_by_role("region", name="Verdict").first


def drawn(page, last):
    """The names of the page's figures, once the one named `last` is there and all are drawn."""
    page.locator(f"figure[data-name={last}]").first.wait_for(state="attached")
    expect(page.locator("figure:not([data-drawn])")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator(".chart:not([role=img])").count() == 0
    assert page.locator("#injected, main img").count() == 0
    return set(page.locator("figure").evaluate_all("all => all.map(one => one.dataset.name)"))


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()
