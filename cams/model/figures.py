"""Kaplan-Meier and ROC curves (Lee et al., Figure 8), and accuracies with their intervals."""

from collections.abc import Mapping

import pandas as pd

from cams.model.documents import (
    Accuracy,
    Labels,
    NestedAccuracy,
    Prognosis,
    Roc,
    SurvivalComparison,
)
from cams.report import charts
from cams.report.charts import DASHED, SOLID, Chart, layer, note, number, panel, pixels, rule
from cams.report.figure import Figure, Figures, by_name
from cams.report.palette import BLUE, GREY, INK, VERMILION
from cams.report.text import decimal, interval, label, p_value

MEASURES = {"auc": "AUC", "concordance": "Concordance"}

_SAME_DATA = "Optimistic: chosen and judged on the same data"
_HEIGHT, _MOST_STEPS = 220, 300


def _source(text: str) -> Chart:
    """Where the numbers come from is part of the picture, so that it survives a download."""
    return {"text": text, "fontWeight": "normal", "fontStyle": "italic", "fontSize": 11}


def kaplan_meier(
    comparison: SurvivalComparison | None,
    time: str,
    source: str,
    names: tuple[str, str] = ("Good prognosis", "Poor prognosis"),
    labels: Labels | None = None,
) -> Figure | None:
    """`names` are those of its good and its poor group. `labels` replace the axes' titles."""
    if comparison is None or not comparison.curves:
        return None
    steps, risks, colours = [], [], dict(zip(names, (BLUE, VERMILION), strict=True))
    for row, curve in enumerate(comparison.curves):
        name = names[curve.group == "poor"]
        columns = curve.model_dump(include={"time", "survival", "low", "high", "censored"})
        steps.append(pd.DataFrame({"series": name, **columns}))
        place = {"series": name, "row": _HEIGHT + 68 + 16 * row}
        risks.append(pd.DataFrame({"time": comparison.ticks, "at_risk": curve.at_risk, **place}))
    table, at_risk = pd.concat(steps, ignore_index=True), pd.concat(risks, ignore_index=True)
    rows = at_risk.drop_duplicates("series")

    end = max(table["time"].max(), *comparison.ticks)
    labels = labels or Labels(time=f"Time ({label(time)})", event="the event")
    x = number("time", labels.time, (0, end), values=comparison.ticks, tickCount=20)
    y = number("low", f"Share without {labels.event}", (0, 1))
    colour = charts.series(colours, symbolType="stroke", symbolSize=260, offset=26)
    band = {"type": "area", "interpolate": "step-after", "opacity": 0.14}
    line = {"type": "line", "interpolate": "step-after"}
    tick = {"type": "tick", "orient": "vertical", "size": 7, "thickness": 1, "opacity": 1}
    along = {"x": number("time"), "y": number("survival")}
    plain = {"field": "colour", "type": "nominal", "scale": None}
    shown = pd.concat([charts.thinned(curve, _MOST_STEPS) for curve in steps])
    drawn, counts = (part.assign(colour=part["series"].map(colours)) for part in (shown, at_risk))
    tests = []
    if comparison.log_rank_p is not None:
        tests.append(f"Log-rank p = {p_value(comparison.log_rank_p)}")
    if comparison.hazard_ratio is not None:
        ends = interval(comparison.hazard_ratio_low, comparison.hazard_ratio_high)
        tests.append(f"hazard ratio {decimal(comparison.hazard_ratio)} ({ends})")
    chart = panel(
        layer(
            drawn[["time", "low", "high", "colour"]],
            band,
            x=x,
            y=y,
            y2={"field": "high"},
            fill=plain,
        ),
        layer(
            shown[["series", "time", "survival"]],
            line,
            **along,
            color=colour,
            strokeDash=charts.dashes(dict(zip(colours, (SOLID, [6, 2]), strict=True))),
        ),
        layer(
            drawn.loc[drawn["censored"] > 0, ["time", "survival", "colour"]],
            tick,
            **along,
            fill=plain,
        ),
        note("; ".join(tests).capitalize(), pixels(0), pixels(-13)),
        note("At risk", pixels(-22), pixels(_HEIGHT + 52), fontWeight="bold", align="right"),
        charts.row_labels(
            [name.split()[0] for name in rows["series"]], rows["row"].to_numpy(), -22
        ),
        layer(
            counts,
            "text",
            x=number("time"),
            y=charts.placed("row"),
            text={"field": "at_risk"},
            fill=plain,
        ),
        width=380,
        height=_HEIGHT,
        title=_source(source),
    )
    numbers = table.merge(at_risk.drop(columns="row"), "outer", ["series", "time"], sort=True)
    estimates = ["survival", "low", "high"]
    numbers[estimates] = numbers.groupby("series")[estimates].ffill()
    numbers = numbers.fillna({"censored": 0}).astype({"censored": int, "at_risk": "Int64"})
    return Figure(
        "kaplan_meier",
        "Kaplan-Meier curves",
        "Patients by their predicted risk, with 95% bands. Ticks mark censored patients. The "
        "hazard ratio is for poor against good prognosis.",
        numbers.rename(columns={"series": "group"}),
        chart,
    )


def roc(curve: Roc | None, accuracy: Accuracy | None, source: str) -> Figure | None:
    if curve is None or accuracy is None:
        return None
    table = pd.DataFrame(curve.model_dump())
    x = number("false_positive_rate", "False positive rate", (0, 1))
    y = number("true_positive_rate", "True positive rate", (0, 1))
    area = f"AUC {decimal(accuracy.value)} ({interval(accuracy.low, accuracy.high)})"
    chart = panel(
        layer(
            charts.thinned(table, _MOST_STEPS),
            {"type": "line", "color": BLUE, "order": None},
            x=x,
            y=y,
        ),
        rule(GREY, x=0, y=0, x2=1, y2=1),
        note(area, 0.98, 0.06, align="right"),
        width=300,
        height=300,
        title=_source(source),
    )
    caption = (
        "For each cut-off of the risk, the shares of patients with and without the event who lie "
        "above it. The diagonal is chance, and the AUC is the area under the curve."
    )
    return Figure("roc", "ROC curve", caption, table, chart)


def accuracies(
    title: str, caption: str, rows: Mapping[str, Accuracy | None], key: str = "accuracy"
) -> Figure | None:
    """The first row is the model that the page is about; the others are for comparison."""
    known = [{"model": name, **one.model_dump()} for name, one in rows.items() if one is not None]
    if not known:
        return None
    table = pd.DataFrame(known)
    centres = charts.row_centres(len(table), 28)
    drawn = table.assign(
        row=centres, colour=[BLUE if name == next(iter(rows)) else INK for name in table["model"]]
    )
    colour = {"field": "colour", "type": "nominal", "scale": None}
    x = number("low", MEASURES[table["measure"][0]], (min(0.3, table["low"].min()), 1))
    y = charts.placed("row")
    texts = [
        f"{decimal(row['value'])} ({interval(row['low'], row['high'])}), n = {row['patients']:,}"
        for row in known
    ]
    chart = panel(
        layer(
            drawn, {"type": "rule", "strokeWidth": 2}, x=x, x2={"field": "high"}, y=y, color=colour
        ),
        rule(GREY, DASHED, x=0.5),
        layer(drawn, {"type": "point", "size": 70}, x=number("value"), y=y, color=colour),
        charts.row_labels(table["model"].tolist(), centres, -10, fontSize=12),
        charts.row_labels(texts, centres, 350, fontSize=12),
        width=340,
        height=28 * len(table),
    )
    caption += (
        " Lines are 95% intervals of how often the patient who fares worse gets the higher risk; "
        "0.5 is chance."
    )
    return Figure(key, title, caption, table, chart)


def nested_accuracy(nested: NestedAccuracy) -> Figure | None:
    return accuracies(
        "Accuracy on held-out patients",
        "Each fold chose its subtype and fitted its models without the patients it is judged on.",
        {
            "Each fold's subtype, its members": nested.subtype,
            "Whole-cohort model, same patients": nested.whole_cohort,
            "Whole-cohort model, all patients": nested.whole_cohort_everyone,
        },
    )


def model_figures(
    prognosis: Prognosis, time: str | None = None, labels: Labels | None = None
) -> Figures:
    source = _SAME_DATA if prognosis.method == "lasso" else "Held-out patients"
    return by_name(
        kaplan_meier(prognosis.survival, time or "follow-up", source, labels=labels),
        roc(prognosis.roc, prognosis.same_data or prognosis.held_out, source),
    )
