"""report.html in a browser."""

import re

from playwright.sync_api import expect

import cams
from tests.report import results
from tests.report.cohorts import SCRIPT
from tests.web.steps import downloaded, drawn, sign_in, verdict


def test_a_report_works_offline_and_prints(page, tmp_path):
    result, path = results.specific(), tmp_path / "report.html"
    cams.write_report(result, path)
    assert path.stat().st_size < 2e6
    page.context.set_offline(True)
    page.goto(path.as_uri())
    assert drawn(page, "ratios") == set(cams.figures(result)) | set(cams.figures(result, 1))
    expect(page.locator("[data-name=heatmap] .chart").first).to_contain_text(SCRIPT)
    table = downloaded(page, page.get_by_label("Table: download ROC curve").first)
    assert table == cams.figures(result, 1)["roc"].encoded("tsv")

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 960})  # A4 inside its margins.
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator("input:visible, button:visible:not(th button)")).to_have_count(0)
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 12


def test_the_served_report_draws_inside_its_sandbox(page, embedded, searched):
    sign_in(page, embedded.url, searched.token)
    page.goto(f"{embedded.url}/v1/jobs/{searched.job.id}/report")
    expect(verdict(page)).to_contain_text("A subtype was found")
    assert "heatmap" in drawn(page, "ratios")
    assert downloaded(page, page.get_by_label("PNG: download Identifier").first)[1:4] == b"PNG"
