"""Who is in a user's group, such as er=Positive, by the new cohort's own clinical column."""

from typing import Literal

import numpy as np
import scipy

from cams.model.calibration import ModelValues
from cams.model.portable import ClinicalGroup, ModelInteraction, ModelTreatment, SubtypeModel
from cams.reading.cells import level_key, number
from cams.reading.columns import column_categories
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.validation.outcome import find_column
from cams.validation.prediction import Placement
from cams.wording import counted, listing, quoted
from cams_core.arrays import Ints
from cams_core.errors import InputError

PlaceBy = Literal["auto", "column", "genes"]
_CLEAR = 0.01
"""The p-value at which the genes confirm or refute a column's coding."""


def column_sides(group: ClinicalGroup, dataset: Dataset) -> Ints | None:
    """Shape (samples,): 1 inside, 0 outside and -1 for other values. None unless both occur."""
    if (column := find_column(dataset, group.column)) is None:
        return None
    categories = column_categories(dataset, column)
    side = dict.fromkeys(map(level_key, group.outside), 0)
    side |= dict.fromkeys(map(level_key, group.inside), 1)
    sides = np.array([*(side.get(level_key(v), -1) for v in categories.levels), -1])
    return sides[categories.codes] if {0, 1} <= set(sides) else None


def supplied_group(
    interaction: ModelInteraction | None, treatment: ModelTreatment | None
) -> ClinicalGroup | None:
    """The user's group that a model with these is of, if it is of one."""
    carried = (interaction, treatment and treatment.dependence)
    return next((one.group for one in carried if one and one.group), None)


def lacks_column(group: ClinicalGroup) -> str:
    return (
        f"The new cohort has no column {quoted(group.column)} with both {listing(group.inside)} "
        f"and {listing(group.outside)}"
    )


class ColumnPlacement(Placement):
    """Patients whose `sides` are known. Their risks still come from the genes."""

    def __init__(
        self, model: SubtypeModel, dataset: Dataset, sides: Ints, by_genes: Placement | None
    ) -> None:
        self.model, self.dataset, self.placed = model, dataset, sides >= 0
        self.seen = by_genes.seen if by_genes else ModelValues(model, dataset)
        self.p_member = np.where(self.placed, sides, np.nan)
        self.scores = np.where(self.placed, by_genes.scores if by_genes else np.nan, np.nan)

    def _unplaced(self) -> list[str]:
        left = int((~self.placed).sum())
        return [f"No answer for {counted(left, 'patient')} with another value, or none."][:left]


def placement_of(
    model: SubtypeModel, dataset: Dataset, place_by: PlaceBy, align: bool, on_scale: bool
) -> tuple[Placement, list[str]]:
    """By the group's column where that is there and can be trusted, and else by the genes.

    Returns notes on the choice too.
    """
    group = None if place_by == "genes" else supplied_group(model.interaction, model.treatment)
    sides = column_sides(group, dataset) if group else None
    by_genes = None
    try:
        by_genes = Placement(model, dataset, align, on_scale)
    except InputError:
        if sides is None or dataset.reading.format == "array":
            raise
    if group is None or sides is None:
        assert by_genes is not None
        return by_genes, [f"{lacks_column(group)}, so genes placed the patients."] if group else []

    notes, agree, differ = [], 1.0, 1.0
    if by_genes and (both := by_genes.placed & (sides >= 0)).any():
        table = np.bincount(2 * sides[both] + by_genes.members[both], minlength=4).reshape(2, 2)
        agree, differ = (scipy.stats.fisher_exact(table, way).pvalue for way in ("greater", "less"))
        notes.append(
            f"The column {quoted(group.column)} and the genes put "
            f"{table.trace() / table.sum():.0%} of the patients on the same side."
        )
    # Numbers and letters mean what each cohort's code book says, so the genes must confirm them.
    coded = any(number(value) is not None or len(value) == 1 for value in group.inside)
    if place_by == "column" or (agree <= _CLEAR if coded else differ > _CLEAR):
        return ColumnPlacement(model, dataset, sides, by_genes), notes
    doubt = (
        f"The genes do not confirm that {quoted(group.column)} is coded here as in the search. If "
        f"it is, set {option('place_by')} to column."
    )
    if by_genes is None:
        raise InputError(f"{doubt} Too few of the model's genes can be used to place the patients.")
    return by_genes, [*notes, f"{doubt} Genes placed the patients instead."]
