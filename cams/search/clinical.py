"""A subtype against every clinical column, so that a mere batch or sex is plain to see."""

import numpy as np

from cams.reading.columns import MOST_LEVELS, Categories, column_categories
from cams.reading.dataset import Dataset
from cams.search.family_documents import ClinicalAssociation, LevelCount
from cams_core.arrays import Bools
from cams_core.contingency import rank_sum_test, table_test
from cams_core.fdr.standard import benjamini_hochberg

MIRROR_STRENGTH = 0.5
_MOST_CODES = 8
"""More different numbers than this are taken as measurements."""


def clinical_associations(dataset: Dataset, members: Bools) -> list[ClinicalAssociation]:
    """One entry per column, the smallest p-value first."""
    rows = [_compare(name, column_categories(dataset, name), members) for name in dataset.clinical]
    tested = [row for row in rows if row.p is not None]
    for row, q in zip(tested, benjamini_hochberg(np.array([r.p for r in tested])), strict=True):
        row.q = float(q)
        row.mirrors = bool(q <= 0.05 and (row.strength or 0) >= MIRROR_STRENGTH)
    return sorted(rows, key=lambda row: 2 if row.p is None else row.p)


def _compare(name: str, column: Categories, members: Bools) -> ClinicalAssociation:
    known, count = column.codes >= 0, len(column.levels)
    codes, members = column.codes[known], members[known]
    inside, outside = (np.bincount(codes[side], minlength=count) for side in (members, ~members))
    row = ClinicalAssociation(column=name, test=None, patients=len(codes))
    measured = column.numeric and count > _MOST_CODES
    repeats = count <= len(codes) / (4 if measured else 2)
    if repeats or (count <= MOST_LEVELS and not measured):
        row.levels = [
            LevelCount(value=value, inside=ins, outside=out)
            for value, ins, out in zip(column.levels, inside, outside, strict=True)
        ]
    if count < 2 or members.all() or not members.any():
        return row
    if repeats or count == 2:
        row.test = "fisher" if count == 2 else "chi_square"
        row.strength, row.p = table_test(inside, outside)
    if measured:
        values = np.array(column.levels, float)[codes]
        row.median_inside = float(np.median(values[members]))
        row.median_outside = float(np.median(values[~members]))
        strength, p = rank_sum_test(values, members)
        # Numbers that repeat may be ages or plates, so both tests are tried and paid for.
        tries = 1 if row.p is None else 2
        if row.p is None or p <= row.p:
            row.test, row.strength, row.p, row.levels = "rank_sum", strength, p, []
        row.p = min(1.0, tries * row.p)
    return row
