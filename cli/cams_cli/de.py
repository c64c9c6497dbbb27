"""`cams de` and `cams modules`: test and cluster genes together."""

from pathlib import Path
from typing import Annotated

import typer

from cams.differential.parameters import DifferentialParameters
from cams.reading.options import ReadOptions
from cams_cli.flags import with_flags
from cams_cli.jobs import InputFiles, OutFolder, Server, Threads, run_job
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
    gene_sets: Annotated[
        Path | None, typer.Option(help="A GMT file of gene sets, to test in each contrast.")
    ] = None,
    threads: Threads = None,
    server: Server = None,
    *,
    parameters: DifferentialParameters,
    options: ReadOptions,
) -> None:
    """Test and cluster the genes of a replicated experiment."""
    from cams.differential.plan import DIFFERENTIAL_EXPRESSION

    files = InputFiles(expression, design, annotation, options, gene_sets)
    run_job(DIFFERENTIAL_EXPRESSION, parameters, out, files, threads=threads, server=server)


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
    from cams.search.result import SearchResult

    search = SearchResult.load(result_dir)
    full_id = search.subtype_id(search.index(subtype_id))
    parameters = DifferentialParameters(subtype_id=full_id, **settings.model_dump())
    kind = DIFFERENTIAL_EXPRESSION
    run_job(kind, parameters, out, source=search, source_path=result_dir, threads=threads)
