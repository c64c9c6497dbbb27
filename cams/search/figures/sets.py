"""Gene sets by the strength and direction of their ranked tests."""

import numpy as np
import pandas as pd

from cams.report import charts
from cams.report.charts import layer, number, panel, rule
from cams.report.figure import Figure
from cams.report.palette import BLUE, GREY, VERMILION
from cams.report.text import label

MOST_SETS = 15
_STEP = 17


def ranked_sets(tests: pd.DataFrame, rate: float, caveat: str = "") -> Figure | None:
    """`tests` has the columns of `GeneSetTest`, and `rate` is the FDR to mark."""
    if tests.empty:
        return None
    table = tests.head(MOST_SETS)
    centres = charts.row_centres(len(table), _STEP)
    strengths = -np.log10(table["fdr"].clip(lower=1e-300))
    rows = table[["fdr"]].assign(
        row=centres, length=strengths, series=table["direction"].str.capitalize()
    )
    x = number(
        "length", "\N{MINUS SIGN}log10 FDR", (0, 1.1 * max(strengths.max(), -np.log10(rate)))
    )
    colour = charts.series({"Up": VERMILION, "Down": BLUE})
    shape = colour | {
        "scale": {"domain": ["Up", "Down"], "range": ["triangle-up", "triangle-down"]}
    }
    place = {"x": x, "y": charts.placed("row"), "color": colour}
    chart = panel(
        layer(rows, "rule", **place, x2={"datum": 0}),
        layer(
            rows, {"type": "point", "size": 80}, **place, shape=shape, tooltip=charts.tooltip("fdr")
        ),
        rule(GREY, x=-np.log10(rate)),
        charts.row_labels([label(name, 44) for name in table["gene_set"]], centres, -10),
        charts.row_labels(
            [label(name, 34) for name in table["contrast"]], centres, 268, fontSize=10
        ),
        width=260,
        height=_STEP * len(table) + 4,
    )
    caption = (
        f"The first {len(table)} of {len(tests):,} tests of whether a set's genes rank above (up) "
        "or below (down) the others in the contrast at the right, allowing for their correlation. "
        f"The dashed line is an FDR of {rate:g}."
    )
    return Figure(
        "gene_sets", "Ranked tests of gene sets", f"{caption} {caveat}".strip(), table, chart
    )
