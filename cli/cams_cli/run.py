"""`cams run`: a subtype search, from files to a result folder."""

from pathlib import Path
from typing import Annotated

import typer

from cams.reading.options import ReadOptions
from cams.search.parameters import SearchParameters
from cams_cli.flags import with_flags
from cams_cli.jobs import InputFiles, OutFolder, Server, Threads, run_job
from cams_cli.reading import AnnotationFile, ClinicalFiles, ExpressionFiles, with_read_options
from cams_core.errors import validated


@with_read_options()
@with_flags(SearchParameters, "parameters", skip=["patient_groups", "signatures"])
def run(
    expression: ExpressionFiles,
    out: OutFolder,
    clinical: ClinicalFiles = None,
    annotation: AnnotationFile = None,
    signatures: Annotated[
        Path | None, typer.Option(help="A GMT file of your own gene lists, to test as programs.")
    ] = None,
    gene_sets: Annotated[
        Path | None, typer.Option(help="A GMT file, to test the leading families for enrichment.")
    ] = None,
    threads: Threads = None,
    server: Server = None,
    *,
    parameters: SearchParameters,
    options: ReadOptions,
) -> None:
    """Search for subtypes inside which genes predict an outcome."""
    from cams.reading.gene_sets import read_gmt
    from cams.search.plan import SUBTYPE_SEARCH

    if signatures:
        given = parameters.model_dump(exclude_unset=True)
        parameters = validated(SearchParameters, given | {"signatures": read_gmt(signatures)})
    files = InputFiles(expression, clinical, annotation, options, gene_sets)
    run_job(SUBTYPE_SEARCH, parameters, out, files, threads=threads, server=server)
