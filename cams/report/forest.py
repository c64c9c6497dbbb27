"""Forest plots: estimates with their intervals, on a log axis where they are ratios."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cams.report import charts
from cams.report.charts import Chart, layer, number, panel, rule
from cams.report.palette import BLUE, GREY, VERMILION
from cams.report.text import decimal, interval

INSIDE_OUTSIDE = {"Inside": BLUE, "Outside": VERMILION}
_WIDTH, _STEP, _GAP = 280, 15, 9
_RATIOS = np.array([0.01, 0.03, 0.1, 0.2, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 30, 100])


def forest(rows: pd.DataFrame, title: str, colours: Mapping[str, str], no_effect: float) -> Chart:
    """Draw each row's `estimate` between `lower` and `upper`, in the colour of its `series`.

    Neighbouring rows with the same `line` number stand together, under the first one's `name`.
    `no_effect` is 1 for ratios and 0 for differences.
    """
    gaps = _GAP * pd.factorize(rows["line"])[0]
    rows = rows.assign(row=charts.row_centres(len(rows), _STEP, 4) + gaps)
    lines = rows.groupby("line", sort=False).agg(name=("name", "first"), row=("row", "mean"))
    known = rows.dropna(subset=["lower", "upper"])[["series", "estimate", "lower", "upper", "row"]]
    x = number("lower", title, charts.padded(known["lower"], known["upper"], no_effect))
    if no_effect:
        low, high = np.exp(charts.padded(np.log(known[["lower", "upper"]].astype(float)), 0))
        ticks = _RATIOS[(low <= _RATIOS) & (high >= _RATIOS)]
        x = number("lower", title, (low, high), values=ticks.tolist(), format="~g", tickCount=20)
        x["scale"] = {"type": "log", "domain": [low, high], "nice": False}
    colour, y = charts.series(colours), charts.placed("row")
    shapes = ["circle", "diamond", "square", "triangle-up"][: len(colours)]
    texts = [
        f"{decimal(value)} ({interval(lower, upper)})"
        for value, lower, upper in rows[["estimate", "lower", "upper"]].to_numpy()
    ]
    return panel(
        layer(
            known, {"type": "rule", "strokeWidth": 2}, x=x, x2={"field": "upper"}, y=y, color=colour
        ),
        rule(GREY, x=no_effect),
        layer(
            known,
            "point",
            x=number("estimate"),
            y=y,
            color=colour,
            shape=colour | {"scale": {"domain": list(colours), "range": shapes}},
        ),
        charts.row_labels(lines["name"].tolist(), lines["row"].to_numpy()),
        charts.row_labels(texts, rows["row"].to_numpy(), _WIDTH + 8),
        width=_WIDTH,
        height=float(rows["row"].max() + _STEP),
    )
