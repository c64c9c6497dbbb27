"""A subtype against every clinical column, so that a mere batch or sex is plain to see."""

from collections.abc import Collection

import numpy as np

from cams.reading.columns import MOST_LEVELS, column_categories
from cams.reading.dataset import Dataset
from cams.search.family_documents import ClinicalAssociation, LevelCount
from cams_core.arrays import Bools
from cams_core.contingency import column_test, with_fdr
from cams_core.programs.axes import correlations

_LEAST_CORRELATION, _LEAST_Z = 0.3, 3.5
_MOST_NAMED, _RAISED = 3, 0.2
_VAGUE = 0.8
"""What a group lacks, or has more of, says less than the one thing that it is."""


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


def closest_value(dataset: Dataset, members: Bools, skip: Collection[str | None]) -> str | None:
    """The clinical value that members stand out by, such as "mostly er = Positive", if any."""
    options: list[tuple[float, str]] = []
    for name in (name for name in dataset.clinical.columns if name not in skip):
        column = column_categories(dataset, name)
        known = column.codes >= 0
        codes, inside = column.codes[known], members[known]
        if 2 * inside.sum() < members.sum() or inside.all():
            continue
        least = max(_LEAST_CORRELATION, _LEAST_Z / np.sqrt(len(codes)))
        if len(column.levels) <= MOST_LEVELS:
            held = codes == np.arange(len(column.levels))[:, None]
            r, shares = correlations(held, inside[None])[:, 0], held[:, inside].mean(axis=1)
            for level, one, share in zip(column.levels, r, shares, strict=True):
                if one >= least and share > 0.5:
                    options.append((one, f"mostly {name} = {level}"))
                elif -one >= least and share < 0.2:
                    options.append((-_VAGUE * one, f"seldom {name} = {level}"))
            # A lineage may be spread over a few values, such as T1, T2 and T3.
            raised = [code for code in np.argsort(-r)[:_MOST_NAMED] if r[code] > _RAISED]
            together = correlations([held[raised].any(axis=0)], [inside]).item()
            if len(raised) > 1 and together >= least and shares[raised].sum() > 0.5:
                values = " or ".join(column.levels[code] for code in raised)
                options.append((_VAGUE * together, f"mostly {name} = {values}"))
        elif (
            column.numeric and abs(trend := correlations(codes[None], inside[None]).item()) >= least
        ):
            options.append((_VAGUE * abs(trend), f"{'higher' if trend > 0 else 'lower'} {name}"))
    return max(options, key=lambda option: option[0])[1] if options else None
