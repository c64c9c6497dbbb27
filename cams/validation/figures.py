"""The figures of a subtype's test in new patients."""

import numpy as np

from cams.model.figures import accuracies, kaplan_meier, roc
from cams.report import charts
from cams.report.charts import number, panel, rule
from cams.report.figure import Figure, Figures, by_name
from cams.search.documents import COHORT
from cams.validation.documents import ValidationSummary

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


def figures(result: ValidationSummary) -> Figures:
    whole = result.subtype_id == COHORT
    placement = None if whole else _placement(result)
    if (prognosis := result.prognosis) is None:
        return by_name(placement)
    time = result.outcome.time if result.outcome else None
    rows = {"All patients" if whole else "Members": prognosis.inside}
    caption = "A subtype's own prognosis works among its members, and less well outside."
    return by_name(
        placement,
        accuracies(
            "Accuracy in the new patients",
            "The model was not refitted." if whole else caption,
            rows | {"Other patients": prognosis.outside},
        ),
        kaplan_meier(prognosis.survival, time or "follow-up", _SOURCE),
        roc(prognosis.roc, prognosis.inside, _SOURCE),
    )
