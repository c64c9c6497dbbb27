"""Figures of the Markov chains."""

import pandas as pd

from cams.differential.tables import DifferentialTables
from cams.report import charts
from cams.report.charts import layer, number, panel
from cams.report.figure import Figure
from cams.report.palette import BLUE, CATEGORIES

_POINTS = 1000
_QUANTITIES = {
    "clusters": "Number of clusters",
    "entropy": "Entropy of their sizes",
    "log_marginal": "Log marginal likelihood",
    "alpha": "Mass parameter",
}


def cluster_count(result: DifferentialTables) -> Figure:
    table = result.cluster_counts
    bars = pd.DataFrame({"from": table["clusters"] - 0.5, "to": table["clusters"] + 0.5})
    ends = (max(0, bars["from"].min() - 1), bars["to"].max() + 1)
    x = number("from", "Number of clusters", ends, tickMinStep=1, format=",d")
    y = number("probability", "Posterior probability")
    return Figure(
        "cluster_count",
        "Posterior number of clusters",
        "It depends on the prior as well as the data, so it is no count of biological groups.",
        table,
        panel(charts.bars(bars.assign(probability=table["probability"]), x, y, BLUE), width=420),
    )


def convergence(result: DifferentialTables) -> Figure:
    traces, checks = result.traces, result.chains()
    every = max(1, len(traces) // _POINTS)
    table = traces[traces["sweep"] % every == 0].reset_index(drop=True)
    names = {f"Chain {one + 1}": CATEGORIES[one % len(CATEGORIES)] for one in range(checks.chains)}
    colour = charts.series(names, symbolType="stroke", columns=8)
    x = number(
        "sweep", "Sweep after burn-in", (table["sweep"].min(), table["sweep"].max()), tickCount=3
    )
    panels = []
    for quantity, check in checks.diagnostics.items():
        lines = table[["sweep", quantity]].assign(series="Chain " + table["chain"].astype(str))
        y = number(quantity, "", charts.padded(table[quantity]))
        mark = {"type": "line", "strokeWidth": 0.8, "opacity": 0.8}
        title = {
            "text": _QUANTITIES[quantity],
            "subtitle": f"R-hat {check.r_hat:.3f}, effective size {check.effective_size:,.0f}",
        }
        panels.append(
            panel(layer(lines, mark, x=x, y=y, color=colour), width=200, height=140, title=title)
        )
    return Figure(
        "convergence",
        "Convergence",
        "Chains that have converged overlap and show no trend."
        + (f" One sweep in {every} is drawn." if every > 1 else ""),
        table,
        charts.side_by_side(panels),
    )
