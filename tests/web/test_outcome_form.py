"""The form's choices for a status of three values, two time columns and two studies."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.reading.tables import expression, write
from tests.report.cohorts import QUICK
from tests.web.steps import add_data, field, pick, sign_in, start, verdict

pytestmark = pytest.mark.slow


def test_two_studies_with_a_third_status_and_two_times(page, embedded, project, tmp_path):
    files = []
    for seed, study in enumerate(("east", "west")):
        matrix, random = expression(100, 30, seed), np.random.default_rng(seed)
        status, days = np.arange(30) % 3, random.integers(10, 900, 30)
        columns = {
            "status": np.array(["relapse", "well", "moved"])[status],
            "relapse_day": np.where(status == 0, days, np.nan),
            "seen_day": days,
            "age": [*random.integers(30, 90, 29), "old"],
        }
        clinical = pd.DataFrame(columns, pd.Index(matrix.columns, name="sample"))
        files += [write(tmp_path, f"{study}_expr.tsv", matrix)]
        files += [write(tmp_path, f"{study}_clinical.tsv", clinical)]
    page.refusals += [422]
    sign_in(page, embedded.url, project.token)
    add_data(page, files)
    expect(page.get_by_role("main")).to_contain_text("east with 30, west with 30")
    expect(field(page, "One study")).to_be_attached()
    field(page, "Outcome").click()
    expect(page.get_by_role("listbox")).to_contain_text("but sample east:AD30 has “old”")

    pick(page, "Outcome", "status")
    field(page, "Event").select_option("relapse")
    field(page, "Other values").select_option("censor")
    pick(page, "Survival time", "relapse_day")
    expect(page.locator(".estimate")).to_contain_text("left out depends on the outcome")
    pick(page, "Last follow-up", "seen_day")
    start(page, **QUICK)

    expect(verdict(page)).to_be_visible()
    (job,) = project.http.get("/v1/jobs").json()["items"]
    outcome = project.http.get(f"/v1/jobs/{job['id']}/summary").json()["outcome"]
    assert (outcome["patients"], outcome["events"], outcome["strata"]) == (60, 20, ["east", "west"])
