"""What the commands that run a job share."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from cams.reading.options import ReadOptions
from cams_cli.progress import progress_bar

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


def run_job(
    kind: str,
    parameters: BaseModel,
    out: Path,
    expression: Sequence[Path],
    clinical: Sequence[Path] | None,
    annotation: Path | None,
    options: ReadOptions,
    *,
    gene_sets: Path | None = None,
    threads: int | None = None,
    server: str | None = None,
) -> None:
    """Run a job here or on `server`, with a progress bar. Either way `out` gets the same files."""
    if server:
        from cams.client.client import Client

        with Client(server) as client, progress_bar() as progress:
            files = expression, clinical, annotation, gene_sets
            job = client.run(kind, parameters, out, *files, options=options, progress=progress)
        say(f"The server keeps this job as {job.id}, and its dataset as {job.dataset_id}.")
        return

    from cams.jobs.kind import Inputs
    from cams.jobs.local import run_to_folder
    from cams.kinds import KINDS
    from cams.reading.read import read_dataset

    inputs = Inputs(read_dataset(expression, clinical or (), annotation, options, gene_sets))
    with progress_bar() as progress:
        run_to_folder(KINDS[kind], inputs, parameters, out, threads, progress)


def say(*paragraphs: str) -> None:
    for paragraph in paragraphs:
        print(textwrap.fill(paragraph, 100, break_long_words=False, break_on_hyphens=False))
