"""No mishap with files costs a dataset, or leaves patients' files behind."""

import shutil

from playwright.sync_api import expect

from tests.web.steps import add_data, field, press, sign_in


def names(project, path):
    return sorted(item["name"] for item in project.client.items(path))


def test_reading_again_replaces_only_what_it_may(page, embedded, project, small_cohort, tmp_path):
    expression, clinical = small_cohort
    (tmp_path / "wrong_expression.tsv").write_text("nothing to read")
    title = page.get_by_role("heading", level=1)
    sign_in(page, embedded.url, project.token)
    add_data(page, [tmp_path / "wrong_expression.tsv", clinical])
    expect(page.get_by_text("The files could not be read")).to_be_visible()
    press(page, "Remove wrong_expression.tsv")
    page.locator("input[type=file]").first.set_input_files(expression)
    press(page, "Read again")
    expect(title).to_have_text("expression.tsv")
    (good,) = project.client.datasets()

    page.get_by_text("Correct the reading").click()
    more = shutil.copy(clinical, tmp_path / "more_clinical.tsv")
    page.locator("input[type=file]").first.set_input_files(more)
    page.get_by_text("Reading options").click()
    field(page, "Id column").fill("nowhere")
    press(page, "Read again")
    expect(page.get_by_role("alert")).to_contain_text("The dataset stays as it was.")
    assert list(project.client.datasets()) == [good]
    assert names(project, "/files") == ["clinical.tsv", "expression.tsv"]

    project.client.submit(good, {}, "toy")
    field(page, "Id column").clear()
    press(page, "Read again")
    expect(title).to_have_text("expression.tsv (reading 2)")
    press(page, "Delete")
    expect(page.get_by_role("dialog").get_by_role("list")).to_have_text(
        ["more_clinical.tsv", "expression.tsv"]
    )
    expect(page.get_by_role("dialog")).to_contain_text("stay on the server")


def test_an_upload_that_fails_or_is_left(page, embedded, project, small_cohort):
    page.refusals += [422, "net::ERR"]
    sign_in(page, embedded.url, project.token)
    page.route("**/v1/files?name=*", lambda route: route.abort(), times=1)
    add_data(page, small_cohort)
    expect(page.get_by_role("alert")).to_contain_text("The connection was lost")
    page.get_by_text("Reading options").click()
    field(page, "Encoding").fill("runes")
    press(page, "Read the files")
    expect(page.get_by_role("alert")).to_contain_text("“Encoding” is not valid.")
    with page.expect_response(lambda answer: answer.request.method == "DELETE"):
        page.get_by_role("link", name="Analyses").click()

    held = []
    page.route("**/v1/files?name=*", lambda route: held.append(route), times=1)
    add_data(page, small_cohort)
    page.get_by_role("link", name="Datasets").click()
    expect(page.get_by_text("No datasets yet.")).to_be_visible()
    held[0].continue_()
    expect(page.get_by_text("expression.tsv is uploaded.")).to_be_visible()
    assert page.url.endswith("#/datasets")
    assert names(project, "/files") == ["clinical.tsv", "expression.tsv"]
