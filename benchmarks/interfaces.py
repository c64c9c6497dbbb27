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

SURVIVAL = {"outcome": "event", "time": "time"}
COHORTS = {
    "lung_michigan": ({"outcome": "death"}, "lung_harvard", {"outcome": "dead"}),
    "breast_metabric489": (SURVIVAL, "breast_nki295", SURVIVAL),
    "breast_scanb400": (SURVIVAL, "breast_gse1992", SURVIVAL),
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


def fetch(site, path, body=None):
    method = "POST" if body else "GET"
    return lambda: site.http().request(method, f"/v1/{path}", json=body).raise_for_status()


def search(site, name, outcome):
    """Returns the library's result, the command's folder and the server's job."""
    client, (x, y), out = site.client(), cohort_files(name), site.folder / name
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
    client.download(found["http"], f"{out}-served")
    assert differences(out, Path(f"{out}-served")) == []
    return found["library"], out, found["http"].id


def lookups(site, name, result, out, job):
    timed(
        name,
        "opening, and a subtype",
        library=lambda: cams.load_result(out).subtype(1),
        command=command(site, "show", out, 1),
        http=fetch(site, f"subtypes/{job}-1"),
    )
    timed(
        name,
        "interactions",
        library=lambda: result.interactions,
        http=fetch(site, f"jobs/{job}/interactions?format=tsv"),
    )
    timed(
        name,
        "gene table",
        library=lambda: result.gene_table(7),
        command=command(site, "show", out, 7, "--genes"),
        http=fetch(site, f"subtypes/{job}-7/genes?format=tsv"),
    )
    timed(
        name,
        "a subtype's figures",
        library=lambda: cams.figures(result, 1),
        http=fetch(site, f"subtypes/{job}-1/page"),
    )
    timed(
        name,
        "report",
        library=lambda: cams.write_report(result, f"{out}.html"),
        http=fetch(site, f"jobs/{job}/report"),
    )


def models(site, name, result, out, job, other, outcome):
    client, own, new = site.client(), cohort_files(name)[0], cohort_files(other)
    timed(
        name,
        "prognosis",
        library=lambda: result.prognosis(7),
        command=command(site, "prognosis", out, subtype=7, out=f"{out}-7"),
        http=lambda: client.wait(client.submit(None, {"subtype_id": f"{job}-7"}, "prognosis")),
    )
    source = {"source_job_id": job} | outcome
    timed(
        name,
        "validation, with reading",
        library=lambda: cams.validate(result, cams.read_dataset(*new), **outcome),
        command=command(site, "validate", out, new[0], clinical=new[1], out=f"{out}-v", **outcome),
        http=lambda: client.wait(client.submit(client.create_dataset(*new), source, "validation")),
    )
    timed(
        name,
        "predicting its own patients",
        library=lambda: cams.predict(result, result.dataset),
        command=command(site, "predict", out, own),
        http=fetch(site, f"subtypes/{job}-1/predict", {"dataset_id": client.job(job).dataset_id}),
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
        for cohort, (outcome, *other) in COHORTS.items():
            found = search(site, cohort, outcome)
            lookups(site, cohort, *found)
            models(site, cohort, *found, *other)
        for model in ("bemma", "simtac"):
            differential(site, "endotoxin", model)
    print(pd.DataFrame(rows).to_string(index=False))
