"""The groups of patients that a user asks to have tested."""

from collections.abc import Mapping, Sequence

import numpy as np

from cams.reading.columns import Categories, column_categories, column_name
from cams.reading.confounders import check_apart
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from cams.reading.studies import check_groups
from cams.wording import quoted
from cams_core.arrays import Bools
from cams_core.errors import InputError
from cams_core.outcome_families import MIN_CLASS
from cams_core.programs.structure import SuppliedSplit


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
    check_groups(dataset, columns, groups)
    return groups


def supplied_splits(
    dataset: Dataset, columns: Sequence[str], groups: Mapping[str, Bools]
) -> list[SuppliedSplit]:
    """Each of `supplied_groups` against the other patients whose value is known."""
    splits, of_columns = [], set()
    for column in dict.fromkeys(columns):
        categories = column_categories(dataset, column)
        names = [f"{column}={level}" for level in categories.levels]
        of_columns.update(names)
        for code, level in enumerate(categories.levels):
            if names[code] in groups:
                sides = np.where(categories.codes < 0, -1, categories.codes == code)
                rest = names[1 - code] if len(names) == 2 else f"{column}!={level}"
                splits.append(SuppliedSplit(names[code], rest, sides))
                if len(names) == 2:
                    break
    for name in (name for name in groups if name not in of_columns):
        splits.append(SuppliedSplit(name, f"not {name}", groups[name].astype(int)))
    return [split for split in splits if _testable(split.sides == 0)]


def _testable(members: Bools) -> bool:
    return bool(2 * MIN_CLASS <= members.sum() < len(members))
