"""A finding's forest plot by study."""

from collections.abc import Sequence

import pandas as pd

from cams.report.figure import Figure
from cams.report.forest import INSIDE_OUTSIDE, forest
from cams.report.text import label
from cams.search.studies.documents import AcrossStudies
from cams_core.outcome_families import OutcomeFamily


def study_forests(
    findings: Sequence[AcrossStudies], family: OutcomeFamily, subtype_id: str | None = None
) -> list[Figure | None]:
    """`studies_1` and so on, numbered as in `findings`; all, or those of one subtype."""
    return [
        _forest(f"studies_{number}", finding, family)
        for number, finding in enumerate(findings, 1)
        if subtype_id in (None, finding.subtype_id)
    ]


def _forest(name: str, finding: AcrossStudies, family: OutcomeFamily) -> Figure | None:
    lines = [(own.study, own.inside, own.outside) for own in finding.studies]
    rows = [
        (line, study, side, effect.value, effect.lower, effect.upper)
        for line, (study, *pair) in enumerate([*lines, ("Pooled", finding.inside, finding.outside)])
        for side, effect in zip(INSIDE_OUTSIDE, pair, strict=True)
        if effect
    ]
    if not rows:
        return None
    table = pd.DataFrame(rows, columns=["line", "study", "series", "estimate", "lower", "upper"])
    title = f"{family.effect_name.capitalize()} per standard deviation"
    drawn = table.assign(name=table["study"].map(label))
    return Figure(
        name,
        f"{label(finding.program, 30)} in {label(finding.group or finding.subtype_id)}, by study",
        "Lines are 95% intervals, and studies are pooled by inverse variance. A side with too few "
        "events is not shown.",
        table.drop(columns="line").rename(columns={"series": "patients"}),
        forest(drawn, title, INSIDE_OUTSIDE, family.effect(0.0)),
    )
