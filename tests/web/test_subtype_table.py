from playwright.sync_api import expect

from tests.web.steps import field, press, sign_in


def test_the_table_shows_what_the_api_lists(page, embedded, searched):
    def listed(**query):
        address = f"/v1/jobs/{searched.job.id}/subtypes"
        return searched.http.get(address, params={"page_size": 10} | query).json()["items"]

    def shows(rows):
        assert rows
        expect(table.get_by_role("link")).to_have_text([row["subtype_id"] for row in rows])

    sign_in(page, f"{embedded.url}/#/jobs/{searched.job.id}", searched.token)
    table = page.get_by_role("region", name="Subtypes", exact=True)
    leaders = listed(leaders=True, page_size=1000)
    shows(leaders[:10])
    press(page, "Next")
    shows(leaders[10:20])
    press(page, "Previous")

    family = next(row["family"] for row in listed(page_size=1000) if row not in leaders)
    first = (family - 1) // 10 * 10
    for start in range(0, first, 10):
        shows(leaders[start : start + 10])
        press(page, "Next")
    others = listed(family=family, page_size=50)[1:]
    name = f"{family} ({len(others) + 1} subtypes)"
    table.get_by_role("button", name=name, exact=True).press("Enter")
    shows(leaders[first:family] + others + leaders[family : first + 10])
    page.keyboard.press("Enter")
    shows(leaders[first : first + 10])

    press(page, "Patients")
    shows(listed(leaders=True, sort="-patients_in_subtype"))
    page.keyboard.press("Enter")
    shows(listed(leaders=True, sort="patients_in_subtype"))

    field(page, "With the patient").fill("PATIENT059")
    shows(listed(patient="PATIENT059", sort="patients_in_subtype"))
    field(page, "With the patient").clear()
    field(page, "With the gene").fill("GENE3")
    shows(listed(gene="GENE3", sort="patients_in_subtype"))
    field(page, "With the gene").fill("absent")
    expect(page.get_by_text("No subtype matches.")).to_be_visible()
