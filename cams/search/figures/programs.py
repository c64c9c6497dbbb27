"""Figures of where programs predict the outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cams.model.figures import kaplan_meier
from cams.model.measures import survival_comparison
from cams.report import charts
from cams.report.charts import layer, number, panel
from cams.report.figure import Figure
from cams.report.forest import INSIDE_OUTSIDE, forest
from cams.report.palette import DIVERGING, INK, PALE, shades
from cams.report.raster import board, picture, ramp_key
from cams.report.text import label
from cams.search.programs.documents import Interaction
from cams.search.programs.sentences import event_name
from cams.search.tables import SearchTables
from cams_core.arrays import Bools, Floats
from cams_core.prognosis.accuracy import Z_95

MOST_ROWS, MOST_SPLITS, MOST_PROGRAMS = 12, 45, 45
_FARTHEST_Z, _CELL = 5, 14
_CHOSEN = "The search chose these on the same data, which overstates a gap."


def effects_forest(result: SearchTables, rows: Sequence[Interaction]) -> Figure | None:
    if not rows:
        return None
    cut = f"The first {MOST_ROWS} of {len(rows)}. " * (len(rows) > MOST_ROWS)
    family, rows = result.cohort.outcome.family, rows[:MOST_ROWS]
    table = pd.DataFrame(
        {
            "subtype_id": row.subtype_id,
            "program": row.program,
            "name": f"{label(row.program, 30)} in {label(row.group or row.subtype_id, 24)}",
            "series": side.capitalize(),
            "estimate": getattr(row, f"effect_{side}"),
            "lower": getattr(row, f"effect_{side}_lower"),
            "upper": getattr(row, f"effect_{side}_upper"),
            "line": line,
        }
        for line, row in enumerate(rows)
        for side in ("inside", "outside")
    )
    title = f"{family.effect_name.capitalize()} per standard deviation"
    return Figure(
        "interactions",
        "Each program's effect, inside and outside",
        f"{cut}Lines are 95% intervals."
        + ("" if all(row.prior for row in rows) else f" {_CHOSEN}"),
        table.drop(columns=["name", "line"]).rename(columns={"series": "patients"}),
        forest(table, title, INSIDE_OUTSIDE, family.effect(0.0)),
    )


def _sides_and_score(result: SearchTables, row: int) -> tuple[dict[str, Bools], Floats]:
    found = result.findings.programs
    assert found is not None
    rows, tested = found.interactions, result.cohort.outcome.tested
    outside, inside = found.splits.members[rows.split[row]][:: 1 if rows.side[row] else -1] & tested
    return {"inside": inside, "outside": outside}, found.programs.scores[rows.program[row]]


def by_level(result: SearchTables, row: int) -> list[Figure | None]:
    """The outcome by the level of the program of one row of `interactions`, on each side."""
    sides, score = _sides_and_score(result, row)
    outcome, program = result.cohort.outcome, label(result.interactions["program"][row], 40)
    if outcome.time is None:
        return [_by_thirds(result, sides, score, program)]
    figures = []
    for side, patients in sides.items():
        high = score[patients] > np.median(score[patients])
        drawn = kaplan_meier(
            survival_comparison(high, outcome.take(patients)),
            result.summary.outcome.time or "follow-up",
            f"{side.capitalize()} the subtype: {program}",
            ("Low program", "High program"),
        )
        caption = (
            f"The patients {side} the subtype, divided at their median of the program, with 95% "
            "bands. The hazard ratio is for high against low, and its p-value allows for no search."
        )
        title = f"Survival by program level, {side}"
        figures.append(
            drawn and replace(drawn, name=f"program_{side}", title=title, caption=caption)
        )
    return figures


def _by_thirds(
    result: SearchTables, sides: dict[str, Bools], score: Floats, program: str
) -> Figure:
    outcome, rows = result.cohort.outcome, []
    for side, patients in sides.items():
        ordered = outcome.values[patients][np.argsort(score[patients], kind="stable")]
        for third, values in enumerate(np.array_split(ordered, 3)):
            margin = Z_95 * values.std(ddof=1) / np.sqrt(len(values))
            ends = np.clip(values.mean() + margin * np.array([-1, 1]), values.min(), values.max())
            rows.append((side.capitalize(), third, len(values), values.mean(), *ends))
    table = pd.DataFrame(rows, columns=["series", "third", "n", "estimate", "lower", "upper"])
    drawn = table.assign(place=table["third"] + np.where(table["series"] == "Inside", -0.05, 0.05))
    x = number("place", domain=(-0.5, 2.5)) | {"axis": None}
    name = label(event_name(result.summary.outcome), 36)
    title = f"Share with {name}" if outcome.family.has_events else f"Mean of {name}"
    y = number("lower", title, charts.padded(table["lower"], table["upper"]))
    colour = charts.series(INSIDE_OUTSIDE)
    point = {"x": number("place"), "y": number("estimate"), "color": colour}
    chart = panel(
        layer(drawn, "rule", x=x, y=y, y2={"field": "upper"}, color=colour),
        layer(drawn, {"type": "line", "point": True}, **point),
        charts.column_labels(["Low", "Middle", "High"], charts.row_centres(3, 120), 206),
        width=360,
    )
    return Figure(
        "program_levels",
        "Outcome by program level",
        f"The patients on each side, in thirds of {program}, with 95% intervals.",
        table.assign(third=table["third"] + 1).rename(columns={"series": "patients"}),
        chart,
    )


def against_the_rest(result: SearchTables, subtype_id: str) -> Figure | None:
    tested = result.cohort.tested
    drawn = kaplan_meier(
        survival_comparison(result.mask(subtype_id)[tested], result.cohort.outcome.take(tested)),
        result.summary.outcome.time or "follow-up",
        f"Subtype {subtype_id} against the rest",
        ("Other patients", "Subtype"),
    )
    caption = (
        "With 95% bands. The hazard ratio is for the subtype against the rest, and its p-value "
        "allows for no search."
    )
    return drawn and replace(drawn, name="survival", title="Its survival", caption=caption)


def interaction_map(result: SearchTables) -> Figure | None:
    """Splits by programs, the best-ranked of each first."""
    found = result.findings.programs
    if found is None or not len(found.interactions):
        return None
    rows, every = found.interactions, result.interactions
    lead = pd.Series(rows.split).drop_duplicates().index[:MOST_SPLITS]
    programs = pd.unique(rows.program)[:MOST_PROGRAMS]
    split_at, program_at = pd.Index(rows.split[lead]), pd.Index(programs)
    down, across = (
        split_at.get_indexer(pd.Index(rows.split)),
        program_at.get_indexer(pd.Index(rows.program)),
    )
    shown = (down >= 0) & (across >= 0) & (rows.side == rows.side[lead][down])
    z = np.full((len(lead), len(programs)), np.nan)
    z[down[shown], across[shown]] = rows.z[shown]
    claimed = (down >= 0) & (across >= 0) & rows.differs
    marks = pd.DataFrame({"x": across[claimed] + 0.5, "y": down[claimed] + 0.5}) * _CELL

    width, height = _CELL * np.array(z.shape[::-1], float)
    sizes = found.splits.members[rows.split[lead], rows.side[lead]].sum(axis=1)
    names = every["group"].fillna(every["subtype_id"])[lead]
    titles = [label(result.summary.programs[program].program, 28) for program in programs]
    dots = {"type": "point", "color": INK, "size": 22}
    chart = board(
        picture(shades(z, DIVERGING, -_FARTHEST_Z, _FARTHEST_Z, PALE), 0, 0, width, height),
        layer(marks, dots, x=charts.placed("x"), y=charts.placed("y")),
        charts.row_labels(
            [f"{label(name)} (n = {size:,})" for name, size in zip(names, sizes, strict=True)],
            charts.row_centres(len(lead), _CELL),
        ),
        charts.column_labels(titles, charts.row_centres(len(titles), _CELL), height + 4),
        ramp_key("z, inside less outside", DIVERGING, -_FARTHEST_Z, _FARTHEST_Z),
        width=width,
        height=max(height, 4 * _CELL),
    )
    return Figure(
        "interaction_map",
        "Splits by programs",
        f"{len(lead)} of {len(np.unique(rows.split))} splits and {len(programs)} of "
        f"{len(found.programs)} programs, the best-ranked first. Red is a higher effect inside the "
        "named side than outside it, and grey was not tested. Only a dot marks a claim: colours "
        "like these arise by chance too.",
        every.loc[shown, ["subtype_id", "program", "z", "p_differs", "verdict"]],
        chart,
    )
