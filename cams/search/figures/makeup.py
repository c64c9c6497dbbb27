"""Figures of what a subtype is made of: clinical columns and gene sets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cams.report import charts
from cams.report.charts import layer, number, panel, rule
from cams.report.figure import Figure
from cams.report.palette import BLUE, GREY, PALE
from cams.report.text import label, p_value
from cams.search.family_documents import ClinicalAssociation, Enrichment

MOST_COLUMNS, MOST_SETS = 12, 8
_STEP = 20


def _ranked_bars(
    names: Sequence[str], lengths: Sequence[float], q: Sequence[float], x: charts.Chart, width: int
) -> list[charts.Chart]:
    centres = charts.row_centres(len(names), _STEP)
    classes = {"FDR at most 0.05": BLUE, "Above 0.05": PALE}
    series = np.where(np.array(q) <= 0.05, *classes)
    rows = pd.DataFrame(
        {"length": lengths, "top": centres - 7, "bottom": centres + 7, "series": series}
    )
    bars = layer(
        rows,
        "rect",
        x=x,
        x2={"datum": 0},
        y=charts.placed("top"),
        y2={"field": "bottom"},
        color=charts.series(classes, symbolType="square"),
    )
    rates = [f"FDR {p_value(value)}" for value in q]
    return [bars, charts.row_labels(names, centres), charts.row_labels(rates, centres, width + 8)]


def clinical(associations: Sequence[ClinicalAssociation]) -> Figure | None:
    fields = {"column", "test", "patients", "strength", "p", "q", "mirrors"}
    tested = [one.model_dump(include=fields) for one in associations if one.q is not None]
    if not tested:
        return None
    table = pd.DataFrame(tested)
    top = table.head(MOST_COLUMNS)
    x = number("length", "Strength of association", (0, 1))
    names = [label(name) for name in top["column"]]
    layers = _ranked_bars(names, top["strength"].tolist(), top["q"].tolist(), x, 260)
    return Figure(
        "clinical",
        "Clinical associations",
        f"How closely membership follows the {len(top)} closest of {len(table)} clinical columns. "
        "Near 1, the group is that column under another name. The strength is Cramér's V for "
        "categories, and the rank-biserial correlation for numbers.",
        table,
        panel(*layers, width=260, height=_STEP * len(top) + 4),
    )


def enrichment(sets: Sequence[Enrichment]) -> Figure | None:
    if not sets:
        return None
    table = pd.DataFrame([one.model_dump() | {"genes": "|".join(one.genes)} for one in sets])
    strengths = -np.log10(table["q"].clip(lower=1e-300))
    x = number("length", "\N{MINUS SIGN}log10 FDR", (0, max(2, 1.05 * strengths.max())))
    panels = []
    for tested, rows in table.groupby("genes_tested"):
        top = rows.nsmallest(MOST_SETS, "p")
        overlaps = zip(top["gene_set"], top["overlap"], top["set_size"], strict=True)
        names = [f"{label(name, 44)} ({overlap} of {size})" for name, overlap, size in overlaps]
        layers = _ranked_bars(names, strengths[top.index].tolist(), top["q"].tolist(), x, 280)
        title = f"{str(tested).capitalize()} genes"
        line = rule(GREY, x=-np.log10(0.05))
        panels.append(panel(*layers, line, width=280, height=_STEP * len(top) + 4, title=title))
    return Figure(
        "enrichment",
        "Enrichment in gene sets",
        f"Up to {MOST_SETS} sets that overlap each list most, against the measured genes. Genes "
        "that move together make these FDRs too small, so read them as a description.",
        table,
        {"vconcat": panels},
    )
