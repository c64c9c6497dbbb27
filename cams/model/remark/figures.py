"""The figures of the added value, the regressions, calibration and the AUC over time."""

from cams.model.figures import accuracies
from cams.model.remark.documents import (
    AddedValue,
    Appraisal,
    CalibrationGroup,
    RegressionRow,
    Remark,
    TimedAuc,
)
from cams.report import charts
from cams.report.charts import DASHED, SOLID, layer, number, panel, rule
from cams.report.figure import Figure, Figures, by_name
from cams.report.forest import forest
from cams.report.palette import BLUE, GREY, INK, VERMILION
from cams.report.text import label
from cams.tables import as_frame

_MODELS = {"combined": "Genes and covariates", "clinical": "Covariates", "genes": "Genes"}


def _added_value(added: AddedValue | None) -> Figure | None:
    if added is None:
        return None
    return accuracies(
        "Do the genes add to the covariates?",
        "Three models on the same held-out patients. The gain has a narrower interval than these.",
        {_MODELS[name]: added.accuracies[name] for name in ("combined", "clinical", "genes")},
        "added_value",
    )


def _regression(remark: Remark) -> Figure | None:
    table = as_frame(remark.regression, RegressionRow).dropna(subset="estimate")
    if table.empty:
        return None
    names = table["variable"].map(label) + ", " + table["comparison"].map(lambda t: label(t, 40))
    lines = table.groupby(["variable", "comparison"], sort=False).ngroup()
    rows = table.assign(name=names, line=lines, series=table["analysis"].str.capitalize())
    colours = dict(zip(rows["series"].unique(), (GREY, BLUE), strict=False))
    title, ratios = remark.effect.capitalize(), remark.effect.endswith("ratio")
    chart = forest(rows.sort_values("line", kind="stable"), title, colours, float(ratios))
    caption = "Each variable alone, and with the others. Lines are 95% intervals."
    return Figure("regression", f"{title}s", caption, table, chart)


def _calibration(remark: Remark) -> Figure | None:
    if (risk := remark.absolute_risk) is None:
        return None
    table = as_frame(risk.calibration, CalibrationGroup).dropna()
    if table.empty:
        return None
    what = f"risk of {remark.labels.event}" + ("" if risk.time is None else f" by {risk.time:g}")
    top = min(1.0, 1.05 * max(table["upper"].max(), table["predicted"].max(), 0.01))
    x, y = (
        number("predicted", f"Predicted {what}", (0, top)),
        number("lower", f"Observed {what}", (0, top)),
    )
    chart = panel(
        layer(table, {"type": "rule", "color": BLUE}, x=x, y=y, y2={"field": "upper"}),
        rule(GREY, x=0, y=0, x2=top, y2=top),
        layer(table, {"type": "point", "color": BLUE}, x=number("predicted"), y=number("observed")),
        width=280,
        height=280,
    )
    caption = (
        "Held-out patients in groups of like risk, with 95% intervals. On the diagonal, the risks "
        "are right."
    )
    return Figure("calibration", "Calibration", caption, table, chart)


def _auc_over_time(remark: Remark) -> Figure | None:
    if not (remark.absolute_risk and remark.absolute_risk.auc):
        return None
    table = as_frame(remark.absolute_risk.auc, TimedAuc)
    drawn = table.assign(series=table["model"].map(_MODELS))
    names = [name for name in _MODELS.values() if name in set(drawn["series"])]
    colour = charts.series(dict(zip(names, (BLUE, INK, VERMILION), strict=False)))
    dashes = charts.dashes(dict(zip(names, (SOLID, DASHED, [2, 2]), strict=False)))
    x = number("time", remark.labels.time, (0, table["time"].max()))
    y = number("lower", f"AUC for {remark.labels.event}", (min(0.4, table["lower"].min()), 1))
    band, along = {"type": "area", "opacity": 0.14, "color": BLUE}, {"x": x, "y": number("auc")}
    chart = panel(
        layer(drawn[drawn["series"] == names[0]], band, x=x, y=y, y2={"field": "upper"}),
        rule(GREY, y=0.5),
        layer(drawn, {"type": "line", "point": True}, **along, color=colour, strokeDash=dashes),
        width=340,
        height=250,
    )
    caption = (
        "How often a patient with the event by each time has a higher risk than one without. The "
        "band is the first model's 95% interval; 0.5 is chance."
    )
    return Figure("auc_over_time", "Time-dependent AUC", caption, table, chart)


def remark_figures(appraisal: Appraisal) -> Figures:
    if (remark := appraisal.remark) is None:
        return {}
    drawn = _regression(remark), _calibration(remark), _auc_over_time(remark)
    return by_name(_added_value(appraisal.added_value), *drawn)
