"""What the commands that run a job share."""

import shlex
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import BaseModel

from cams.reading.options import ReadOptions
from cams_cli.progress import progress_bar

if TYPE_CHECKING:
    from cams.jobs.kind import Kind
    from cams.jobs.result import Result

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


@dataclass(frozen=True)
class InputFiles:
    """The files of a dataset, and how to read them."""

    expression: Sequence[Path]
    clinical: Sequence[Path] | None
    annotation: Sequence[Path] | None
    options: ReadOptions
    gene_sets: Path | None = None


def run_job(
    kind: "Kind[Any, Any]",
    parameters: BaseModel,
    out: Path,
    files: InputFiles | None = None,
    *,
    source: "Result[Any] | None" = None,
    source_path: Path | None = None,
    threads: int | None = None,
    server: str | None = None,
) -> None:
    """Run a job here or on `server`, and say what came of it. `out` gets the same files either way.

    Args:
        files: By default the job runs on the dataset of `source`.
        source: The result that it builds on.
        source_path: The folder or the model file that it builds on, which `out` must not displace.
    """
    from cams.client.client import Client
    from cams.jobs.folder import check_folder, superseding
    from cams.jobs.local import run
    from cams.reading.read import read_dataset

    check_folder(out, kind.result.files, source_path)
    given = vars(files) if files else {"expression": None}
    with superseding(out) as saved_early:

        def announce(early: "Result[Any]") -> None:
            saved_early()
            say(early.sentence, f"That list is final, and is in {out} now. The analysis goes on.")
            sys.stdout.flush()

        def save_early(early: "Result[Any]") -> None:
            early.save(out)
            announce(early)

        if server:
            with Client(server) as client, progress_bar() as progress:
                job = client.run(
                    kind.name, parameters, out, **given, progress=progress, on_early=announce
                )
            say(f"The server keeps this job as {job.id}, and its dataset as {job.dataset_id}.")
            result = kind.result.load(out)
        else:
            dataset: Any = source.dataset if source and not files else read_dataset(**given)
            with progress_bar() as progress:
                result = run(kind, dataset, parameters, source, threads, progress, save_early)
                progress(1.0, "Writing results")
                result.save(out)
    say(*result.account())
    print(f"Results are in {out}; open {out / 'report.html'}.")
    if step := result.next_step(shlex.quote(str(out))):
        print(step)


def say(*paragraphs: str) -> None:
    for paragraph in paragraphs:
        print(textwrap.fill(paragraph, 100, break_long_words=False, break_on_hyphens=False))
