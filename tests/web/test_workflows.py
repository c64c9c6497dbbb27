"""Each kind of analysis, from dropped files to its figures."""

import io
from xml.etree import ElementTree

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from tests.reading.downloads import salmon
from tests.reading.tables import read_counts
from tests.report.cohorts import (
    IMAGE,
    ODD_COLUMN,
    QUICK,
    SCRIPT,
    cohort,
    experiment,
    write,
    write_gene_sets,
)
from tests.web.steps import (
    add_data,
    downloaded,
    drawn,
    field,
    follow,
    pick,
    press,
    sign_in,
    start,
    verdict,
)


def test_from_upload_to_a_subtype_and_on_to_new_patients(page, embedded, project, tmp_path):
    sign_in(page, embedded.url, project.token)
    add_data(page, write(tmp_path, ["<b id=injected>.tsv", "table.tsv"], cohort()))
    expect(page.get_by_role("heading", level=1)).to_have_text("<b id=injected>.tsv")
    expect(page.locator(".facts")).to_contain_text("Genes600Samples80Missing values1")

    field(page, "Outcome").click()
    expect(page.get_by_role("listbox")).to_contain_text(ODD_COLUMN)
    page.get_by_role("option", name="relapse no (40), yes (40)").click()
    expect(field(page, "Event")).to_have_value("yes")
    pick(page, "Survival time", "months")
    pick(page, "Adjust for", "age")
    pick(page, "Strata", "batch")
    start(page, **QUICK)

    expect(verdict(page)).to_contain_text("A subtype was found")
    (job,) = project.http.get("/v1/jobs").json()["items"]
    chosen = {"outcome": "relapse", "event": "yes", "time": "months"}
    assert job["parameters"] == QUICK | chosen | {"covariates": ["age"], "strata": ["batch"]}
    assert drawn(page, "ratios") >= {"search_null", "patient_map", "n01_p_values", "fdr"}

    best = f"{job['id']}-1"
    follow(page, f"See subtype {best}")
    assert page.url == f"{embedded.url}/#/subtypes/{best}"
    page.reload()
    assert drawn(page, "kaplan_meier") >= {"heatmap", "score", "outcome_genes", "clinical"}
    expect(page.locator("[data-name=heatmap] .chart")).to_contain_text(SCRIPT)
    expect(page.get_by_role("region", name="Strongest genes")).to_contain_text(IMAGE)

    def saved(name):
        return downloaded(page, page.get_by_label(f"{name}: download Identifier genes"))

    assert SCRIPT in ElementTree.fromstring(saved("SVG")).itertext()
    picture = Image.open(io.BytesIO(saved("PNG"))).convert("RGB")
    assert picture.width > 3000 and (178, 24, 43) in dict(map(reversed, picture.getcolors(2**24)))
    assert pd.read_table(io.BytesIO(saved("Table")))["inside_subtype"].sum() == 36

    sets = write_gene_sets(tmp_path / "sets.gmt")
    field(page, "Test these genes against gene sets").set_input_files(sets)
    expect(page.locator("[data-name=enrichment] .chart")).to_contain_text(SCRIPT)

    press(page, "Prognosis report")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Prognosis of {best}")
    assert drawn(page, "added_value") >= {"kaplan_meier", "regression", "calibration"}

    follow(page, best)
    follow(page, "Validate in another cohort")
    add_data(page, write(tmp_path, ["new.tsv", "new_clinical.tsv"], cohort(seed=1)))
    planned = page.locator(".estimate")
    expect(planned).to_contain_text("times from 'months', adjusted for 'age' and within strata")
    expect(field(page, "Survival time")).to_have_attribute(
        "placeholder", "As in the search: months"
    )
    press(page, "Remove batch")
    expect(planned).to_contain_text("adjusted for 'age'. That is not what the search tested")
    start(page)
    expect(verdict(page)).to_contain_text("The subtype and its prognosis replicate")
    expect(verdict(page)).to_contain_text("with the event 'yes'")
    assert drawn(page, "placement") >= {"accuracy", "added_value", "kaplan_meier", "placement"}
    follow(page, "Apply to later patients")
    follow(page, "new.tsv")
    expect(page.get_by_text("Validate the exported model")).to_be_visible()
    expect(planned).to_contain_text("Estimated time")

    page.get_by_role("link", name="Analyses").click()
    expect(page.get_by_role("region", name="Analyses").get_by_role("row")).to_have_count(4)
    field(page, "Kind").select_option("subtype_search")
    expect(page.get_by_role("region", name="Analyses").get_by_role("row")).to_have_count(2)


def test_a_misread_experiment_is_corrected_and_analysed(page, embedded, project, tmp_path):
    sign_in(page, embedded.url, project.token)
    files = write(tmp_path, ["expression.tsv", "design.tsv"], experiment())
    follow(page, "Add data")
    drop = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, text] of files) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [[path.name, path.read_text()] for path in files],
    )
    page.get_by_text("Drop files or a folder here").dispatch_event("drop", {"dataTransfer": drop})
    page.get_by_text("Reading options").click()
    field(page, "Id column").fill("nowhere")
    press(page, "Read the files")
    expect(page.get_by_role("alert")).to_contain_text("nowhere")

    field(page, "Id column").clear()
    field(page, "The samples are").select_option("all")
    press(page, "Read again")
    pick(page, "Treatment", "treatment")
    assert len(project.http.get("/v1/datasets").json()["items"]) == 1
    pick(page, "Time", "time")
    page.refusals += [409]  # The page asks whether the gene list is known before the chains end.
    start(page, chains=2, burn_in=20, sweeps=60, extensions=0)

    expect(verdict(page)).to_contain_text("genes are differentially expressed")
    assert drawn(page, "convergence") >= {"volcano", "effects_intensity", "cluster_count"}
    field(page, "Gene").fill("<script")
    expect(page.get_by_text("1 to 1 of 1", exact=True)).to_be_visible()
    follow(page, SCRIPT)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Gene {SCRIPT}")
    assert drawn(page, "effects") >= {"effects", "contrasts"}


def test_a_job_is_refused_changed_cancelled_and_deleted(page, embedded, project, small_cohort):
    page.refusals += [422]
    sign_in(page, embedded.url, project.token)
    add_data(page, small_cohort)
    pick(page, "Outcome", "relapse")
    pick(page, "Last follow-up", "months")
    expect(page.locator(".estimate .error")).to_contain_text(
        "Name their column with “Survival time”"
    )
    pick(page, "Last follow-up", "")
    start(page, permutations=99_999)

    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("This analysis was cancelled.")).to_be_visible()
    follow(page, "Change and rerun")
    expect(field(page, "Permutations")).to_have_value("99999")
    press(page, "Delete")
    press(page, "Delete for good")
    expect(page.get_by_text("No datasets yet.")).to_be_visible()
    assert project.http.get("/v1/jobs").json()["items"] == []


def test_a_folder_gives_its_samples_their_names(page, embedded, project, tmp_path):
    counts = read_counts(60, 4)
    sign_in(page, embedded.url, project.token)
    follow(page, "Add data")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a folder")
    chooser.value.set_files(salmon(tmp_path / "salmon", counts))
    expect(page.get_by_role("cell", name="salmon/AD4/quant.sf", exact=True)).to_be_visible()
    press(page, "Read the files")
    expect(page.locator(".facts")).to_contain_text("Samples4")
    (dataset,) = project.http.get("/v1/datasets").json()["items"]
    reading = project.http.get(f"/v1/datasets/{dataset['id']}").json()["reading"]
    assert reading["sample_ids_in_file"] == list(counts)
