"""Finding subtypes from Python."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cams.jobs.kind import Inputs
from cams.jobs.local import filling, local_prefix
from cams.reading.dataset import Dataset
from cams.reading.frames import dataset_from_frames
from cams.reading.options import ReadOptions
from cams.search.enrichment import GivenSets, gene_lists
from cams.search.parameters import SearchParameters
from cams.search.plan import SearchPlan, write_search
from cams.search.result import SearchResult
from cams_core.errors import InputError, validated
from cams_core.stages import Progress, one_blas_thread, run_stages


def find_subtypes(
    expression: Any,
    outcome: Any,
    *,
    clinical: Any = None,
    gene_sets: GivenSets | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **parameters: Any,
) -> SearchResult:
    """Find groups of patients inside which genes predict an outcome.

    Labelled inputs are joined by sample id; bare arrays are taken in order.

    Args:
        expression: Genes by patients, as an array or a data frame; or an AnnData; or a `Dataset`
            from `read_dataset`.
        outcome: One value per patient, as an array or a series, or the name of a clinical column.
        clinical: A table with a row per patient, indexed by sample id.
        gene_sets: A GMT file, or lists of genes by name, to test the leading families against.
        threads: By default all cores. It never changes the result.
        progress: Called with the finished share and the name of the running stage.
        **parameters: Those of `SearchParameters`, such as `event`, `time`, `covariates`, `strata`,
            `seed`, `permutations` and `preset`, and those of `ReadOptions`, such as `scale`.
            Like `outcome`, `time`, `covariates`, `strata` and `groups` take values or names.

    Returns:
        The result: `verdict`, `summary.sentence`, the table `subtypes`, `follow_up`, and by
        SubtypeID `subtype`, `outcome_genes`, `gene_table`, `prognosis`, `family` and `model`.

    Raises:
        InputError: The input cannot be analysed; the message says why.

    Example:
        >>> result = find_subtypes(expression, clinical["relapse"])  # doctest: +SKIP
        >>> result.subtypes.head()  # doctest: +SKIP
    """
    dataset, values = dataset_and_parameters(
        expression, clinical, parameters | {"outcome": outcome}
    )
    if gene_sets:
        dataset = replace(dataset, gene_sets=gene_lists(gene_sets))
    chosen = validated(SearchParameters, values)
    plan = SearchPlan(Inputs(dataset), chosen)
    with one_blas_thread():
        state = run_stages(plan.stages, threads, progress)
        return plan.result(state, local_prefix(dataset, chosen))


def dataset_and_parameters(
    expression: Any, clinical: Any, given: dict[str, Any]
) -> tuple[Dataset, dict[str, Any]]:
    """Read a library call's data. Parameters that held patients' values come back as names."""
    reading = {name: given[name] for name in ReadOptions.model_fields if name in given}
    parameters = {name: value for name, value in given.items() if name not in reading}
    columns = _take_columns(parameters)
    if not isinstance(expression, Dataset):
        table = _joined(clinical, columns)
        return dataset_from_frames(expression, table, validated(ReadOptions, reading)), parameters
    if columns or reading or clinical is not None:
        raise InputError("A dataset is already read: name its clinical columns as text.")
    return expression, parameters


def _take_columns(parameters: dict[str, Any]) -> dict[str, Any]:
    """Replace the parameters that hold patients' values by column names, and return the columns."""
    columns: dict[str, Any] = {}
    for role in ("outcome", "time", "covariates", "strata", "groups"):
        given = parameters.get(role)
        several = role not in ("outcome", "time")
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


def save_result(result: SearchResult, folder: str | PathLike[str]) -> None:
    """Write the folder that `cams run` writes."""
    with filling(Path(folder)) as scratch, one_blas_thread():
        result.dataset.save(scratch / "dataset")
        write_search(result, scratch)


def load_result(folder: str | PathLike[str]) -> SearchResult:
    """Open a folder that `cams run` or `save_result` wrote."""
    return SearchResult.load(Path(folder))
