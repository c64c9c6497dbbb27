"""Figures and reports from Python."""

from os import PathLike
from pathlib import Path

from cams.differential.pages import gene_figures
from cams.differential.result import DifferentialResult
from cams.report.figure import Figures
from cams.reporters import Result, open_result, reporter
from cams.search.pages import subtype_figures
from cams.search.result import SearchResult
from cams_core.errors import InputError


def figures(
    result: Result | str | PathLike[str],
    subtype: str | int | None = None,
    *,
    gene: str | None = None,
) -> Figures:
    """The figures of a result or a result folder, by name.

    A notebook shows each as a picture. Each has a `table` of its numbers, a `caption`, and `save`
    for SVG, PNG and PDF.

    Args:
        subtype: A SubtypeID or a rank, for the figures of one subtype of a search.
        gene: An id or a symbol, for those of one gene of a differential expression analysis.
    """
    if isinstance(result, str | PathLike):
        result = open_result(Path(result))
    if subtype is not None and not isinstance(result, SearchResult):
        raise InputError("Only the result of a subtype search has figures for a subtype.")
    if gene is not None and not isinstance(result, DifferentialResult):
        raise InputError("Only a differential expression result has figures for a gene.")
    if isinstance(result, SearchResult) and subtype is not None:
        return subtype_figures(result, subtype, result.prognosis(subtype))
    if isinstance(result, DifferentialResult) and gene is not None:
        return gene_figures(result, gene)
    return reporter(result).figures(result)


def write_report(result: Result, path: str | PathLike[str]) -> None:
    """Write a result's self-contained HTML report."""
    reporter(result).write_report(result, Path(path))
