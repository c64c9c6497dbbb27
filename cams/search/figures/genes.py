"""Figures of the genes' tests within a subtype or the whole cohort (Lee et al., Figure 5)."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from cams.report import charts
from cams.report.charts import DASHED, SOLID, Chart, layer, number, panel, rule
from cams.report.figure import Figure
from cams.report.palette import BLUE, GREY, INK, VERMILION
from cams.report.text import gene_names, label
from cams.search.genes import STRONGEST
from cams.search.programs.sentences import event_name
from cams.search.tables import SearchTables
from cams_core.arrays import Floats
from cams_core.fdr.bins import CENTRES, EDGES, LEVEL, Curves
from cams_core.fdr.n01 import can_count
from cams_core.genes import gene_tests


def p_histogram(p: Floats, title: str, counted: str) -> tuple[pd.DataFrame, Chart]:
    """Twenty bins, with the height that uniform p-values would have."""
    table = charts.histogram(p, np.linspace(0, 1, 21), counted)
    table["expected"] = table[counted].sum() / 20
    x, y = number("from", title, (0, 1)), number(counted, counted.capitalize(), tickMinStep=1)
    return table, panel(charts.bars(table, x, y), rule(y=table["expected"][0]), height=222)


def p_values(genes: pd.DataFrame) -> Figure:
    return Figure(
        "p_values",
        "P-values of the genes",
        "Unrelated genes would follow the dashed line. A peak at the left suggests signal; a dip "
        "there suggests hidden groups among the patients.",
        *p_histogram(genes["p"].to_numpy(), "p-value", "genes"),
    )


def z_scores(curve: Curves) -> Figure:
    table = pd.DataFrame(
        {
            "from": EDGES[:-1].round(1),
            "to": EDGES[1:].round(1),
            "genes": curve.counts,
            "fitted_null": curve.null_counts(),
            "standard_normal": np.diff(ndtr(EDGES)) * curve.counts.sum(),
        }
    )
    reach = max(4.0, np.ceil(np.abs(CENTRES[curve.counts > 0]).max(initial=0)))
    within = np.abs(CENTRES) < reach
    names = {"fitted_null": "Fitted null", "standard_normal": "Standard normal"}
    lines = table[list(names)].assign(z=CENTRES)[within].rename(columns=names)
    chart = panel(
        charts.bars(table[within], number("from", "z", (-reach, reach)), number("genes", "Genes")),
        _two_lines(lines.melt("z", var_name="series"), number("z"), number("value")),
    )
    return Figure(
        "z_scores",
        "Z-scores and their null",
        "The fitted null is what unrelated genes look like among these patients. Hidden groups "
        "make it narrower or wider than the standard normal.",
        table,
        chart,
    )


def _two_lines(lines: pd.DataFrame, x: Chart, y: Chart) -> Chart:
    ours, standard = lines["series"].unique()
    return layer(
        lines,
        "line",
        x=x,
        y=y,
        color=charts.series({ours: BLUE, standard: INK}, symbolType="stroke", symbolSize=260),
        strokeDash=charts.dashes({ours: SOLID, standard: DASHED}),
    )


def fdr(genes: pd.DataFrame) -> Figure:
    n01, standard = ((genes[column] < LEVEL).sum() for column in ("fdr", "fdr_standard"))
    table = genes[["gene", "fdr", "fdr_standard"]].head(max(200, 2 * max(n01, standard)))
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    table = charts.thinned(table, 2000)
    names = {"fdr": "Corrected", "fdr_standard": "Standard"}
    lines = charts.thinned(table).rename(columns=names).melt("rank", [*names.values()], "series")
    x, y = (
        number("rank", "Genes, by rank", (0, table["rank"].max())),
        number("value", "FDR", (0, 1)),
    )
    return Figure(
        "fdr",
        "False discovery rate",
        f"Genes below 0.1: {n01:,} by the corrected estimate (N01), {standard:,} by the standard "
        "one. Neither allows for a search among subtypes.",
        table,
        panel(_two_lines(lines, x, y), rule(GREY, [1, 2], y=LEVEL)),
    )


def outcome_genes(result: SearchTables, subtype_id: str, genes: pd.DataFrame) -> Figure:
    """The strongest of `genes` inside and outside a subtype, or in the whole cohort."""
    table = genes[["gene", "symbol"]].head(STRONGEST)
    rows = pd.Index(result.gene_ids).get_indexer(pd.Index(table["gene"]))
    members, whole = result.mask(subtype_id), result.index(subtype_id) is None
    sides = {"All patients": members} if whole else {"Inside": members, "Outside": ~members}
    step = 17
    centres = charts.row_centres(len(table), step)
    parts = []
    for side, patients in sides.items():
        group = result.cohort.group(patients)
        if not can_count(result.cohort, group):
            continue
        tests = gene_tests(result.cohort, group, rows)
        error = np.divide(tests.effect, tests.t, out=np.zeros(len(rows)), where=tests.t != 0)
        margin = error * stdtrit(tests.degrees_of_freedom, 0.975)
        ends = {"lower": tests.effect - margin, "upper": tests.effect + margin}
        offset = {"Inside": -3, "Outside": 3}.get(side, 0)
        parts.append(table.assign(series=side, estimate=tests.effect, **ends, row=centres + offset))
    drawn = pd.concat(parts, ignore_index=True)

    colours = dict(zip(sides, (BLUE, VERMILION), strict=False))
    colour = charts.series(colours) | ({"legend": None} if whole else {})
    shape = colour | {"scale": {"domain": list(sides), "range": ["circle", "diamond"]}}
    names = [*map(label, gene_names(table["gene"], table["symbol"]))]
    chart = panel(
        *charts.intervals(drawn, _effect_title(result), colour, shape=shape),
        charts.row_labels(names, centres),
        width=380,
        height=step * len(table) + 4,
    )
    caution = (
        "They were picked for their large effects, which are therefore overstated."
        if whole
        else "They were picked for their large effects inside, so some gap to the patients outside "
        "arises by chance; only the specificity test allows for that."
    )
    rising = result.cohort.outcome.family.directions[1].format(
        event=event_name(result.summary.outcome)
    )
    return Figure(
        "outcome_genes",
        "Strongest genes" if whole else "Strongest genes, inside and outside",
        f"The {len(table)} genes most related to the outcome{' inside' * (not whole)}, by their "
        f"t-tests, with 95% intervals. Right of the line, higher expression goes with {rising}. "
        f"{caution}",
        drawn.drop(columns="row").rename(columns={"series": "patients"}),
        chart,
    )


def _effect_title(result: SearchTables) -> str:
    outcome = result.summary.outcome
    if slope := result.cohort.outcome.family.slope_name:
        return f"Slope of expression on {slope.format(column=label(outcome.column))}"
    if outcome.horizon or outcome.reference is None:
        return "Difference in expression, with the event less without"
    return (
        f"Difference in expression, {label(outcome.event, 16)} less {label(outcome.reference, 16)}"
    )
