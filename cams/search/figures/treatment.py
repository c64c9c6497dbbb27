"""Figures of a treatment's effect: a forest plot, and the outcome by arm."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from cams.model.figures import kaplan_meier
from cams.model.measures import survival_comparison
from cams.report.figure import Figure, Figures, by_name
from cams.report.forest import INSIDE_OUTSIDE, forest
from cams.report.palette import BLUE, INK, VERMILION
from cams.report.text import label
from cams.search.programs.documents import EffectInterval
from cams.search.programs.sentences import event_name
from cams.search.tables import SearchTables
from cams.search.treatment.documents import ArmsReading, TreatmentLead
from cams.search.treatment.sentences import effect_name
from cams.search.treatment.tables import row_effects, split_and_side
from cams.tables import records
from cams_core.arrays import Bools, Ints
from cams_core.outcome import Outcome
from cams_core.outcome_families import OutcomeFamily

MOST_SPLITS, MOST_PROGRAMS = 6, 3
ALL = "All patients"
_SERIES = INSIDE_OUTSIDE | {ALL: INK}

Line = tuple[str, Mapping[str, EffectInterval | None]]
"""A name in a forest plot, and its estimates by series."""


def treatment_figures(result: SearchTables) -> Figures:
    """The forest plot, and the arms in all patients and on the two sides of a claim."""
    summary, found = result.summary.treatment, result.findings.treatment
    if summary is None or found is None:
        return {}
    groups = {ALL: found.arms >= 0}
    if claim := summary.claim:
        groups |= _claimed_sides(result, claim)
    lines = [(ALL, {ALL: summary.effect}), *_lines(result)]
    caption = (
        "Lines are 95% intervals, for the best-ranked splits and programs. For a program, inside "
        "is one standard deviation above its mean and outside one below. Only the corrected "
        "figures allow for the choice of the best."
    )
    family = result.cohort.outcome.family
    return by_name(effects_forest(lines, summary, family, caption), *_arms(result, groups))


def subtype_figures(result: SearchTables, subtype_id: str) -> Figures:
    if subtype_id not in set(result.treatment_effects["subtype_id"]):
        return {}
    return by_name(*_arms(result, _sides(result, subtype_id)))


def _sides(result: SearchTables, subtype_id: str) -> dict[str, Bools]:
    assert result.findings.programs is not None
    split, side = split_and_side(result.findings, result.row(subtype_id))
    members = result.findings.programs.splits.members[split]
    return {f"Inside {subtype_id}": members[side], f"Outside {subtype_id}": members[1 - side]}


def _claimed_sides(result: SearchTables, claim: TreatmentLead) -> dict[str, Bools]:
    if claim.subtype:
        return _sides(result, claim.subtype.subtype_id)
    score = result.program_scores()[claim.program].to_numpy()
    middle, name = np.median(score), label(claim.program)
    return {f"{name} above its median": score > middle, f"{name} below": score <= middle}


def _marked(result: SearchTables, subtype_id: str) -> str:
    """Its id with its clearest identifier gene, since the id alone tells a reader nothing."""
    for gene in records(result.identifier_table(subtype_id)[:1]):
        level = "high" if gene["standardised"] > 0 else "low"
        return f"{subtype_id} ({label(gene['symbol'] or gene['gene'], 14)} {level})"
    return subtype_id


def _lines(result: SearchTables) -> Iterator[Line]:
    def pair(row: dict[str, Any], *sides: str) -> dict[str, EffectInterval | None]:
        return dict(zip(INSIDE_OUTSIDE, row_effects(row, *sides), strict=True))

    assert result.summary.treatment is not None
    for lead in result.summary.treatment.leads:
        if lead.corrected_inside != lead.naive_inside:
            name = lead.group or (lead.subtype.subtype_id if lead.subtype else lead.program)
            both = {"Inside": lead.corrected_inside, "Outside": lead.corrected_outside}
            yield f"{label(name)}, corrected", both
    for row in records(result.treatment_effects[::2][:MOST_SPLITS]):
        name = label(row["group"]) if row["group"] else _marked(result, row["subtype_id"])
        yield name, pair(row, "inside", "outside")
    for row in records(result.treatment_programs[:MOST_PROGRAMS]):
        yield label(row["program"]), pair(row, "high", "low")


def effects_forest(
    lines: list[Line], arms: ArmsReading, family: OutcomeFamily, caption: str
) -> Figure | None:
    table = pd.DataFrame(
        {"name": name, "series": series, "estimate": one.value, "line": line}
        | one.model_dump(exclude={"value"})
        for line, (name, effects) in enumerate(lines)
        for series, one in effects.items()
        if one
    )
    if table.empty:
        return None
    title = (
        f"{effect_name(family).capitalize()}, {label(arms.treated)} against {label(arms.control)}"
    )
    return Figure(
        "treatment",
        "The treatment's effect",
        caption,
        table.drop(columns="line").rename(columns={"series": "patients"}),
        forest(table, title, _SERIES, family.effect(0.0)),
    )


def _arms(result: SearchTables, groups: Mapping[str, Bools]) -> list[Figure | None]:
    summary, found, outcome = result.summary, result.findings.treatment, result.cohort.outcome
    assert summary.treatment is not None
    assert found is not None
    names = arm_names(summary.treatment)
    if outcome.time is None:
        return [_means(outcome, found.arms, groups, names, event_name(summary.outcome))]
    stems = ["treatment_arms"] * (ALL in groups) + ["treatment_inside", "treatment_outside"]
    time = summary.outcome.time or "follow-up"
    return [
        _curves(outcome, np.where(patients, found.arms, -1), stem, group, names, time)
        for stem, (group, patients) in zip(stems, groups.items(), strict=False)
    ]


def arm_names(arms: ArmsReading) -> tuple[str, str]:
    return f"Control ({label(arms.control)})", f"Treated ({label(arms.treated)})"


def _curves(
    outcome: Outcome, arms: Ints, stem: str, group: str, names: tuple[str, str], time: str
) -> Figure | None:
    # The arm is among the covariates, so the curves' own ratio is within strata alone.
    own = replace(outcome.take(arms >= 0), covariates=None)
    drawn = kaplan_meier(survival_comparison(arms[arms >= 0] == 1, own), time, group, names)
    caption = (
        "With 95% bands. The hazard ratio is for the treated against the controls. It is not "
        "adjusted for covariates, and its p-value allows for no search."
    )
    return drawn and replace(drawn, name=stem, title=f"Survival by arm: {group}", caption=caption)


def _means(
    outcome: Outcome, arms: Ints, groups: Mapping[str, Bools], names: tuple[str, str], event: str
) -> Figure:
    rows, has_events = [], outcome.family.has_events
    for line, (group, patients) in enumerate(groups.items()):
        for arm, name in enumerate(names):
            if len(values := outcome.values[patients & (arms == arm)]) > 1:
                test = (
                    scipy.stats.binomtest(int(values.sum()), len(values)).proportion_ci
                    if has_events
                    else scipy.stats.ttest_1samp(values, 0).confidence_interval
                )
                rows.append((group, name, len(values), values.mean(), *test(), line))
    table = pd.DataFrame(
        rows, columns=["name", "series", "n", "estimate", "lower", "upper", "line"]
    )
    title = f"{'Share with' if has_events else 'Mean of'} {label(event, 36)}"
    return Figure(
        "treatment_arms",
        "Outcome by arm",
        "With 95% intervals, adjusted for nothing.",
        table.drop(columns="line").rename(columns={"name": "patients", "series": "arm"}),
        forest(table, title, dict(zip(names, (BLUE, VERMILION), strict=True)), 0),
    )
