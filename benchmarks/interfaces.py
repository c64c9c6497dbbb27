"""Wall seconds of each feature through the library, the command line and HTTP, on real data.

The library and the server are warm, and each command pays for its own start-up. A search must give
the same files on three threads as on the server's two.
"""

import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import cams
from tests.public import cohort_files, timecourse_files
from tests.service.cohorts import QUICK_SEARCH, differences, write_cohort
from tests.service.installation import Installation

COHORTS = {
    "lung_michigan": ({"outcome": "death"}, "lung_harvard", {"outcome": "dead"}),
    "breast_vantveer": ({"outcome": "class", "event": "DM"}, "breast_vantveer_validation", {}),
}
rows = []


def timed(data, feature, **interfaces):
    """Run the feature through each interface, and return what each gave."""
    row, results = {"data": data, "feature": feature}, {}
    for name, work in interfaces.items():
        start = time.perf_counter()
        results[name] = work()
        row[name] = round(time.perf_counter() - start, 2)
    rows.append(row)
    print(row, flush=True)
    return results


def command(site, *words, **flags):
    def work():
        given = [part for name, value in flags.items() for part in (f"--{name}", value)]
        done = site.command(*words, *given)
        assert done.returncode == 0, done.stderr

    return work


def subtypes(site, name, outcome, other, other_outcome):
    client, (x, y), new, out = (
        site.client(),
        cohort_files(name),
        cohort_files(other),
        site.folder / name,
    )
    read = timed(
        name,
        "reading",
        library=lambda: cams.read_dataset(x, y),
        command=command(site, "inspect", x, clinical=y),
        http=lambda: client.dataset(client.create_dataset(x, y), wait=True),
    )
    found = timed(
        name,
        "search",
        library=lambda: cams.find_subtypes(read["library"], **outcome),
        command=command(site, "run", x, clinical=y, out=out, threads=3, **outcome),
        http=lambda: client.wait(client.submit(read["http"], outcome)),
    )
    result, job = found["library"], found["http"]
    client.download(job, f"{out}-served")
    assert differences(out, Path(f"{out}-served")) == []
    print(f"{name}: {job.verdict}, identical through the command and HTTP")
    timed(
        name,
        "gene table",
        library=lambda: result.gene_table(7),
        command=command(site, "show", out, 7, "--genes"),
        http=lambda: (
            site.http().get(f"/v1/subtypes/{job.id}-7/genes?format=tsv").raise_for_status()
        ),
    )
    timed(
        name,
        "prognosis",
        library=lambda: result.prognosis(7),
        command=command(site, "prognosis", out, subtype=7, out=f"{out}-7"),
        http=lambda: client.wait(client.submit(None, {"subtype_id": f"{job.id}-7"}, "prognosis")),
    )
    source = {"source_job_id": job.id} | other_outcome
    timed(
        name,
        "validation, with reading",
        library=lambda: cams.validate(result, cams.read_dataset(*new), **other_outcome),
        command=command(
            site, "validate", out, new[0], clinical=new[1], out=f"{out}-new", **other_outcome
        ),
        http=lambda: client.wait(client.submit(client.create_dataset(*new), source, "validation")),
    )
    timed(
        name,
        "report",
        library=lambda: cams.write_report(result, f"{out}.html"),
        http=lambda: site.http().get(f"/v1/jobs/{job.id}/report").raise_for_status(),
    )


def differential(site, name, model):
    x, y = timecourse_files(name)
    client, question = site.client(), {"treatment": "treatment", "time": "time", "model": model}
    timed(
        name,
        model,
        library=lambda: cams.differential_expression(cams.read_dataset(x, y), **question),
        command=command(site, "de", x, design=y, out=site.folder / model, **question),
        http=lambda: client.wait(
            client.submit(client.create_dataset(x, y), question, "differential_expression")
        ),
    )


if __name__ == "__main__":
    with TemporaryDirectory() as name, chdir(name), Installation(Path(name), module="cams") as site:
        small, client = write_cohort(site.serve().folder), site.client()
        client.wait(client.submit(client.create_dataset(*small), QUICK_SEARCH))
        cams.write_report(cams.find_subtypes(cams.read_dataset(*small), **QUICK_SEARCH), "r.html")
        for cohort, details in COHORTS.items():
            subtypes(site, cohort, *details)
        for model in ("bemma", "simtac"):
            differential(site, "endotoxin", model)
    print(pd.DataFrame(rows).to_string(index=False))
