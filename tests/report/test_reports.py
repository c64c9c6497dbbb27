"""What a report says without its scripts. tests/web opens reports in a browser."""

import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import cams
from cams.reading.limits import MAX_SAMPLES
from cams.report import pages
from cams.report.figure import Figure, by_name
from cams.report.raster import picture
from cams.search.pages import subtype_page
from cams_core.version import __version__
from tests.report import results
from tests.report.cohorts import SCRIPT


class Page(HTMLParser):
    """`text` is all that can be read, and `visible` what shows before anything is unfolded."""

    def __init__(self, html):
        super().__init__()
        self.attributes, self._open, self._texts = [], [], []
        self.feed(html)
        self.text = " ".join("".join(text for text, _ in self._texts).split())
        self.visible = " ".join("".join(text for text, shown in self._texts if shown).split())

    def handle_starttag(self, tag, attributes):
        self.attributes += attributes
        if tag in ("script", "style", "details"):
            self._open.append("open" if ("open", None) in attributes else tag)

    def handle_endtag(self, tag):
        if tag in ("script", "style", "details"):
            self._open.pop()

    def handle_data(self, data):
        if not {"script", "style"} & set(self._open):
            self._texts.append((data, "details" not in self._open))


@pytest.fixture
def report(tmp_path):
    def read(result):
        cams.write_report(result, tmp_path / "report.html")
        return Page((tmp_path / "report.html").read_text("utf-8"))

    return read


@pytest.mark.parametrize("make", results.EVERY_RESULT)
def test_a_report_is_whole_and_needs_nothing_else(make, report):
    result = make()
    page = report(result)
    sentence = getattr(result, "summary", result).sentence
    assert sentence.split(". ")[-1] in page.visible[:1200]
    assert f"The analysis used CAMS {__version__}" in page.visible[-200:]
    assert not re.search(r"\b(nan|None|inf)\b", page.text.replace("None of", ""))
    for name, value in page.attributes:
        assert not name.startswith("on") and value != "injected"
        assert name not in ("src", "href") or value.startswith(("#", "data:"))
    anchors = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name == "href"} <= anchors | {"data:,"}


def test_a_finding_leads_to_its_subtype(report):
    result = results.specific()
    page = report(result)
    assert "A subtype was found" in page.visible[:200]
    assert f"Subtype {result.subtype_id(0)} This subtype passes both tests" in page.visible
    assert SCRIPT in page.text


@pytest.mark.parametrize(
    ("make", "verdict", "headline"),
    [
        (results.nothing, "none", "Nothing was found"),
        (results.cohort_wide, "cohort_wide", "No subtype was found"),
    ],
)
def test_without_a_finding_the_top_row_is_not_shown_off(make, verdict, headline, report):
    result = make()
    assert result.verdict == verdict
    page = report(result)
    assert headline in page.visible[:200]
    described = [one.subtype_id for one in result.summary.main_subtypes]
    top = result.subtype_id(0)
    assert page.visible.split().count(top) == described.count(top)
    assert ("class", "verdict found") not in page.attributes
    assert "This candidate is not a finding" in Page(subtype_page(result, "1", app=True)).visible


def test_a_whole_cohorts_model_that_replicates_is_no_subtype(report):
    page = report(results.whole_cohort_validation())
    assert "The whole cohort's model replicates" in page.visible
    assert "subtype" not in page.visible.lower()


def test_genes_that_are_not_called_are_folded_away(report):
    result = results.no_difference()
    page = report(result)
    assert "Nothing was found" in page.visible[:200]
    assert "Best-ranked genes" in page.text and "Best-ranked genes" not in page.visible


def test_the_methods_give_the_real_parameters(report):
    methods = report(results.specific()).visible.rpartition("Methods")[2]
    for fact in ("seed 7", "99 permutations", "1 shuffle ", f"numpy {np.__version__}"):
        assert fact in methods
    assert "adjusted" not in methods
    methods = report(results.cohort_wide()).visible.rpartition("Methods")[2]
    for fact in ("survival outcome", "adjusted for age", "strata of batch"):
        assert fact in methods


def test_a_matrix_of_the_largest_cohort_stays_small_in_a_report():
    random = np.random.default_rng(0)
    cells = random.integers(0, 255, (40, MAX_SAMPLES, 3), np.uint8)
    table = pd.DataFrame(random.normal(size=(MAX_SAMPLES, 40)).round(3))
    figure = Figure("enrichment", "", "", table, picture(cells, 0, 0, 800, 440))
    sizes = {
        app: len(pages.render("search/enrichment.html", figures=by_name(figure), app=app))
        for app in (True, False)
    }
    assert sizes[False] < 1e6 and sizes[True] > 4e6


def test_every_candidate_has_a_page():
    result = results.continuous_panel()
    for name in result.subtypes["subtype_id"].iloc[[0, -1]]:
        assert "Identifier genes" in Page(subtype_page(result, name, app=True)).visible


def test_the_script_is_bundled_once_and_a_closed_home_does_no_harm(tmp_path, monkeypatch):
    bundled = []
    monkeypatch.setattr("subprocess.check_output", lambda *_, **__: bundled.append(1) or "vega")
    (tmp_path / "file").touch()
    for folder, count in [("cache", 1), ("cache", 1), ("file", 2)]:
        monkeypatch.setattr(pages, "user_cache_path", lambda _, name=folder: tmp_path / name)
        assert (pages.vega_script.__wrapped__(), len(bundled)) == ("vega", count)
