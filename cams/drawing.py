"""Figures and reports from Python."""

from os import PathLike
from typing import Any

from cams.jobs.result import Result
from cams.kinds import load_result
from cams.report.figure import Figures
from cams_core.errors import InputError

Given = Result[Any] | str | PathLike[str]


def figures(result: Given, subtype: str | int | None = None, *, gene: str | None = None) -> Figures:
    """The figures of a result or a result folder, by name.

    A notebook shows each as a picture. Each has a `table` of its numbers, a `caption`, and `save`
    for SVG, PNG and PDF.

    Args:
        subtype: A SubtypeID or a rank, for the figures of one subtype of a search.
        gene: An id or a symbol, for those of one gene of a differential expression analysis.
    """
    opened, parts = _opened(result), {"subtype": subtype, "gene": gene}
    named = {part: name for part, name in parts.items() if name is not None}
    for part in named.keys() - opened.parts:
        raise InputError(f"A {opened.kind_name()} result has no figures for a {part}.")
    return opened.figures(**named)


def write_report(result: Given, path: str | PathLike[str]) -> None:
    """Write the self-contained HTML report of a result or a result folder."""
    _opened(result).write_report(path)


def _opened(result: Given) -> Result[Any]:
    if not isinstance(result, Result | str | PathLike):
        raise InputError(f"A result of CAMS is needed here, not a {type(result).__name__}.")
    return result if isinstance(result, Result) else load_result(result)
