"""What a report says without its scripts. tests/web opens reports in a browser."""

import io
import json
import re
from copy import copy
from dataclasses import replace
from datetime import date
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import cams
from cams.reading.limits import MAX_SAMPLES
from cams.report import pages
from cams.report.answers import goes_with
from cams.report.figure import Figure, by_name
from cams.report.raster import picture
from cams.search.pages import subtype_page
from cams.search.programs.documents import Interaction
from cams.search.stories import findings
from cams_core.outcome_families import OUTCOME_FAMILIES
from cams_core.version import __version__
from tests.report import results
from tests.report.cohorts import FORMULA, IMAGE, SCRIPT, cohort, experiment, write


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
    # A search's findings are told more plainly at the top, and its sentence is folded away.
    told = page.text if getattr(result, "has_subtype", False) else page.visible[:2000]
    assert sentence.split(". ")[-1] in told
    assert f"The analysis used CAMS {__version__}" in page.visible[-200:]
    assert not re.search(r"\b(nan|None|inf)\b", page.text.replace("None of", ""))
    for name, value in page.attributes:
        assert not name.startswith("on") and value != "injected"
        assert name not in ("src", "href") or value.startswith(("#", "data:"))
    anchors = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name == "href"} <= anchors | {"data:,"}


def test_a_finding_opens_with_who_which_genes_how_much_and_how_sure(report):
    result = results.specific()
    assert result.summary.counts.specific > 1
    opening = report(result).visible.partition("Can the outcome be predicted?")[0]
    assert "A subtype was found There is one finding." in opening
    assert f"36 of the 80 patients. They are high in {SCRIPT}, " in opening
    named = re.search(r"Higher expression of (.*?) goes with higher odds of relapse", opening)[1]
    assert set(re.split(", | and ", named)) <= {IMAGE, *(f"G{n}" for n in range(31, 50))}
    assert "lower odds" not in opening
    for words in ("the odds ratio per standard deviation is", "p at most 0.01", "Odds ratio: "):
        assert words in opening
    assert f"Who: 36 of the 80 patients. They are high in {SCRIPT}" in " ".join(result.account())


def test_a_program_of_the_same_genes_in_the_same_patients_is_no_second_finding():
    result = copy(results.specific())
    first = result.subtype(1)
    genes = {gene.gene for gene in first.outcome_genes}
    shares = result.programs["gene"].isin(genes).groupby(result.programs["program"]).mean()
    for program, count in [(shares.idxmax(), 1), (shares.idxmin(), 2)]:
        row = first.model_dump()["interactions"][0] | {"program": program, "verdict": "differs"}
        result.summary = result.summary.model_copy(update={"findings": [Interaction(**row)]})
        assert len(findings(result)) == count


def test_a_protective_gene_is_told_the_other_way_round():
    signed = [("A", 2), ("B", -1), ("A", 1), ("C", 0.5)]
    assert goes_with(signed, OUTCOME_FAMILIES["binary"].directions, "relapse") == (
        "Higher expression of A and C goes with higher odds of relapse. "
        "Higher expression of B goes with lower odds of relapse."
    )


def test_a_report_names_its_data_day_outcome_and_adjustments(report, tmp_path):
    top = report(results.cohort_wide()).visible[:400]
    assert str(date.today().year) in top and "simulated" not in top
    assert re.search(r"relapse. \(survival\), with the event .yes. in 40 of 80 patients", top)
    assert "Adjusted forage; within 2 strata" in top

    files = write(tmp_path, ["arrays.tsv", "design.tsv"], experiment())
    dataset = cams.read_dataset(*files, keep_samples="all", simulated=True)
    top = report(cams.differential_expression(dataset, treatment="treatment", clusters=False))
    assert "CAMS report on 'arrays.tsv'" in top.visible[:100]
    assert "These data are simulated." in top.visible[:300]
    assert f"The best-ranked are {SCRIPT}, " in top.visible and "higher in drug" in top.visible


def test_every_candidate_is_checked_against_the_clinical_columns():
    result = results.specific()
    ids = result.subtypes["subtype_id"][::-1]
    last = next(name for name in ids if not any(r.mirrors for r in result.clinical_rows(name)))
    assert not result.followed(last)
    assert "does not closely follow" in Page(subtype_page(result, last, app=True)).visible

    def page(column, simulated):
        changed, summary = copy(result), result.summary
        clinical = result.dataset.clinical.assign(**{column: result.mask(last)})
        changed.dataset = replace(result.dataset, clinical=clinical)
        reading = summary.reading.model_copy(update={"simulated": simulated})
        changed.summary = summary.model_copy(update={"reading": reading})
        return Page(subtype_page(changed, last, app=True)).visible

    assert "largely follows the column 'plate'" in page("plate", True)
    assert "largely follows the column 'planted'" in page("planted", False)
    simulated = page("planted", True)
    assert "answer key" in simulated and "largely follows" not in simulated


def tables(html):
    """For each table by name: the first cell of each row, its note and its download."""
    found = {}
    for name, table in re.findall(r'"table" data-table="([^"]+)"(.*?)</script>', html, re.S):
        shown, _, file = table.partition('<script type="application/json">')
        cells = [unescape(cell) for cell in re.findall(r"<tr>\s*<td[^>]*>(.*?)</td>", shown)]
        found[name] = cells, Page(shown).text, pd.read_table(io.StringIO(json.loads(file)))
    return found


def test_tables_match_their_figure_and_download_whole():
    result = results.specific()
    html = subtype_page(result, "1", app=True)
    found, subtype = tables(html), result.subtype(1)
    assert len(found) == html.count("<table")
    drawn = result.figures(1)["outcome_genes"].table["gene"].unique().tolist()
    assert found["Strongest genes"][0] == drawn
    for name, whole in [
        ("Patients", subtype.patients),
        ("Identifier genes", subtype.identifier_genes),
        ("Outcome genes", [gene.gene for gene in subtype.outcome_genes]),
    ]:
        guarded = [f"'{one}" if one == FORMULA else one for one in whole]
        assert sorted(found[name][2].iloc[:, 0]) == sorted(guarded)
    assert len(tables(result.page())["Families"][2]) == len(result.subtypes)


def test_a_cut_table_says_so_and_downloads_whole(monkeypatch):
    result = results.specific()
    monkeypatch.setattr(result, "programs", pd.concat([result.programs] * 201, ignore_index=True))
    shown, note, file = tables(result.page())["Genes of the programs"]
    assert (len(shown), len(file)) == (200, len(result.programs))
    assert f"The first 200 of {len(file):,} rows. The download has all." in note


def test_a_subtype_that_fails_despite_a_small_p_says_why():
    expression, _ = cohort(seed=1)
    expression.iloc[:30] += np.random.default_rng(0).normal(0, 2.5, (30, 80))
    result = cams.validate(results.specific(), expression, scaling="discovery")
    assert result.subtype.p < 0.05 and not result.subtype.replicates
    assert "less than half as closely" in result.sentence


def test_a_validation_gives_its_risks_a_unit_and_claims_nothing_in_a_caption():
    result = results.validation()
    _, text, file = tables(result.page())["Patients"]
    assert "Probability of the event" in text and len(file) == 80
    assert "less well" not in result.figures()["accuracy"].caption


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
    assert headline in page.visible[:400]
    assert result.subtype_id(0) not in page.visible.split()
    assert not re.search(r'class="tag[^>]*>associated', result.page())
    assert ("class", "verdict found") not in page.attributes
    assert "This candidate is not a finding" in Page(subtype_page(result, "1", app=True)).visible


def test_a_whole_cohorts_model_that_replicates_is_no_subtype(report):
    page = report(results.whole_cohort_validation())
    assert "The whole cohort's model replicates" in page.visible
    assert "subtype" not in page.visible.lower()


def test_genes_that_are_not_called_are_folded_away(report):
    result = results.no_difference()
    page = report(result)
    assert "Nothing was found" in page.visible[:400]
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
