"""The figures of a subtype's test in new patients."""

import numpy as np
import pandas as pd

from cams.model.figures import accuracies, kaplan_meier, roc
from cams.report import charts
from cams.report.charts import number, panel, rule
from cams.report.figure import Figure, Figures, by_name
from cams.report.forest import INSIDE_OUTSIDE, forest
from cams.report.text import label
from cams.search.documents import COHORT
from cams.validation.documents import ValidationSummary
from cams.validation.treatment.figures import treatment_forest
from cams_core.outcome_families import OUTCOME_FAMILIES

_SOURCE = "New patients, with the model fixed beforehand"


def _placement(result: ValidationSummary) -> Figure:
    shares = np.array([patient.p_member for patient in result.patients if patient.confidence])
    table = charts.histogram(shares, np.linspace(0, 1, 21), "patients")
    x = number("from", "Probability of being a member", (0, 1))
    y = number("patients", "New patients", tickMinStep=1)
    return Figure(
        "placement",
        "How clearly patients are placed",
        "Patients right of the line are members. Those near it could belong to either side.",
        table,
        panel(charts.bars(table, x, y), rule(x=0.5), width=440),
    )


def _interaction(result: ValidationSummary) -> Figure | None:
    found, searched = result.interaction, result.model and result.model.searched
    if not (found and found.verdict and result.outcome and searched):
        return None
    family = OUTCOME_FAMILIES[result.outcome.kind]
    cohorts = {
        "Discovery": (found.discovery_inside, found.discovery_outside),
        "Validation": (found.inside, found.outside),
    }
    if searched.kind != family.name:  # Its effects are in another unit.
        del cohorts["Discovery"]
    rows = [
        (name, side, effect.value, effect.lower, effect.upper)
        for name, pair in cohorts.items()
        for side, effect in zip(INSIDE_OUTSIDE, pair, strict=True)
        if effect
    ]
    if not rows:
        return None
    table = pd.DataFrame(rows, columns=["name", "series", "estimate", "lower", "upper"])
    title = f"{family.effect_name.capitalize()} per standard deviation"
    return Figure(
        "interaction",
        f"The effect of {label(found.program, 40)}, inside and outside",
        "Lines are 95% intervals. A search overstates the gap that it chose.",
        table.rename(columns={"name": "cohort", "series": "patients"}),
        forest(table.assign(line=table["name"]), title, INSIDE_OUTSIDE, family.effect(0.0)),
    )


def figures(result: ValidationSummary) -> Figures:
    whole = result.subtype_id == COHORT
    by_column = any(t and t.placed_by == "column" for t in (result.interaction, result.treatment))
    placement = None if whole or by_column else _placement(result)
    first = treatment_forest(result), _interaction(result), placement
    if (prognosis := result.prognosis) is None:
        return by_name(*first)
    time = result.outcome.time if result.outcome else None
    labels = result.remark.labels if result.remark else None
    adjusted = bool(result.outcome and result.outcome.covariates)
    leftover = " Only the part of the risk that the covariates do not explain counts here."
    rows = {"All patients" if whole else "Members": prognosis.inside}
    caption = "How well the subtype's model ranks its new members, and the other patients."
    return by_name(
        *first,
        accuracies(
            "Accuracy beyond the covariates" if adjusted else "Accuracy in the new patients",
            ("The model was not refitted." if whole else caption) + leftover * adjusted,
            rows | {"Other patients": prognosis.outside},
        ),
        kaplan_meier(prognosis.survival, time or "follow-up", _SOURCE, labels=labels),
        roc(prognosis.roc, prognosis.inside, _SOURCE),
    )
