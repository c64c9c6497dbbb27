"""`cams prognosis` and `cams validate`: the commands that build on a search's result folder."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cams.model.portable import SubtypeModel
from cams.prognosis.parameters import PrognosisParameters
from cams.reading.options import ReadOptions
from cams.validation.parameters import ValidationParameters
from cams_cli.flags import with_flags
from cams_cli.jobs import OutFolder, Server, Threads, run_job, say
from cams_cli.progress import progress_bar
from cams_cli.reading import AnnotationFile, ClinicalFiles, ExpressionFiles, with_read_options
from cams_cli.run import say_inputs
from cams_core.errors import InputError

if TYPE_CHECKING:
    from cams.reading.dataset import Dataset
    from cams.search.result import SearchResult

Subtype = Annotated[
    str | None,
    typer.Option(
        "--subtype", metavar="ID", help="A SubtypeID, a rank or `cohort`; by default the best."
    ),
]


def prognosis(
    result_dir: Annotated[Path, typer.Argument(help="A folder that `cams run` wrote.")],
    out: OutFolder,
    subtype: Subtype = None,
    threads: Threads = None,
    server: Server = None,
) -> None:
    """Build the prognostic model of any subtype. --server needs a search that ran there."""
    _check_apart(result_dir, out)
    search = _search(result_dir)
    row = search.index(subtype or 1)
    parameters = PrognosisParameters(
        subtype_id=search.subtype_id(max(row, 0)), whole_cohort=row < 0
    )
    if server:
        from cams.client.client import Client

        with Client(server) as client, progress_bar() as progress:
            client.download(
                client.wait(client.submit(None, parameters, "prognosis"), progress), out
            )
    else:
        _run_here("prognosis", parameters, search.dataset, result_dir, search, out, threads)
    _conclude(out)


@with_read_options()
@with_flags(
    ValidationParameters,
    "parameters",
    skip=["subtype_id", "source_job_id", "whole_cohort", "model"],
)
def validate(
    result_dir: Annotated[
        Path, typer.Argument(help="A folder that `cams run` wrote, or a model's JSON file.")
    ],
    expression: ExpressionFiles,
    out: OutFolder,
    subtype: Subtype = None,
    clinical: ClinicalFiles = None,
    annotation: AnnotationFile = None,
    server: Server = None,
    *,
    parameters: ValidationParameters,
    options: ReadOptions,
) -> None:
    """Place new patients in a subtype, and test whether it and its prognosis replicate."""
    from cams.reading.read import read_dataset

    _check_apart(result_dir, out)
    model = _stored_model(result_dir, subtype)
    if model is None and not server:
        search, parameters = (
            _search(result_dir),
            parameters.model_copy(update={"subtype_id": subtype}),
        )
        dataset = read_dataset(expression, clinical or (), annotation, options)
        _run_here("validation", parameters, dataset, result_dir, search, out, 1)
    else:
        model = model or _search(result_dir).model(subtype or 1)
        parameters = parameters.model_copy(update={"model": model})
        run_job(
            "validation", parameters, out, expression, clinical, annotation, options, server=server
        )
    _conclude(out)


def _check_apart(source: Path, out: Path) -> None:
    if source.resolve() == out.resolve() or source.resolve().parent == out.resolve() / "models":
        raise InputError("The search's own folder cannot take these results. Choose another.")


def _search(folder: Path) -> "SearchResult":
    from cams.search.result import SearchResult

    return SearchResult.load(folder)


def _stored_model(path: Path, subtype: str | None) -> SubtypeModel | None:
    """The model in a file, or in a result folder that was passed on without its dataset."""
    if path.is_file():
        files = [path]
    elif not (path / "dataset").is_dir():
        files = sorted(path.glob("models/*.json"))
    else:
        return None
    for model in map(SubtypeModel.load, files):
        names = model.subtype_id, model.subtype_id.rpartition("-")[2]
        if (subtype or "1") in names or (subtype is None and len(files) == 1):
            return model
    if path.is_file():
        raise InputError("The model in this file is not that of the subtype given by --subtype.")
    return None


def _run_here(
    kind: str,
    parameters: Any,
    dataset: "Dataset",
    folder: Path,
    search: "SearchResult",
    out: Path,
    threads: int | None,
) -> None:
    from cams.jobs.kind import Inputs, Source
    from cams.jobs.local import run_to_folder
    from cams.kinds import KINDS

    inputs = Inputs(dataset, Source(folder, search.dataset))
    with progress_bar() as progress:
        run_to_folder(KINDS[kind], inputs, parameters, out, threads, progress)


def _conclude(out: Path) -> None:
    result = json.loads((out / "result.json").read_bytes())
    if result["kind"] == "prognosis":
        say(*result["prognosis"]["notes"])
    else:
        say_inputs(result)
        if len(result["patients"]) == 1:
            say(_placed(result["patients"][0], result["risk_scale"]))
    say("", f"Verdict: {result['verdict']}", result["sentence"], "")
    print(f"Results are in {out}; open {out / 'report.html'}.")


def _placed(patient: dict[str, Any], scale: str | None) -> str:
    side = "inside" if patient["member"] else "outside"
    line = f"{patient['sample']} is {side} the subtype (confidence {patient['confidence']:.2f})."
    if patient["risk_group"] and scale:
        risk = f"{scale.replace('_', ' ')} {patient['risk']:.2f}"
        line += f" Risk: {risk}, in the {patient['risk_group']} group."
    return line
