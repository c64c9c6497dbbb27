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
    from cams_core.errors import InputError

    drawn = drawing.figures(result_dir, subtype, gene=gene)
    if not drawn:
        raise InputError("That gene was not tested, so it has no figures.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, figure in drawn.items():
            figure.save(picture := out / f"{name}.{format}")
            figure.save(out / f"{name}.tsv")
            print(f"{picture}: {figure.title}")
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from None
