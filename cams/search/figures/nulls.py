"""Figures that set the search against chance, and Figures 6 and 7 of Lee et al."""

import numpy as np
import pandas as pd

from cams.report import charts
from cams.report.charts import SOLID, layer, note, number, panel, pixels, rule
from cams.report.figure import Figure
from cams.report.palette import BLUE, GREY, VERMILION
from cams.report.text import decimal
from cams.search.figures.genes import p_histogram
from cams.search.tables import SearchTables
from cams_core.arrays import Floats
from cams_core.inference.association import ASSOCIATION_SCORES
from cams_core.inference.specificity import CONTRAST
from cams_core.programs.association import PROGRAM

Comparison = tuple[str, Floats, float]
"""A score's name, its values under chance, and its observed value."""


def _against_chance(comparisons: list[Comparison], width: int) -> tuple[pd.DataFrame, charts.Chart]:
    tables, panels = [], []
    for name, null, observed in comparisons:
        low, high = charts.padded(null, observed)
        table = charts.histogram(null, np.linspace(low, high, 37), "runs")
        tables.append(table.assign(score=name, observed=observed))
        x = number("from", "Score", (low, high), tickCount=4)
        y = number("runs", "Runs under chance", (0, 1.2 * table["runs"].max()), tickMinStep=1)
        side = -1 if observed > (low + high) / 2 else 1
        style = {"align": "right" if side < 0 else "left", "dx": 5 * side, "color": VERMILION}
        panels.append(
            panel(
                charts.bars(table, x, y),
                rule(VERMILION, SOLID, 2, x=observed),
                note(f"Observed {decimal(observed, 1)}", observed, pixels(6), **style),
                title=name,
                width=width,
                height=140,
            )
        )
    columns = ["score", "observed", "from", "to", "runs"]
    return pd.concat(tables, ignore_index=True)[columns], charts.side_by_side(panels)


def search_null(result: SearchTables) -> Figure:
    found = result.findings
    nulls = {"Best subtype": found.null} if len(found.subtypes) else {}
    comparisons = [
        (f"{group}, {score} score", null[score][1:], null[score][0])
        for group, null in (nulls | {"Whole cohort": found.cohort_null}).items()
        for score in (*ASSOCIATION_SCORES, PROGRAM)
        if score in ASSOCIATION_SCORES or (score in null and null[score].any())
    ]
    return Figure(
        "search_null",
        "The data against chance",
        "Every candidate was scored again on permuted outcomes. Grey bars show the best score of "
        "each permutation, and the line the observed one. A line within the bars is what chance "
        "gives.",
        *_against_chance(comparisons, 820 // max(len(comparisons), 4)),
    )


def subtype_score(result: SearchTables, subtype_id: str) -> Figure:
    null, scores = result.findings.null, result.findings.evidence(result.row(subtype_id)).scores
    tests = dict.fromkeys((*ASSOCIATION_SCORES, PROGRAM), "Association") | {CONTRAST: "Specificity"}
    comparisons = [
        (f"{test}, {score} score", null[score][1:], float(scores[score]))
        for score, test in tests.items()
        if np.isfinite(scores.get(score, np.nan)) and (score != PROGRAM or scores[score])
    ]
    return Figure(
        "score",
        "Its score against the whole search under chance",
        "Grey bars show the best score of any candidate under the null: with permuted outcomes, "
        "or for specificity a wild bootstrap. The line is this one's observed score. "
        "A line within the bars is what a search of this size gives by chance.",
        *_against_chance(comparisons, 870 // max(len(comparisons), 3)),
    )


def n01_p_values(result: SearchTables) -> Figure | None:
    if not np.isfinite(result.findings.n01_p).any():
        return None
    return Figure(
        "n01_p_values",
        "P-values of N01",
        "One for each candidate. Candidates overlap and these p-values do not allow for the "
        "search, so a peak at the left is no evidence by itself.",
        *p_histogram(result.findings.n01_p, "p-value of N01", "candidates"),
    )


def n01_fdr(result: SearchTables) -> Figure | None:
    table = result.subtypes[["subtype_id", "n01_p", "n01_q"]].dropna()
    if table.empty:
        return None
    table = table.sort_values("n01_p", kind="stable", ignore_index=True)
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    x = number("rank", "Candidates, by p-value of N01", (0, len(table)), tickMinStep=1)
    table = charts.thinned(table, 2000)
    mark = {"type": "line", "color": BLUE, "point": len(table) == 1}
    line = layer(
        charts.thinned(table)[["rank", "n01_q"]], mark, x=x, y=number("n01_q", "FDR", (0, 1))
    )
    return Figure(
        "n01_fdr",
        "FDR over the candidates",
        "The standard estimate from the p-values of N01. It can fall below 0.1 in pure noise, so "
        "no verdict rests on it.",
        table,
        panel(line, rule(GREY, [1, 2], y=0.1), height=222),
    )


def ratios(result: SearchTables) -> Figure | None:
    values = result.subtypes["ratio"].dropna().to_numpy()
    if not len(values):
        return None
    step = 0.02 if np.ptp(values) < 0.6 else 0.05 if np.ptp(values) < 2 else 0.1
    # One edge lies at 1, so that no bar straddles the line.
    first, last = np.floor(min(values.min(), 0.9) / step), np.ceil(max(values.max(), 1.1) / step)
    edges = (np.arange(first - 1, last + 2) * step).round(2)
    table = charts.histogram(values, edges, "candidates")
    x = number("from", "Ratio of small p-values to those expected", edges[[0, -1]].tolist())
    y = number("candidates", "Candidates", tickMinStep=1)
    return Figure(
        "ratios",
        "Depleted p-values",
        f"{(values < 1).mean():.0%} of the candidates, left of the line, have fewer p-values up to "
        "0.2 than chance gives. There the standard FDR would be too cautious.",
        table,
        panel(charts.bars(table, x, y), rule(x=1), height=222),
    )
