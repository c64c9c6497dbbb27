"""A subtype against every clinical column, so that a mere batch or sex is plain to see."""

import numpy as np

from cams.reading.columns import MOST_LEVELS, column_categories
from cams.reading.dataset import Dataset
from cams.search.family_documents import ClinicalAssociation, LevelCount
from cams_core.arrays import Bools
from cams_core.contingency import column_test, with_fdr


def clinical_associations(dataset: Dataset, members: Bools) -> list[ClinicalAssociation]:
    """One entry per column, the smallest p-value first."""
    columns = {name: column_categories(dataset, name) for name in dataset.clinical.columns}
    tests = [
        column_test(
            c.codes, len(c.levels), np.array(c.levels, float) if c.numeric else None, members
        )
        for c in columns.values()
    ]
    rows = []
    for (name, column), test in zip(columns.items(), with_fdr(tests), strict=True):
        rows.append(ClinicalAssociation(column=name, **vars(test)))
        if test.table is not None and len(column.levels) <= max(MOST_LEVELS, test.patients / 2):
            rows[-1].levels = [
                LevelCount(value=value, inside=inside, outside=outside)
                for value, inside, outside in zip(column.levels, *test.table, strict=True)
            ]
    return sorted(rows, key=lambda row: 2 if row.p is None else row.p)
