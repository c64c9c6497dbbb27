"""Testing and clustering the genes of a replicated experiment, from Python."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any

from cams.differential.parameters import DifferentialParameters
from cams.differential.plan import DIFFERENTIAL_EXPRESSION
from cams.differential.result import DifferentialResult
from cams.jobs.frames import dataset_and_parameters
from cams.jobs.local import run
from cams.keywords import with_keywords
from cams.reading.options import ReadOptions
from cams.search.enrichment import GivenSets, gene_lists
from cams.search.result import SearchResult
from cams_core.errors import InputError, validated
from cams_core.mixture.power import z_score_power as z_score_power
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.simulate import simulate_bemma_study as simulate_bemma_study
from cams_core.mixture.simulate import simulate_simtac_study as simulate_simtac_study
from cams_core.stages import Progress


@with_keywords(DifferentialParameters, ReadOptions, skip=["subtype_id"], keep_samples="all")
def differential_expression(
    expression: Any,
    design: Any = None,
    *,
    gene_sets: GivenSets | None = None,
    on_gene_list: Callable[[DifferentialResult], object] | None = None,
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
        gene_sets: A GMT file, or lists of genes by name, to test in each contrast.
        on_gene_list: Called before the chains with the final gene list, as a result without
            clusters, if it is plain by then that the calls will not rest on the mixture.
        threads: By default all cores. It never changes the result.
        progress: Called with the finished share and the name of the running stage.

    Raises:
        InputError: The input cannot be analysed; the message says why.

    Example:
        >>> result = differential_expression(values, design, treatment="drug")  # doctest: +SKIP
        >>> result.genes.query("called")  # doctest: +SKIP
    """
    dataset, values = dataset_and_parameters(expression, design, parameters, (), keep_samples="all")
    chosen = validated(DifferentialParameters, values)
    if chosen.subtype_id is not None:
        raise InputError("For a subtype, call `subtype_modules` with the search's result.")
    if gene_sets:
        dataset = replace(dataset, gene_sets=gene_lists(gene_sets))
    return run(DIFFERENTIAL_EXPRESSION, dataset, chosen, None, threads, progress, on_gene_list)


@with_keywords(MixtureSettings, skip=["fdr", "evidence"])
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
    return run(DIFFERENTIAL_EXPRESSION, search.dataset, chosen, search, threads, progress)


def save_differential(result: DifferentialResult, folder: str | PathLike[str]) -> None:
    """Write the folder that `cams de` writes."""
    result.save(folder)


def load_differential(folder: str | PathLike[str]) -> DifferentialResult:
    """Open a folder that `cams de`, `cams modules` or `save_differential` wrote."""
    return DifferentialResult.load(folder)
