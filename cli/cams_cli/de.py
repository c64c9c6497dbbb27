"""`cams de` and `cams modules`: test and cluster genes together."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cams.differential.parameters import DifferentialParameters
from cams.reading.options import ReadOptions
from cams_cli.flags import with_flags
from cams_cli.jobs import OutFolder, Server, Threads, run_job, say
from cams_cli.progress import progress_bar
from cams_cli.reading import AnnotationFile, ExpressionFiles, with_read_options
from cams_core.mixture.settings import MixtureSettings

DesignFiles = Annotated[
    list[Path] | None,
    typer.Option("--design", help="A table with a row per sample, unless EXPRESSION holds one."),
]


@with_read_options(keep_samples="all")
@with_flags(DifferentialParameters, "parameters", skip=["subtype_id"])
def de(
    expression: ExpressionFiles,
    out: OutFolder,
    design: DesignFiles = None,
    annotation: AnnotationFile = None,
    threads: Threads = None,
    server: Server = None,
    *,
    parameters: DifferentialParameters,
    options: ReadOptions,
) -> None:
    """Test and cluster the genes of a replicated experiment."""
    files = expression, design, annotation
    run_job(
        "differential_expression", parameters, out, *files, options, threads=threads, server=server
    )
    _conclude(out)


@with_flags(MixtureSettings, "settings", skip=["fdr", "evidence"])
def modules(
    result_dir: Annotated[Path, typer.Argument(help="A folder that `cams run` wrote.")],
    subtype_id: Annotated[str, typer.Argument(help="A SubtypeID, or a rank.")],
    out: OutFolder,
    threads: Threads = None,
    *,
    settings: MixtureSettings,
) -> None:
    """Group a subtype's outcome genes into modules."""
    from cams.differential.plan import DIFFERENTIAL_EXPRESSION
    from cams.jobs.kind import Inputs, Source
    from cams.jobs.local import run_to_folder
    from cams.search.result import SearchResult

    search = SearchResult.load(result_dir)
    full_id = search.subtype_id(index) if (index := search.index(subtype_id)) >= 0 else subtype_id
    parameters = DifferentialParameters(subtype_id=full_id, **settings.model_dump())
    inputs = Inputs(search.dataset, Source(result_dir, search.dataset))
    with progress_bar() as progress:
        run_to_folder(DIFFERENTIAL_EXPRESSION, inputs, parameters, out, threads, progress)
    _conclude(out)


def _conclude(out: Path) -> None:
    result = json.loads((out / "result.json").read_bytes())
    reading = result["reading"]
    say(f"Read {reading['genes']:,} genes by {reading['samples']:,} samples.", *reading["notes"])
    say(*result["notes"], "", result["sentence"], "")
    print(f"Results are in {out}; open {out / 'report.html'}.")
