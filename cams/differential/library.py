"""Testing and clustering the genes of a replicated experiment, from Python."""

from os import PathLike
from pathlib import Path
from typing import Any

from cams.differential.design import Experiment, designed_study, subtype_study
from cams.differential.parameters import DifferentialParameters
from cams.differential.plan import DifferentialPlan, write_differential
from cams.differential.result import DifferentialResult
from cams.jobs.local import filling
from cams.reading.dataset import Dataset
from cams.reading.frames import dataset_from_frames
from cams.reading.options import ReadOptions
from cams.search.result import SearchResult
from cams_core.errors import InputError, validated
from cams_core.mixture.power import z_score_power as z_score_power
from cams_core.mixture.simulate import simulate_bemma_study as simulate_bemma_study
from cams_core.mixture.simulate import simulate_simtac_study as simulate_simtac_study
from cams_core.stages import Progress, one_blas_thread, run_stages


def differential_expression(
    expression: Any,
    design: Any = None,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    **parameters: Any,
) -> DifferentialResult:
    """Test genes for differential expression and cluster them, with BEMMA or SIMTAC.

    Args:
        expression: Genes by samples, as an array or a data frame; or an AnnData; or a `Dataset`
            from `read_dataset`.
        design: A table with a row per sample, joined by its index of sample ids; or a dict of
            columns in sample order.
        threads: By default all cores. It never changes the result.
        progress: Called with the finished share and the name of the running stage.
        **parameters: Those of `DifferentialParameters`, such as `treatment`, `time`, `block`,
            `contrast` and `model`, and those of `ReadOptions`, such as `scale`.

    Raises:
        InputError: The input cannot be analysed; the message says why.

    Example:
        >>> result = differential_expression(values, design, treatment="drug")  # doctest: +SKIP
        >>> result.genes.query("called")  # doctest: +SKIP
    """
    reading = {name: parameters.pop(name) for name in ReadOptions.model_fields & parameters.keys()}
    chosen = validated(DifferentialParameters, parameters)
    if chosen.subtype_id is not None:
        raise InputError("For a subtype, call `subtype_modules` with the search's result.")
    if not isinstance(expression, Dataset):
        options = validated(ReadOptions, {"keep_samples": "all"} | reading)
        expression = dataset_from_frames(expression, design, options)
    elif reading or design is not None:
        raise InputError("A dataset is already read: its clinical table is the design.")
    return _run(designed_study(expression, chosen), chosen, threads, progress)


def subtype_modules(
    search: SearchResult,
    subtype_id: str | int,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    **parameters: Any,
) -> DifferentialResult:
    """Group a subtype's outcome genes into modules, with the outcome as the treatment.

    The genes were chosen by that outcome, so the result has clusters and effects but no FDRs.
    """
    chosen = validated(DifferentialParameters, parameters | {"subtype_id": subtype_id})
    return _run(subtype_study(search, str(subtype_id)), chosen, threads, progress)


def _run(
    study: Experiment,
    parameters: DifferentialParameters,
    threads: int | None,
    progress: Progress | None,
) -> DifferentialResult:
    plan = DifferentialPlan(study, parameters)
    with one_blas_thread():
        return plan.result(run_stages(plan.stages, threads, progress))


def save_differential(result: DifferentialResult, folder: str | PathLike[str]) -> None:
    """Write the tables and the report that `cams de` writes."""
    with filling(Path(folder)) as scratch:
        write_differential(result, scratch)


def load_differential(folder: str | PathLike[str]) -> DifferentialResult:
    """Open a folder that `cams de`, `cams modules` or `save_differential` wrote."""
    return DifferentialResult.load(Path(folder))
