"""From the arguments of a library call to a dataset and parameters."""

from typing import Any

import numpy as np
import pandas as pd

from cams.reading.dataset import Dataset
from cams.reading.frames import dataset_from_frames
from cams.reading.library import warned
from cams.reading.options import ReadOptions
from cams_core.errors import InputError, validated

_SINGLE_ROLES = ("outcome", "time", "censor_time", "treatment")
OUTCOME_ROLES = (*_SINGLE_ROLES, "covariates", "strata", "groups")


def dataset_and_parameters(
    expression: Any,
    clinical: Any,
    keywords: dict[str, Any],
    roles: tuple[str, ...] = OUTCOME_ROLES,
    **defaults: Any,
) -> tuple[Dataset, dict[str, Any]]:
    """Read the data by the reading options among `keywords`, and return the other keywords too.

    Args:
        roles: The keywords that may hold patients' values. They come back as column names.
        defaults: Reading options for which the caller has other defaults.
    """
    reading = {name: keywords[name] for name in ReadOptions.model_fields if name in keywords}
    parameters = {name: value for name, value in keywords.items() if name not in reading}
    columns = _take_columns(parameters, roles)
    if not isinstance(expression, Dataset):
        options = validated(ReadOptions, defaults | reading)
        dataset = dataset_from_frames(expression, _joined(clinical, columns), options)
        return warned(dataset), parameters
    if columns or reading or clinical is not None:
        raise InputError(
            "A dataset is already read, so it takes no other table and no reading options. Name "
            "its clinical columns as text."
        )
    return expression, parameters


def _take_columns(parameters: dict[str, Any], roles: tuple[str, ...]) -> dict[str, Any]:
    """Replace the parameters that hold patients' values by column names, and return the columns."""
    columns: dict[str, Any] = {}
    for role in roles:
        given = parameters.get(role)
        several = role not in _SINGLE_ROLES
        if given is None:
            parameters.pop(role, None)
            continue
        if isinstance(given, str):
            parameters[role] = [given] if several else given
            continue
        if several and isinstance(given, list | tuple) and _are_names(given):
            continue
        frame = pd.DataFrame(pd.Series(given) if np.ndim(given) < 2 else given)
        if not several and frame.shape[1] != 1:
            raise InputError(f"'{role}' must be one value per patient, not {frame.shape[1]}.")
        names = []
        for label, values in frame.items():
            name = label if isinstance(label, str) else f"{role} {label}" if several else role
            names.append(f"{name} ({role})" if name in columns else name)
            columns[names[-1]] = values
        parameters[role] = names if several else names[0]
    return columns


def _are_names(values: list[Any] | tuple[Any, ...]) -> bool:
    """Column names are distinct texts; patients' categories repeat."""
    return all(isinstance(value, str) for value in values) and len(set(values)) == len(values)


def _joined(clinical: Any, columns: dict[str, Any]) -> Any:
    if not columns:
        return clinical
    return columns if clinical is None else dict(pd.DataFrame(clinical).items()) | columns
