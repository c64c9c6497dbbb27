"""The files and reading options that every command which reads a dataset takes."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cams.reading.options import ReadOptions
from cams_cli.flags import with_flags

ExpressionFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="EXPRESSION...",
        help="The expression matrix, or one count file per sample, or a folder of those.",
    ),
]
ClinicalFiles = Annotated[
    list[Path] | None,
    typer.Option("--clinical", help="A clinical table. Repeat it for patient and sample tables."),
]
AnnotationFile = Annotated[
    list[Path] | None,
    typer.Option("--annotation", help="A table from probe ids to gene symbols; one a platform."),
]

with_read_options = partial(with_flags, ReadOptions, "options")
