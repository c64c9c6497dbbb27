"""What several studies must have in common before one outcome can be read across them."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from cams.reading.columns import column_categories, column_name
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice
from cams.wording import listing, quoted
from cams_core.arrays import Bools, Floats
from cams_core.errors import InputError
from cams_core.studies import study_share

_GROUP_FOLLOWS = 0.5
UNLIKE_FOLLOW_UP = 7
"""Median follow-up times that differ by this factor are in other units, as weeks and days."""
HOW_BY_STUDY = (
    f"A study's own outcome, event or time goes in {option('by_study')}, as in "
    "STUDY:outcome=status or STUDY:event=2."
)


def check_coded_alike(dataset: Dataset, choice: OutcomeChoice, labelled: bool) -> None:
    """Every study needs each column. If the outcome is `labelled`, they must share its labels."""
    if (studies := dataset.studies) is None:
        return
    own = [*filter(None, (choice.outcome, choice.time))]
    _check_everywhere(dataset, studies, own, HOW_BY_STUDY)
    _check_everywhere(dataset, studies, [*choice.covariates, *choice.strata])
    if labelled and (fault := unlike_coding(dataset, choice.outcome)):
        raise fault


def unlike_coding(
    dataset: Dataset, name: str, among: Sequence[str] | None = None, *, groups: bool = False
) -> InputError | None:
    """The error if two studies each have values of the column that the other lacks.

    `groups` may have rare values of their own, so long as the studies share two.
    """
    if (studies := dataset.studies) is None:
        return None
    column = column_categories(dataset, name)
    used = {
        study: {column.levels[code] for code in set(codes) if code >= 0}
        for study, codes in pd.Series(column.codes, studies.index).groupby(studies)
        if among is None or study in among
    }
    for (first, own), (second, other) in combinations(used.items(), 2):
        unlike = own - other and other - own and len(own | other) > 2
        if unlike and not (groups and len(own & other) >= 2):
            return InputError(
                f"The studies code {quoted(name)} differently: {quoted(first)} has "
                f"{listing(sorted(own))}, and {quoted(second)} has {listing(sorted(other))}. "
                + ("Code it alike in all the clinical tables." if groups else HOW_BY_STUDY)
            )
    return None


def check_groups(dataset: Dataset, columns: Sequence[str], groups: Mapping[str, Bools]) -> None:
    """Supplied groups must mean the same in all studies, and not be the studies over again."""
    if (studies := dataset.studies) is None:
        return
    for column in columns:
        if fault := unlike_coding(dataset, column, groups=True):
            raise fault
    for name, members in groups.items():
        if (share := study_share(members[None], studies.factorize()[0])[0]) > _GROUP_FOLLOWS:
            raise InputError(
                f"The group {quoted(name)} merely follows the studies, which explain {share:.0%} "
                "of who is in it. A difference would be one between studies. Leave out that group, "
                "or the studies that lack one of its sides."
            )


def _check_everywhere(
    dataset: Dataset, studies: pd.Series, names: list[str], way_out: str = ""
) -> None:
    for name in names:
        filled = dataset.clinical[column_name(dataset, name)].groupby(studies).count()
        if not filled.all():
            raise InputError(
                f"The study {quoted(filled.idxmin())} has no values in {quoted(name)}, so it would "
                "be left out whole. Give the column one name in all the clinical tables, or leave "
                f"out that column or that study. {way_out}".strip()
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
    """Tests compare patients within a study, but curves, risks and a horizon need one unit."""
    if (studies := dataset.studies) is None:
        return
    medians = pd.Series(np.where(times > 0, times, np.nan), studies.index).groupby(studies).median()
    settled = [name for name, own in choice.by_study.items() if own.time_factor]
    # A factor that was given the wrong way round squares the difference.
    for some, power in ((medians.drop(settled), 1), (medians, 2)):
        if some.max() >= UNLIKE_FOLLOW_UP**power * some.min():
            raise InputError(
                f"The median time is {some.max():g} in {quoted(some.idxmax())} and {some.min():g} "
                f"in {quoted(some.idxmin())}, so they seem to be in different units. Give one of "
                f"them a time_factor in {option('by_study')}: 0.03285 turns days into months, "
                "0.08333 months into years, and 1 says that the unit is the same."
            )


def confounded_with_studies(name: str) -> InputError:
    return InputError(
        f"There are several studies, and {quoted(name)} does not vary within any of them, so its "
        "effect cannot be told from the difference between the studies. If the matrices were "
        f"measured and processed together, set {option('one_study')}."
    )
