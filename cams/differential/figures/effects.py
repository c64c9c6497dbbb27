"""Figures of genes' effects, with their intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cams.differential.tables import DifferentialTables
from cams.report import charts
from cams.report.charts import Chart, layer, number, panel, rule, thinned
from cams.report.figure import Figure
from cams.report.palette import BLUE, CATEGORIES, GREY, INK, ORANGE
from cams.report.text import gene_names, label
from cams_core.arrays import Floats

MOST_ROWS = 20
_STEP = 17
_SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "triangle-left")


def _forest(
    rows: pd.DataFrame, names: Sequence[str], colours: dict[str, str], title: str
) -> tuple[Chart, Floats]:
    """`rows` has an estimate, its interval, and a series."""
    centres = charts.row_centres(len(rows), _STEP)
    drawn = rows[["estimate", "lower", "upper", "series"]].assign(row=centres)
    colours = {name: colour for name, colour in colours.items() if name in set(rows["series"])}
    chart = panel(
        *charts.intervals(drawn, title, charts.series(colours)),
        charts.row_labels(names, centres),
        width=280,
        height=_STEP * len(rows) + 4,
    )
    return chart, centres


def ranked_genes(result: DifferentialTables) -> Figure | None:
    if result.verdict == "modules":
        return None
    columns = ["rank", "gene", "symbol", "called", "fdr", "contrast", "effect", "lower", "upper"]
    table = result.genes[columns].head(min(MOST_ROWS, result.summary.counts.genes))
    rows = table.rename(columns={"effect": "estimate"})
    rows["series"] = np.where(table["called"], "Called", "Not called")
    names = [*map(label, gene_names(table["gene"], table["symbol"]))]
    chart, centres = _forest(rows, names, {"Called": BLUE, "Not called": GREY}, result.effect_label)
    largest = [label(name, 34) for name in table["contrast"].fillna("lacks a group")]
    chart["layer"].append(charts.row_labels(largest, centres, chart["width"] + 8, fontSize=10))
    return Figure(
        "ranked_genes",
        "Best-ranked genes",
        f"The first {len(table)} genes by their evidence of a difference. Each has its largest "
        "tested contrast, named at the right, with its 95% interval. The "
        "intervals do not allow for picking the best of many genes and contrasts.",
        table,
        chart,
    )


def fdr_by_rank(result: DifferentialTables) -> Figure | None:
    if result.verdict == "modules":
        return None
    counts, rate = result.summary.counts, result.summary.parameters["fdr"]
    ranked = result.genes[["rank", "gene", "fdr"]].head(
        min(counts.genes, max(200, 2 * counts.called))
    )
    table = thinned(ranked, 2000)
    x = number("rank", "Genes, by rank", (0, len(ranked)), tickMinStep=1)
    y = number("fdr", "FDR of the list", (0, min(1, max(4 * rate, 1.05 * table["fdr"].max()))))
    line = layer(thinned(table)[["rank", "fdr"]], {"type": "line", "color": BLUE}, x=x, y=y)
    return Figure(
        "fdr",
        "False discovery rate",
        f"The expected share of false calls in the list down to each rank. Genes up to the dashed "
        f"line, {rate:g}, are called.",
        table,
        panel(line, rule(y=rate), width=380, height=340),
    )


def contrasts(result: DifferentialTables, gene: str) -> Figure:
    table = result.effects(gene).query("role != 'group'")[
        ["name", "role", "estimate", "lower", "upper"]
    ]
    rows = table.assign(series=np.where(table["role"] == "tested", "Tested", "Should be near zero"))
    names = [label(name, 40) for name in table["name"]]
    chart, _ = _forest(
        rows, names, {"Tested": BLUE, "Should be near zero": ORANGE}, result.effect_label
    )
    caption = "The differences that the hypothesis is about, with 95% intervals."
    return Figure("contrasts", "Contrasts", caption, table, chart)


def group_effects(result: DifferentialTables, gene: str) -> Figure | None:
    """A line for each treatment over the times, or without times a point for each."""
    effects = result.effects(gene)
    table = effects[effects["role"] == "group"].drop(columns="role")
    groups = table.dropna(subset="treatment")
    if groups.empty:
        return None
    timed = groups["time"].notna().all()
    codes, treatments = pd.factorize(groups["treatment"])
    places, ticks = pd.factorize(groups["time"]) if timed else (codes, treatments)
    names = [label(name) for name in treatments]
    dodge = (codes - (len(names) - 1) / 2) * min(0.1, 0.5 / len(names)) if timed else 0
    drawn = groups[["name", "estimate", "lower", "upper"]].assign(
        series=np.array(names)[codes], line=codes, place=places + dodge
    )
    palette = np.resize([INK, *CATEGORIES[:-1]], len(names))
    colour = charts.series(dict(zip(names, palette.tolist(), strict=True)), columns=5)
    if not timed:
        colour["legend"] = None
    shapes = np.resize(_SHAPES, len(names)).tolist()
    width, height = 420, 220
    x = number("place", domain=(-0.5, len(ticks) - 0.5))
    x["axis"] = {"values": list(range(len(ticks))), "labels": False, "title": None}
    baselines = groups["baseline"].unique()
    baseline = label(baselines[0]) if len(baselines) == 1 else "its baseline"
    change = "log2 fold change" if result.summary.log2 else "Difference"
    y = number(
        "lower", f"{change} from {baseline}", charts.padded(drawn["lower"], drawn["upper"], 0)
    )
    point = {"x": number("place"), "y": number("estimate"), "color": colour}
    labels = [label(tick, 20) for tick in ticks]
    chart = panel(
        layer(drawn, "rule", x=x, y=y, y2={"field": "upper"}, color=colour),
        rule(GREY, y=0),
        layer(drawn, {"type": "line", "strokeWidth": 1.3}, **point, detail={"field": "line"}),
        layer(
            drawn,
            "point",
            **point,
            shape=colour | {"scale": {"domain": names, "range": shapes}},
            tooltip=charts.tooltip("name", "estimate"),
        ),
        charts.column_labels(
            labels, charts.row_centres(len(labels), width / len(labels)), height + 9
        ),
        *(
            [
                charts.note(
                    "Time",
                    charts.pixels(width / 2),
                    charts.pixels(height + 36),
                    align="center",
                    fontSize=12,
                )
            ]
            if timed
            else []
        ),
        width=width,
        height=height,
    )
    caption = "Each group's mean against the baseline, with 95% intervals."
    return Figure("effects", "Treatment effects", caption, table, chart)
