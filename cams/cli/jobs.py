"""What the commands that run a job share."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

OutFolder = Annotated[
    Path,
    typer.Option(
        "--out", help="The result folder. An earlier result in it moves to its folder 'earlier'."
    ),
]
Threads = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="By default all cores. It never changes the result."),
]
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Run on this CAMS server, with the token in CAMS_TOKEN."),
]


def say(*paragraphs: str) -> None:
    for paragraph in paragraphs:
        print(textwrap.fill(paragraph, 100, break_long_words=False, break_on_hyphens=False))
