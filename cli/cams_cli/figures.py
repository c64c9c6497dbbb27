"""`cams figures`: a result's figures as files."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Format = Literal["svg", "png", "pdf"]


def figures(
    result_dir: Annotated[Path, typer.Argument(help="A result folder of any kind.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write them to.")],
    subtype: Annotated[str | None, typer.Option(help="Draw this SubtypeID or rank.")] = None,
    gene: Annotated[str | None, typer.Option(help="Draw this gene of `cams de`.")] = None,
    format: Annotated[Format, typer.Option(help="The type of picture.")] = "svg",
) -> None:
    """Write a result's figures, each with its numbers as TSV."""
    from cams import drawing
    from cams.jobs.folder import write_redrawable
    from cams_core.errors import InputError

    drawn = drawing.figures(result_dir, subtype, gene=gene)
    if not drawn:
        raise InputError("That gene was not tested, so it has no figures.")
    files = {
        f"{name}.{ending}": figure.encoded(ending)
        for name, figure in drawn.items()
        for ending in (format, "tsv")
    }
    write_redrawable(out, files)
    for name, figure in drawn.items():
        print(f"{out / name}.{format}: {figure.title}")
