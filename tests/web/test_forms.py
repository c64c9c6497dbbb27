"""The forms say what will run, and what is wrong, in the words on the screen."""

import re

from playwright.sync_api import expect

from tests.report.cohorts import cohort, experiment, write, write_gene_sets
from tests.search.test_treatment import trial
from tests.web.steps import field, follow, pick, press, sign_in, start, verdict


def opened(page, embedded, project, files, **more):
    dataset = project.client.create_dataset(*files, **more)
    sign_in(page, f"{embedded.url}/#/datasets/{dataset.id}", project.token)
    return page.locator(".estimate")


def test_a_wide_table_is_searched_and_its_plan_shown(page, embedded, project, tmp_path):
    values, clinical = cohort(genes=60)
    clinical["age"] = clinical["age"].drop(["P2", "P3"])
    clinical = clinical.join(clinical[["response"] * 150].set_axis(range(150), axis=1))
    page.refusals += [422]
    plan = opened(page, embedded, project, write(tmp_path, ["a.tsv", "b.tsv"], (values, clinical)))

    field(page, "Outcome").press_sequentially("LAPS")
    presses = 0
    while page.evaluate("document.activeElement.textContent") != "Start":
        page.keyboard.press("Tab")
        presses += 1
        assert presses < 16
    expect(plan).to_contain_text("Patients tested80With the event40Left out0")

    field(page, "Adjust for").fill("relapse")
    expect(page.get_by_role("listbox")).to_contain_text("relapse cannot be used here")
    pick(page, "Adjust for", "toString")  # A value of a column, and no column.
    expect(plan).to_have_text("“Adjust for”: Choose from the list, or empty the field.")
    pick(page, "Adjust for", "ag")
    expect(plan).to_contain_text("Patients tested78With the event39Left out2")
    expect(plan.locator(".ids")).to_have_text("P2, P3")

    page.reload()
    expect(plan).to_contain_text("78 patients, 39 with the event 'yes' and 39 without, adjusted")
    page.get_by_text("More settings").click()
    field(page, "Preset").select_option("paper")
    expect(field(page, "Shuffles")).to_have_attribute("placeholder", "10")
    field(page, "Alpha").fill("0.001")
    expect(plan).to_contain_text("Raise “Permutations” or “Alpha”.")
    field(page, "Alpha").clear()
    field(page, "Horizon").fill("12")
    expect(plan).to_contain_text("Name their column with “Survival time”.")
    press(page, "“Survival time”")
    expect(field(page, "Survival time")).to_be_focused()


def test_a_folded_fault_is_shown_and_a_gene_list_comes_alone(page, embedded, project, tmp_path):
    files = write(tmp_path, ["expression.tsv", "design.tsv"], experiment())
    more = {"gene_sets": write_gene_sets(tmp_path / "sets.gmt"), "options": {"keep_samples": "all"}}
    plan = opened(page, embedded, project, files, **more)
    pick(page, "Treatment", "treatment")
    for label, value in {"Chains": "1", "FDR": "0"}.items():
        page.get_by_text("More settings").click()
        field(page, label).fill(value)
        page.get_by_text("More settings").click()
        expect(plan).to_contain_text(f"“{label}”: Value must be")
        press(page, "Start")
        expect(field(page, label)).to_be_focused()
        field(page, label).clear()
        page.get_by_text("More settings").click()

    field(page, "Cluster the genes").select_option("false")
    field(page, "Name of the analysis").fill("Quick look")
    expect(plan).to_contain_text("2 gene sets will be tested too.")
    press(page, "Start")
    expect(page.get_by_role("heading", level=1)).to_have_text("Quick look")
    (job,) = project.client.jobs()
    assert job.parameters == {"treatment": "treatment", "clusters": False}


def test_a_treatment_is_analysed_and_validated(page, embedded, project, tmp_path):
    values, clinical, _ = trial(1)
    clinical["arm"] = clinical["arm"].map({"drug": "A", "placebo": "B"})
    tables = [table.rename_axis("id") for table in (values, clinical)]
    project.client.create_dataset(*write(tmp_path, ["next.tsv", "next_arms.tsv"], tables))
    tables = [table.rename_axis("id") for table in trial(0)[:2]]
    page.refusals += [422]
    plan = opened(page, embedded, project, write(tmp_path, ["first.tsv", "arms.tsv"], tables))
    asked = {"Outcome": "dead", "Survival time": "years", "Treatment": "arm"}
    for label, column in (asked | {"Your own groups": "er"}).items():
        pick(page, label, column)
    field(page, "Control arm").select_option("placebo")
    page.get_by_text("More settings").click()
    for proposer in ("modules", "trees", "splits"):
        field(page, proposer).uncheck()
    for label in ("Programs", "Follow up"):
        field(page, label).select_option("false")
    page.get_by_text("More settings").click()
    expect(plan).to_contain_text("'er=Negative', 'er=Positive'. No other subtypes will be looked")
    start(page, permutations=19, n01_permutations=2)

    verdict(page).locator("a[href^='#/subtypes/']").first.click()
    follow(page, "Validate in another cohort")
    follow(page, "next.tsv")
    expect(field(page, "Treatment")).to_have_attribute("placeholder", "As in the search: arm")
    expect(plan).to_contain_text("Name it with “Control arm”.")
    field(page, "Control arm").select_option("B")
    expect(plan).to_contain_text("controls with 'B'")
    press(page, "Start")
    expect(verdict(page)).to_be_visible()
    summary = project.client.request("GET", f"/jobs/{page.url[-10:]}/files/result.json")
    assert summary["treatment"]["verdict"] == "replicated"
    page.get_by_role("link", name="Analyses").click()
    expect(page.get_by_role("row").last).to_contain_text("Treatment: depends on the subtype")
    follow(page, "first.tsv")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Validation of \S+ on next.tsv"))
