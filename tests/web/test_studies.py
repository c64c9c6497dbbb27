"""From two datasets to a pooled finding, and on to its validation."""

from playwright.sync_api import expect

from tests.studies.cohorts import SIGNATURES, study
from tests.web.steps import drawn, field, follow, pick, press, sign_in, start, verdict


def uploaded(client, folder, name, expression, clinical):
    files = folder / f"{name}.tsv", folder / f"{name}_clinical.tsv"
    expression.rename_axis("gene").to_csv(files[0], sep="\t")
    clinical.to_csv(files[1], sep="\t")
    return client.dataset(client.create_dataset(*files, name=name), wait=True)


def test_datasets_are_pooled_searched_and_validated(page, embedded, project, tmp_path):
    client, (values, clinical) = project.client, study(2, 150)
    uploaded(client, tmp_path, "north", *study(1, 150))
    uploaded(client, tmp_path, "south", values, clinical.assign(status=clinical["status"] + 1))
    uploaded(client, tmp_path, "new", *study(3))
    lists = ("\t".join([name, "", *genes]) for name, genes in SIGNATURES.items())
    (tmp_path / "lists.gmt").write_text("\n".join(lists))

    page.refusals.append(422)
    sign_in(page, embedded.url, project.token)
    page.get_by_role("link", name="Datasets").first.click()
    field(page, "Pool north").check()
    field(page, "Pool south").check()
    press(page, "Pool the ticked datasets")
    pick(page, "Outcome", "status")
    field(page, "Event").select_option("1")
    pick(page, "Survival time", "months")
    expect(page.locator(".estimate")).to_contain_text("The studies code 'status' differently")
    page.locator("summary", has_text="Outcomes by study").click()
    field(page, "south: event").fill("2")
    pick(page, "Your own groups", "er")
    field(page, "Your own signatures").set_input_files(tmp_path / "lists.gmt")
    page.get_by_text("More settings").click()
    for proposer in ("modules", "splits"):
        field(page, proposer).uncheck()
    field(page, "Programs").select_option("false")
    field(page, "Follow up").select_option("false")
    page.get_by_text("More settings").click()
    start(page, permutations=99, max_subtypes=2, shuffles=1, n01_permutations=2)

    expect(page.get_by_role("heading", name="Do the studies agree?")).to_be_visible()
    assert "interactions" in drawn(page, "studies_1")
    (job,) = client.jobs()
    rows = client.table(f"/jobs/{job.id}/studies")
    assert rows["study"][:2].tolist() == ["north", "south"]
    assert (rows["difference_lower"][:2] > 1).all()
    model = client.request("GET", f"/subtypes/{rows['subtype_id'][0]}/model", program="stroma")
    assert model["interaction"]["program"] == "stroma"

    verdict(page).get_by_role("link", name="See subtype").click()
    follow(page, "Validate in another cohort")
    follow(page, "new")
    field(page, "Program").select_option("growth")
    start(page)
    expect(verdict(page)).to_contain_text("The interaction replicates")
    drawn(page, "interaction")
