"""What a subtype's model carries of the treatment, to a new cohort."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cams.model.portable import Dependence, ModelEffect, ScoredGene, short
from cams.reading.dataset import Dataset
from cams.search.programs.exporting import clinical_group
from cams.search.treatment.documents import TreatmentLead, TreatmentSummary
from cams.search.treatment.tables import row_effects, split_and_side
from cams.tables import records
from cams_core.findings import Findings


def on_subtype(
    summary: TreatmentSummary,
    own: pd.DataFrame,
    findings: Findings,
    subtype: int,
    dataset: Dataset,
    columns: Sequence[str],
) -> Dependence | None:
    """`own` is the subtype's rows of the treatment's table, and `columns` the user's groups."""
    if own.empty or findings.programs is None:
        return None
    row, (split, side) = records(own)[0], split_and_side(findings, subtype)
    sides = findings.programs.splits.sides[split]
    group = row["group"] and clinical_group(dataset, columns, row["group"], sides, side)
    leads = [
        one for one in summary.leads if one.subtype and one.subtype.subtype_id == row["subtype_id"]
    ]
    return Dependence(**_figures(row, leads, "inside", "outside"), group=group)


def on_program(
    summary: TreatmentSummary, along: pd.DataFrame, programs: pd.DataFrame
) -> Dependence | None:
    """The best program that is claimed or, failing that, that the user named."""
    rows = [*records(along[along["verdict"] == "differs"]), *records(along[along["prior"]])]
    if not rows:
        return None
    name = rows[0]["program"]
    genes = [
        ScoredGene(gene=one["gene"], symbol=one["symbol"], weight=short(one["weight"]))
        for one in records(programs[programs["program"] == name])
    ]
    leads = [one for one in summary.leads if one.program == name]
    return Dependence(**_figures(rows[0], leads, "high", "low"), program=name, genes=genes)


def _figures(row: dict[str, Any], leads: list[TreatmentLead], *sides: str) -> dict[str, Any]:
    pair = row_effects(row, *sides)
    if leads:
        pair = [leads[0].corrected_inside, leads[0].corrected_outside]
    inside, outside = (one and ModelEffect(**dict(one)) for one in pair)
    return {
        "inside": inside,
        "outside": outside,
        "corrected": bool(leads),
        "direction": 1 if row["z"] > 0 else -1,
        "verdict": row["verdict"],
    }
