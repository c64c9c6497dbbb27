"""`cams run`: a subtype search, from files to a result folder."""

import json
from pathlib import Path

from cams.cli.flags import with_flags
from cams.cli.jobs import OutFolder, Server, Threads, say
from cams.cli.progress import progress_bar
from cams.cli.reading import AnnotationFile, ClinicalFiles, ExpressionFiles, with_read_options
from cams_analyses.search_parameters import SearchParameters
from cams_io.options import ReadOptions


@with_read_options()
@with_flags(SearchParameters, "parameters", skip=["patient_groups"])
def run(
    expression: ExpressionFiles,
    out: OutFolder,
    clinical: ClinicalFiles = None,
    annotation: AnnotationFile = None,
    threads: Threads = None,
    server: Server = None,
    *,
    parameters: SearchParameters,
    options: ReadOptions,
) -> None:
    """Search for subtypes inside which genes predict an outcome."""
    from cams_analyses.kind import Inputs
    from cams_analyses.local import run_to_folder
    from cams_analyses.search import SUBTYPE_SEARCH
    from cams_io.read import read_dataset

    dataset = read_dataset(expression, clinical or (), annotation, options)
    with progress_bar() as progress:
        run_to_folder(SUBTYPE_SEARCH, Inputs(dataset), parameters, out, threads, progress)
    _conclude(out)


def _conclude(out: Path) -> None:
    """Say what was analysed and what came of it, from the folder, wherever the job ran."""
    result = json.loads((out / "data" / "summary.json").read_bytes())
    reading, outcome = result["reading"], result["outcome"]
    say(f"Read {reading['genes']:,} genes by {reading['samples']:,} samples.", *reading["notes"])
    line = f"Outcome: {outcome['column']}, {outcome['kind']}, in {outcome['patients']:,} patients."
    if outcome["events"] is not None:
        line += f" The event is {outcome['event']} ({outcome['events']:,} patients)."
    say(line, *outcome["notes"], *result["notes"], "")
    say(f"Verdict: {result['verdict']}", result["sentence"], "")
    print(f"Results are in {out}; open {out / 'report.html'}.")
    if result["counts"]["associated"]:
        print(f"The top subtype: cams show {out} {result['prefix']}-1")
