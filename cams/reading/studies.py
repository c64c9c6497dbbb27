"""What several studies must have in common before one outcome can be read across them."""

from itertools import combinations

import numpy as np
import pandas as pd

from cams.reading.columns import column_categories, column_name
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice
from cams.wording import listing, quoted
from cams_core.arrays import Floats
from cams_core.errors import InputError

UNLIKE_FOLLOW_UP = 7
"""Median follow-up times that differ by this factor are in other units, as weeks and days."""


def check_coded_alike(dataset: Dataset, choice: OutcomeChoice, labelled: bool) -> None:
    """Every study needs each column. If the outcome is `labelled`, they must share its labels."""
    if (studies := dataset.studies) is None:
        return
    names = (choice.outcome, choice.time, *choice.covariates, *choice.strata)
    _check_everywhere(dataset, studies, [*filter(None, names)])
    if not labelled:
        return
    column = column_categories(dataset, choice.outcome)
    used = {
        study: {column.levels[code] for code in set(codes) if code >= 0}
        for study, codes in pd.Series(column.codes, studies.index).groupby(studies)
    }
    for (first, own), (second, other) in combinations(used.items(), 2):
        if own - other and other - own and len(own | other) > 2:
            raise InputError(
                f"The studies code {quoted(choice.outcome)} differently: {quoted(first)} has "
                f"{listing(sorted(own))}, and {quoted(second)} has {listing(sorted(other))}. Code "
                "it alike in all the clinical tables."
            )


def _check_everywhere(dataset: Dataset, studies: pd.Series, names: list[str]) -> None:
    for name in names:
        filled = dataset.clinical[column_name(dataset, name)].groupby(studies).count()
        if not filled.all():
            raise InputError(
                f"The study {quoted(filled.idxmin())} has no values in {quoted(name)}, so it would "
                "be left out whole. Give the column one name in all the clinical tables, or leave "
                "out that column or that study."
            )


def study_block(
    dataset: Dataset, tested: list[str], blocks: list[str], slopes: list[str]
) -> list[str]:
    """The column of studies, if an experiment that tests these columns needs it as a block."""
    if (studies := dataset.studies) is None:
        return []
    _check_everywhere(dataset, studies, tested + blocks + slopes)
    columns = {name: dataset.clinical[column_name(dataset, name)] for name in tested + blocks}
    for name in tested:
        if columns[name].groupby(studies).nunique().max() == 1:
            raise confounded_with_studies(name)
    # Subjects or batches that each lie within one study already take up its effect.
    nested = any(studies.groupby(columns[name]).nunique().max() == 1 for name in blocks)
    return [] if nested else [str(studies.name)]


def check_time_units(dataset: Dataset, choice: OutcomeChoice, times: Floats) -> None:
    """Patients are compared within a study, so units matter only where one time cuts them all."""
    if choice.horizon is None or (studies := dataset.studies) is None:
        return
    medians = pd.Series(np.where(times > 0, times, np.nan), studies.index).groupby(studies).median()
    if medians.max() >= UNLIKE_FOLLOW_UP * medians.min():
        raise InputError(
            f"The median time is {medians.max():g} in {quoted(medians.idxmax())} and "
            f"{medians.min():g} in {quoted(medians.idxmin())}, so one horizon cannot serve both. "
            f"Bring the times to one unit, or do without {option('horizon')}."
        )


def confounded_with_studies(name: str) -> InputError:
    return InputError(
        f"Each matrix is a study, and {quoted(name)} does not vary within any of them, so its "
        "effect cannot be told from the difference between the studies. If the matrices were "
        f"measured and processed together, set {option('one_study')}."
    )
