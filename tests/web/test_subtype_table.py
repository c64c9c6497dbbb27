"""The tables of a search and a subtype in the app."""

import io

import pandas as pd
from playwright.sync_api import expect

from tests.web.steps import downloaded, drawn, field, follow, press, sign_in


def saved(page, control):
    return pd.read_table(io.BytesIO(downloaded(page, control)))


def test_the_table_shows_what_the_api_lists_and_keeps_its_place(page, embedded, searched):
    def listed(**query):
        address = f"/v1/jobs/{searched.job.id}/subtypes"
        return searched.http.get(address, params={"page_size": 10} | query).json()["items"]

    def shows(rows):
        assert rows
        expect(table.get_by_role("link")).to_have_text([row["subtype_id"] for row in rows])

    sign_in(page, f"{embedded.url}/#/jobs/{searched.job.id}", searched.token)
    table = page.get_by_role("region", name="Subtypes", exact=True)
    leaders, everything = listed(leaders=True, page_size=1000), listed(page_size=1000)
    shows(leaders[:10])
    file = saved(page, page.get_by_role("link", name="Download table"))
    assert len(file) == len(everything) > len(leaders)

    family = next(row["family"] for row in everything if row not in leaders)
    first = (family - 1) // 10 * 10
    for start in range(0, first, 10):
        shows(leaders[start : start + 10])
        press(page, "Next")
    others = listed(family=family, page_size=50)[1:]
    name = f"{family} ({len(others) + 1} variants)"
    table.get_by_role("button", name=name, exact=True).press("Enter")
    shows(leaders[first:family] + others + leaders[family : first + 10])
    page.keyboard.press("Enter")
    shows(leaders[first : first + 10])

    table.get_by_role("button", name="Patients").click()
    shows(listed(sort="-patients_in_subtype"))
    field(page, "Search").fill("patient05")
    expect(table).to_contain_text(": patient")
    press(page, "Next")
    second = listed(search="PATIENT05", sort="-patients_in_subtype", page_token=10)
    shows(second)

    follow(page, second[0]["subtype_id"])
    expect(page.get_by_role("heading", level=1)).to_contain_text(second[0]["subtype_id"])
    page.go_back()
    shows(second)
    expect(field(page, "Search")).to_have_value("patient05")
    expect(table).to_be_in_viewport()
    field(page, "Search").fill("absent")
    expect(page.get_by_text("No candidate matches.")).to_be_visible()


def test_a_subtypes_tables_on_a_phone_and_its_model_from_a_worker(page, embedded, searched):
    name = f"{searched.job.id}-1"
    subtype = searched.http.get(f"/v1/subtypes/{name}").json()
    other = {"subtype_id": name, "whole_cohort": True}  # Its model must not pass for the subtype's.
    searched.client.submit(None, other, "prognosis")
    page.set_viewport_size({"width": 390, "height": 800})
    page.refusals += [409]  # As in a large cohort, whose model takes a worker.
    page.route("**/prognosis/page", lambda route: route.fulfill(status=409, json={}))
    sign_in(page, f"{embedded.url}/#/subtypes/{name}", searched.token)
    drawn(page, "fdr")
    scales = page.locator(".chart svg:visible").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().width / one.getAttribute('width'))"
    )
    assert 11 * min(scales) > 9

    page.get_by_text(f"Its {len(subtype['patients'])} patients").click()
    patients = saved(page, page.get_by_label("Download table: Patients"))
    assert patients["sample"].tolist() == subtype["patients"]

    strongest = page.get_by_role("region", name="Strongest genes")
    genes = saved(page, page.get_by_label("Download table: Strongest genes"))
    strongest.get_by_role("button", name="t", exact=True).click()
    field(page, "Search Strongest genes").fill(part := genes["gene"][0][:5].lower())
    wanted = genes[genes["gene"].str.contains(part, case=False)]
    page.get_by_text("Search every gene").click()
    field(page, "Gene").fill("gene29")
    every = page.get_by_role("region", name="Every gene")
    expect(page.get_by_text("1 to 11 of 11")).to_be_visible()
    every.get_by_role("button", name="Effect", exact=True).click()
    query = {"search": "GENE29", "sort": "-effect"}
    rows = searched.http.get(f"/v1/subtypes/{name}/genes", params=query).json()["items"]
    assert [row["effect"] for row in rows] == sorted((row["effect"] for row in rows), reverse=True)
    page.reload()
    expect(every.locator("td:first-child")).to_have_text([row["gene"] for row in rows])
    shown = strongest.locator("td:first-child").all_inner_texts()
    assert sorted(shown) == sorted(wanted["gene"])
    assert genes.set_index("gene")["t"][shown].round(1).is_monotonic_increasing

    press(page, "Fit it")
    model = downloaded(page, page.get_by_role("link", name="Download the model"))
    fit = page.url.rpartition("/")[2]
    follow(page, name)
    expect(page.get_by_text("Its curves and its accuracy are in")).to_be_visible()
    assert downloaded(page, page.get_by_role("link", name="Download the model")) == model
    searched.http.delete(f"/v1/jobs/{fit}").raise_for_status()
