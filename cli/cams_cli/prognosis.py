"""`cams prognosis`, `validate` and `predict`: the commands that build on a search or its model."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer

from cams.model.parameters import OfSubtype
from cams.model.portable import SubtypeModel
from cams.model.remark.parameters import RemarkChoices
from cams.prognosis.parameters import PrognosisParameters
from cams.reading.options import ReadOptions
from cams.validation.parameters import ValidationParameters
from cams_cli.flags import with_flags
from cams_cli.jobs import InputFiles, OutFolder, Server, Threads, run_job
from cams_cli.reading import AnnotationFile, ClinicalFiles, ExpressionFiles, with_read_options
from cams_core.errors import InputError, validated

Subtype = Annotated[
    str | None,
    typer.Option(
        "--subtype", metavar="ID", help="A SubtypeID, a rank or `cohort`; by default the best."
    ),
]
ModelSource = Annotated[
    Path, typer.Argument(help="The folder of a search or a validation, or a model's JSON file.")
]
Signatures = Annotated[
    Path | None, typer.Option(help="A GMT file of your own gene lists, to judge beside the model.")
]
Chosen = TypeVar("Chosen", bound=RemarkChoices)


@with_flags(PrognosisParameters, "parameters", skip=[*OfSubtype.model_fields, "signatures"])
def prognosis(
    result_dir: Annotated[Path, typer.Argument(help="A folder that `cams run` wrote.")],
    out: OutFolder,
    subtype: Subtype = None,
    signatures: Signatures = None,
    threads: Threads = None,
    server: Server = None,
    *,
    parameters: PrognosisParameters,
) -> None:
    """Report a subtype's or the cohort's model as REMARK asks. --server needs its own search."""
    from cams.prognosis.plan import PROGNOSIS
    from cams.search.result import SearchResult

    search = SearchResult.load(result_dir)
    row = search.index(subtype or 1)
    # Its SubtypeID names the search on a server, for the whole cohort too.
    parameters = _with_signatures(parameters, signatures).model_copy(
        update={"subtype_id": search.subtype_id(row or 0), "whole_cohort": row is None}
    )
    how: dict[str, Any] = {"threads": threads, "server": server}
    run_job(PROGNOSIS, parameters, out, source=search, source_path=result_dir, **how)


@with_read_options()
@with_flags(
    ValidationParameters,
    "parameters",
    skip=["subtype_id", "source_job_id", "whole_cohort", "model", "signatures", "by_study"],
)
def validate(
    result_dir: ModelSource,
    expression: ExpressionFiles,
    out: OutFolder,
    subtype: Subtype = None,
    clinical: ClinicalFiles = None,
    annotation: AnnotationFile = None,
    signatures: Signatures = None,
    server: Server = None,
    *,
    parameters: ValidationParameters,
    options: ReadOptions,
) -> None:
    """Place new patients in a subtype, and test whether its interaction and prognosis replicate."""
    from cams.search.result import SearchResult
    from cams.validation.plan import VALIDATION

    model, search = _stored_model(result_dir, subtype, parameters.program), None
    if model is None and server:
        model = _searched_model(result_dir, subtype, parameters.program)
    elif model is None:
        search = SearchResult.load(result_dir)
    parameters = _with_signatures(parameters, signatures).model_copy(
        update={"model": model} if model else {"subtype_id": subtype}
    )
    files = InputFiles(expression, clinical, annotation, options)
    run_job(
        VALIDATION, parameters, out, files, source=search, source_path=result_dir, server=server
    )


@with_read_options(normalise="each")
def predict(
    result_dir: ModelSource,
    expression: ExpressionFiles,
    subtype: Subtype = None,
    annotation: AnnotationFile = None,
    scaling: Annotated[
        Literal["auto", "discovery"], typer.Option(help="discovery takes the values as they are.")
    ] = "auto",
    *,
    options: ReadOptions,
) -> None:
    """Print each patient's place and risk, which are the same alone and in any batch."""
    from cams.reading.read import read_dataset
    from cams.tables import write_table
    from cams.validation.prediction import predicted
    from cams.validation.result import patient_table

    model = _stored_model(result_dir, subtype) or _searched_model(result_dir, subtype)
    prediction = predicted(model, read_dataset(expression, (), annotation, options), scaling)
    for note in prediction.notes:
        print(note, file=sys.stderr)
    write_table(patient_table(prediction), sys.stdout.buffer)


def _with_signatures(parameters: Chosen, path: Path | None) -> Chosen:
    from cams.reading.gene_sets import read_gmt

    given = parameters.model_dump(exclude_unset=True)
    return validated(type(parameters), given | {"signatures": read_gmt(path) if path else {}})


def _searched_model(path: Path, subtype: str | None, program: str | None = None) -> SubtypeModel:
    from cams.search.result import SearchResult

    search = SearchResult.load(path)
    chosen = ValidationParameters(subtype_id=subtype, program=program).chosen(search.benefiting)
    return search.model(chosen, program)


def _stored_model(
    path: Path, subtype: str | None, program: str | None = None
) -> SubtypeModel | None:
    """The model in a file, a validation's folder, or a folder passed on without its dataset."""
    from cams.jobs.manifest import read_manifest
    from cams.search.documents import SubtypeName
    from cams.search.result import SearchResult

    if path.is_file():
        files = [path]
    elif not (path / "dataset").is_dir() or read_manifest(path).kind != SearchResult.kind_name():
        files = sorted(path.glob("models/*.json"))
    else:
        return None
    for model in map(SubtypeModel.load, files):
        names = model.subtype_id, SubtypeName.of(model.subtype_id).rank
        named = (subtype or "1") in names or (subtype is None and len(files) == 1)
        if named and (program is None or model.carries(program)):
            return model
    if files and program is not None:
        raise InputError(
            "No model here has that subtype and --program. Give the search's whole folder."
        )
    if path.is_file():
        raise InputError("The model in this file is not that of the subtype given by --subtype.")
    return None
