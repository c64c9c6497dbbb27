"""Clinical columns coded as covariates to adjust for and strata to permute within."""

from dataclasses import replace

import numpy as np

from cams.reading.columns import Categories, column_categories, column_numbers, is_measurement
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice
from cams.reading.restatement import restates
from cams.reading.studies import confounded_with_studies
from cams.wording import counted, listing, quoted
from cams_core.arrays import Bools, Floats, Ints
from cams_core.errors import InputError
from cams_core.outcome import Outcome


def with_confounders(
    outcome: Outcome, dataset: Dataset, choice: OutcomeChoice, notes: list[str]
) -> tuple[Outcome, list[str], list[str]]:
    """The outcome with its covariates and strata, and the names of both."""
    columns = {
        name: column_categories(dataset, name) for name in (*choice.covariates, *choice.strata)
    }
    tested = outcome.tested
    for name, column in columns.items():
        own = [choice.outcome, choice.time, choice.censor_time]
        if name != dataset.reading.study_column:
            check_apart(name, column, outcome, own, "a covariate or a stratum")
        if len(column.levels) == 1 and (tested & (column.codes < 0)).any():
            raise InputError(
                f"{quoted(name)} is {quoted(column.levels[0])} or missing, so it would only "
                "leave patients out. If an empty cell or a dash means no, write that."
            )
        if lacking := int((tested & (column.codes < 0)).sum()):
            notes.append(
                f"Left out of the tests: {counted(lacking, 'patient')} without {quoted(name)}."
            )
        tested = tested & (column.codes >= 0)
    varies = len(np.unique(outcome.values[tested])) > 1

    covariates: dict[str, Floats] = {}
    for name in choice.covariates:
        covariates |= _coded(dataset, name, columns[name], tested, notes)
    if covariates and varies:
        covariates = _independent(covariates, tested, notes)
        _check_explained(outcome, covariates, tested, choice)
    if covariates:
        outcome = replace(outcome, covariates=np.column_stack(list(covariates.values())))

    strata: list[str] = []
    if choice.strata:
        codes, strata = _crossed([columns[name] for name in choice.strata])
        outcome = replace(outcome, strata=codes)
        if varies:
            _check_permutable(outcome.take(tested), choice, dataset)
    # A covariate that was dropped as redundant must still leave out those who lack it.
    unmarked = outcome.tested & ~tested
    outcome = replace(outcome, values=np.where(unmarked, np.nan, outcome.values))
    return outcome, list(covariates), strata


def check_apart(
    name: str, column: Categories, outcome: Outcome, own: list[str | None], role: str
) -> None:
    """Refuse a column that is one of the outcome's `own`, or restates them, as a `role`."""
    if name in own or restates(name, column, outcome):
        how = "is part of the outcome" if name in own else f"restates the outcome {quoted(own[0])}"
        raise InputError(
            f"{quoted(name)} {how}, so it cannot also be {role}: nothing would be left for the "
            "genes to explain. Use only what was known before the outcome."
        )


def _coded(
    dataset: Dataset, name: str, column: Categories, tested: Bools, notes: list[str]
) -> dict[str, Floats]:
    """Measurements as they are; labels and codes as indicators against the commonest."""
    if is_measurement(dataset, name):
        return {name: column_numbers(dataset, name)}
    if column.numeric:
        notes.append(f"The numbers of {quoted(name)} were taken as categories.")
    counts = np.bincount(column.codes[tested], minlength=len(column.levels))
    present = np.flatnonzero(counts)
    if len(present) > max(2, tested.sum() / 2):
        raise InputError(
            f"The covariate {quoted(name)} has {len(present)} different labels among "
            f"{counted(int(tested.sum()), 'patient')}, too many to adjust for."
        )
    coded = present if len(present) == 1 else present[present != counts.argmax()]
    return {
        f"{name}={column.levels[code]}": np.where(column.codes < 0, np.nan, column.codes == code)
        for code in coded
    }


def _spanned(target: Floats, columns: list[Floats]) -> bool:
    """Whether an intercept and `columns` reproduce `target`."""
    if np.ptp(target) == 0:
        return True
    if not columns:
        return False
    design = np.column_stack(columns)
    design = (design - design.mean(axis=0)) / design.std(axis=0)
    target = (target - target.mean()) / target.std()
    residual = target - design @ np.linalg.lstsq(design, target)[0]
    return bool(residual.std() < 1e-6)


def _independent(
    covariates: dict[str, Floats], tested: Bools, notes: list[str]
) -> dict[str, Floats]:
    kept: dict[str, Floats] = {}
    for name, values in covariates.items():
        if _spanned(values[tested], [column[tested] for column in kept.values()]):
            notes.append(
                f"The covariate {quoted(name)} is not used: it is constant or follows from others."
            )
        else:
            kept[name] = values
    return kept


def _check_explained(
    outcome: Outcome, covariates: dict[str, Floats], tested: Bools, choice: OutcomeChoice
) -> None:
    columns = [column[tested] for column in covariates.values()]
    for name, target in zip(
        (choice.outcome, choice.time), outcome.take(tested).responses, strict=False
    ):
        if np.ptp(target) and _spanned(target, columns):
            alone = [key for key, one in covariates.items() if _spanned(target, [one[tested]])]
            raise InputError(
                f"{quoted(name)} follows exactly from the covariates "
                f"({listing(alone or covariates)}), so nothing is left for the genes to explain. "
                f"Take what repeats the outcome out of {option('covariates')}."
            )


def _crossed(columns: list[Categories]) -> tuple[Ints, list[str]]:
    """One stratum for each combination of labels that occurs."""
    table = np.column_stack([column.codes for column in columns])
    known = (table >= 0).all(axis=1)
    codes = np.full(len(table), -1)
    combinations, codes[known] = np.unique(table[known], axis=0, return_inverse=True)
    return codes, [
        " / ".join(column.levels[code] for column, code in zip(columns, row, strict=True))
        for row in combinations
    ]


def _check_permutable(outcome: Outcome, choice: OutcomeChoice, dataset: Dataset) -> None:
    assert outcome.strata is not None
    # The times of the censored tell no patient's outcome from another's.
    rows = [outcome.strata, outcome.values, np.prod(outcome.responses, axis=0)]
    if np.unique(rows, axis=1).shape[1] == len(np.unique(outcome.strata)):
        if choice.strata == [dataset.reading.study_column]:
            raise confounded_with_studies(choice.outcome)
        raise InputError(
            f"The outcome {quoted(choice.outcome)} does not vary within any stratum of "
            f"{listing(choice.strata)}, so the two cannot be told apart. Choose coarser groups "
            f"for {option('strata')}, or give a measurement as {option('covariates')}."
        )
