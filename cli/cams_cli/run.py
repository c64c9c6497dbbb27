"""`cams run`: a subtype search, from files to a result folder."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from cams.reading.options import ReadOptions
from cams.search.parameters import SearchParameters
from cams.wording import counted
from cams_cli.flags import with_flags
from cams_cli.jobs import OutFolder, Server, Threads, run_job, say
from cams_cli.reading import AnnotationFile, ClinicalFiles, ExpressionFiles, with_read_options


@with_read_options()
@with_flags(SearchParameters, "parameters", skip=["patient_groups"])
def run(
    expression: ExpressionFiles,
    out: OutFolder,
    clinical: ClinicalFiles = None,
    annotation: AnnotationFile = None,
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
    files = expression, clinical, annotation
    run_job(
        "subtype_search",
        parameters,
        out,
        *files,
        options,
        gene_sets=gene_sets,
        threads=threads,
        server=server,
    )
    _conclude(out)


def say_inputs(result: dict[str, Any]) -> None:
    """Say how the data and the outcome of a result were understood."""
    reading, outcome = result["reading"], result["outcome"]
    shape = f"{counted(reading['genes'], 'gene')} by {counted(reading['samples'], 'sample')}"
    say(f"Read {shape}.", *reading["notes"])
    if outcome:
        patients = counted(outcome["patients"], "patient")
        line = f"Outcome: {outcome['column']}, {outcome['kind']}, in {patients}."
        if outcome["events"] is not None:
            line += f" The event is {outcome['event']} ({counted(outcome['events'], 'patient')})."
        say(line, *outcome["notes"])
    say(*result["notes"])


def _conclude(out: Path) -> None:
    """Say what was analysed and what came of it, from the folder, wherever the job ran."""
    result = json.loads((out / "data" / "summary.json").read_bytes())
    say_inputs(result)
    say("", f"Verdict: {result['verdict']}", result["sentence"], "")
    found = result["verdict"] in ("subtype_specific", "subtype_associated")
    if (path := out / "data" / "follow_up.json").is_file():
        follow_up = json.loads(path.read_bytes())
        say(follow_up["honest"]["sentence"])
        if found:
            top = follow_up["families"][0]
            say(*(f"{top['subtype_id']}: {warning}" for warning in top["warnings"]))
        say("")
    print(f"Results are in {out}; open {out / 'report.html'}.")
    if found:
        print(f"The top subtype: cams show {out} {result['prefix']}-1")
    elif result["verdict"] == "cohort_wide":
        print(f"The whole cohort's genes: cams show {out} cohort")
