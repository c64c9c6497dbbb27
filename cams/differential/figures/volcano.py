"""The volcano plot: each gene's largest effect against its p-value."""

import numpy as np
import pandas as pd

from cams.differential.tables import DifferentialTables
from cams.report import charts
from cams.report.charts import layer, number, panel, rule
from cams.report.figure import Figure
from cams.report.palette import BLUE, GREY, PALE, VERMILION
from cams.report.text import gene_names, label

WIDTH, HEIGHT = 380, 340
NAMED = 8
_POINT = 4
"""Of like genes that fall within this many pixels, one is drawn, so that pages stay small."""


def _apart(points: pd.DataFrame) -> pd.DataFrame:
    """The leading points whose names do not collide."""
    kept: list[int] = []
    across, down = points["across"].to_numpy(), points["down"].to_numpy()
    for row in range(len(points)):
        if not np.any((abs(across[kept] - across[row]) < 85) & (abs(down[kept] - down[row]) < 12)):
            kept.append(row)
    return points.iloc[kept]


def volcano(result: DifferentialTables) -> Figure | None:
    columns = ["gene", "symbol", "contrast", "effect", "p", "fdr", "called"]
    genes = result.genes[columns].dropna(subset=["effect", "p"])
    if genes.empty:
        return None
    counts, (first, *others) = result.directions, result.directions.itertuples()
    two_groups = not others and pd.notna(first.numerator)
    up = f"Higher in {label(str(first.numerator))}" if two_groups else "Up"
    down = f"Higher in {label(str(first.denominator))}" if two_groups else "Down"
    up, down = f"{up} ({counts['up'].sum():,})", f"{down} ({counts['down'].sum():,})"

    heights = -np.log10(genes["p"].clip(lower=1e-300))
    reach, top = 1.15 * genes["effect"].abs().max() or 1, max(1.08 * heights.max(), 2)
    points = genes[["gene", "symbol", "effect", "called"]].assign(
        height=heights,
        series=np.where(genes["called"], np.where(genes["effect"] > 0, up, down), "Not called"),
        across=genes["effect"] / reach * WIDTH / 2,
        down=heights / top * HEIGHT,
    )
    cells = (points[["across", "down"]] // _POINT).assign(series=points["series"])
    points = points[~cells.duplicated()]
    points["name"] = [label(name, 14) for name in gene_names(points["gene"], points["symbol"])]
    x = number("effect", result.effect_label, (-reach, reach))
    y = number("height", "\N{MINUS SIGN}log10 p", (0, top))
    colour = charts.series({down: BLUE, "Not called": PALE, up: VERMILION})
    named = _apart(points[points["called"]].head(NAMED))[["name", "effect", "height"]]
    chart = panel(
        layer(
            points[["name", "effect", "height", "series"]][::-1].round(3),
            {"type": "point", "size": 18},
            x=x,
            y=y,
            color=colour,
            tooltip=charts.tooltip("name", "effect"),
        ),
        rule(GREY, x=0),
        layer(
            named,
            {"type": "text", "dy": -8, "fontSize": 10},
            x=number("effect"),
            y=number("height"),
            text={"field": "name"},
        ),
        width=WIDTH,
        height=HEIGHT,
    )
    caption = (
        f"Each gene's {'largest tested contrast' if others else str(first.contrast)} against the "
        "p-value of its own test. Called genes are coloured."
    )
    if len(points) < len(genes):
        caption += " Of genes that would hide each other, the best-ranked is drawn."
    return Figure("volcano", "Volcano plot", caption, genes.loc[points.index], chart)
