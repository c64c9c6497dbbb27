"""Finding subtypes from Python."""

from dataclasses import replace
from typing import Any

from cams.jobs.frames import dataset_and_parameters
from cams.jobs.local import run
from cams.keywords import with_keywords
from cams.reading.options import ReadOptions
from cams.search.enrichment import GivenSets, gene_lists
from cams.search.parameters import SearchParameters
from cams.search.plan import SUBTYPE_SEARCH
from cams.search.result import SearchResult
from cams_core.errors import validated
from cams_core.stages import Progress


@with_keywords(SearchParameters, ReadOptions)
def find_subtypes(
    expression: Any,
    outcome: Any,
    *,
    clinical: Any = None,
    signatures: GivenSets | None = None,
    gene_sets: GivenSets | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **parameters: Any,
) -> SearchResult:
    """Find groups of patients inside which genes predict an outcome.

    Labelled inputs are joined by sample id; bare arrays are taken in order. Like `outcome`, the
    keywords `time`, `covariates`, `strata`, `groups` and `treatment` take patients' values or
    column names.

    Args:
        expression: Genes by patients, as an array or a data frame; or an AnnData; or a `Dataset`
            from `read_dataset`.
        outcome: One value per patient, as an array or a series, or the name of a clinical column.
        clinical: A table with a row per patient, indexed by sample id.
        signatures: A GMT file, or lists of genes by name, to test as programs.
        gene_sets: A GMT file, or lists of genes by name, to test the leading families against.
        threads: By default all cores. It never changes the result.
        progress: Called with the finished share and the name of the running stage.

    Returns:
        The result: `verdict`, `sentence`, the tables `subtypes`, `interactions` and `programs`,
        `follow_up`, with a treatment `treatment` and `treatment_effects`, and by SubtypeID
        `subtype`, `outcome_genes`, `gene_table`, `prognosis`, `family` and `model`.

    Raises:
        InputError: The input cannot be analysed; the message says why.

    Example:
        >>> result = find_subtypes(expression, clinical["relapse"])  # doctest: +SKIP
        >>> result.subtypes.head()  # doctest: +SKIP
    """
    dataset, values = dataset_and_parameters(
        expression, clinical, parameters | {"outcome": outcome}
    )
    if signatures is not None:
        values["signatures"] = gene_lists(signatures)
    if gene_sets:
        dataset = replace(dataset, gene_sets=gene_lists(gene_sets))
    return run(
        SUBTYPE_SEARCH, dataset, validated(SearchParameters, values), None, threads, progress
    )
