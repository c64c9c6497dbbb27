"""The interaction that a subtype's model carries to a new cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cams.model.portable import ClinicalGroup, Coefficient, ModelInteraction, ScoredGene, short
from cams.reading.columns import column_categories, column_name
from cams.reading.dataset import Dataset
from cams.wording import unknown
from cams_core.arrays import Ints
from cams_core.errors import InputError
from cams_core.programs.claims import ProgramFindings


def chosen_row(
    interactions: pd.DataFrame, subtype_id: str, program: str | None, *, priors: bool
) -> int | None:
    """The row of this program, or else the subtype's first claim, or with `priors` hypothesis."""
    own = interactions[interactions["subtype_id"] == subtype_id]
    if program is None:
        rows = [*own.index[own["verdict"] != "none"], *own.index[own["prior"] & priors]]
        return int(rows[0]) if rows else None
    if own.empty:
        raise InputError(
            f"No program was tested in {subtype_id}, so none can be chosen. The table of "
            "interactions lists the subtypes that have programs."
        )
    for same in (own["program"] == program, own["program"].str.casefold() == program.casefold()):
        if same.any():
            return int(own.index[same][0])
    raise unknown("program", program, f"the subtype {subtype_id}", own["program"])


def portable_interaction(
    found: ProgramFindings,
    row: int,
    cells: pd.Series,
    names: tuple[np.ndarray, np.ndarray],
    group: ClinicalGroup | None,
) -> ModelInteraction:
    """`cells` is that row of the table, and `names` the prepared genes' ids and symbols."""
    rows, programs = found.interactions, found.programs
    span = programs.span(rows.program[row])

    def coefficient(estimate: float, error: float) -> Coefficient | None:
        known = np.isfinite(estimate + error)
        return Coefficient(estimate=short(estimate), error=short(error)) if known else None

    return ModelInteraction(
        program=cells["program"],
        genes=[
            ScoredGene(gene=names[0][gene], symbol=names[1][gene], weight=short(weight))
            for gene, weight in zip(programs.genes[span], programs.weights[span], strict=True)
        ],
        inside=coefficient(rows.effect_inside[row], rows.error_inside[row]),
        outside=coefficient(rows.effect_outside[row], rows.error_outside[row]),
        direction=1 if rows.z[row] > 0 else -1,
        verdict=cells["verdict"],
        group=group,
    )


def clinical_group(
    dataset: Dataset, columns: Sequence[str], name: str, sides: Ints, side: int
) -> ClinicalGroup | None:
    """The column and values behind the supplied group `name`, which is this `side` of a split."""
    for column in columns:
        if name.startswith((f"{column}=", f"{column}!=")):
            categories = column_categories(dataset, column)
            inside, outside = (set(categories.codes[sides == one]) for one in (side, 1 - side))
            if not inside & outside and -1 not in inside | outside:
                return ClinicalGroup(
                    name=name,
                    column=column_name(dataset, column),
                    inside=[categories.levels[code] for code in sorted(inside)],
                    outside=[categories.levels[code] for code in sorted(outside)],
                )
    return None
