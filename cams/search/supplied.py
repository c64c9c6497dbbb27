"""The groups of patients that a user asks to have tested."""

from collections.abc import Mapping, Sequence

import numpy as np

from cams.reading.columns import Categories, column_categories, column_name
from cams.reading.confounders import check_apart
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from cams.wording import quoted
from cams_core.arrays import Bools
from cams_core.errors import InputError
from cams_core.outcome_families import MIN_CLASS


def supplied_groups(
    dataset: Dataset,
    choice: OutcomeChoice,
    columns: Sequence[str],
    lists: Mapping[str, Sequence[str]],
) -> dict[str, Bools]:
    """A mask over the samples for each level of `columns` that is large enough, and each list."""
    groups: dict[str, Bools] = {}
    if not columns and not lists:
        return groups
    outcome, reading = read_outcome(dataset, choice)
    own = [reading.column, reading.time, reading.censor_time]
    for column in columns:
        categories = column_categories(dataset, column)
        check_apart(column_name(dataset, column), categories, outcome, own, "a source of groups")
        levels = {
            f"{column}={level}": categories.codes == code
            for code, level in enumerate(categories.levels)
        }
        testable = {name: members for name, members in levels.items() if _testable(members)}
        if not testable:
            raise InputError(
                f"No value of the column {quoted(column)} makes a group: one needs at least "
                f"{2 * MIN_CLASS} patients, and not all of them."
            )
        groups |= testable
    for name, ids in lists.items():
        if unknown := sorted(set(ids) - set(dataset.sample_ids)):
            raise InputError(
                f"The group {quoted(name)} lists {quoted(unknown[0])}, which is not a sample id."
            )
        groups[name] = np.isin(dataset.sample_ids, list(ids))
        if not _testable(groups[name]):
            raise InputError(
                f"The group {quoted(name)} has {groups[name].sum()} patients; it needs at least "
                f"{2 * MIN_CLASS}, and not all of them."
            )
        sides = Categories(["outside", "inside"], groups[name].astype(int), numeric=False)
        check_apart(name, sides, outcome, own, "a group")
    return groups


def _testable(members: Bools) -> bool:
    return bool(2 * MIN_CLASS <= members.sum() < len(members))
