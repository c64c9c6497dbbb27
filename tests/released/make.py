"""Make the fixtures, and record what the release gives for them.

    python -m tests.released.make

It runs only in a checkout whose source is the release's: copy this folder into one. A failing test
is never a reason to make the fixtures with later code, as users still hold the release's files.
"""

import getpass
import io
import json
import lzma
import shutil
import socket
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from zipfile import ZipFile

import numpy as np
import pandas as pd

import cams
from tests.needs import ROOT
from tests.released import analyses, reading
from tests.released.analyses import DIFFERENTIAL, FOLLOWING, SAMPLER, SEARCHES, command
from tests.service.installation import Installation

RELEASE = "615d8c3"
GENES = pd.Index([f"G{number}" for number in range(200)], name="gene")


def write_cohort(folder, prefix, patients, seed):
    """In half of the patients genes 0 to 24 are raised; only there do 25 to 49 rise with risk."""
    random = np.random.default_rng(seed)
    inside = np.arange(patients) < patients // 2
    risk = random.normal(size=patients)
    values = random.normal(8, 1, (len(GENES), patients))
    values[:25, inside] += 3
    values[25:50] += np.where(inside, 1.3, -0.7) * risk
    if not prefix:
        # These are kept, but a stricter limit on missing values would drop them and shift rows.
        for gene in (0, 7, 18, 30, 77):
            values[gene, random.choice(patients, round(0.15 * patients), replace=False)] = np.nan
        values[3, ::3] = np.nan  # This one is left out, and so is the next.
        values[60] = 8
    death = 30 * np.exp(-1.2 * risk) * random.weibull(3, patients)
    last_seen = random.uniform(40, 150, patients)
    samples = pd.Index([f"{prefix[:1].upper()}P{n:03d}" for n in range(patients)], name="sample")
    clinical = pd.DataFrame(
        {
            "died": pd.array((death <= last_seen).astype(int), "Int64"),
            "months": np.minimum(death, last_seen).round(1) + 0.5,
            "relapse": np.where(risk + random.normal(0, 0.3, patients) > 0, "yes", "no"),
            "response": (risk + random.normal(0, 0.3, patients)).round(2),
            "age": random.integers(35, 80, patients),
            "stage": random.choice(["I", "II", "III"], patients),
            "site": random.choice(["north", "south"], patients),
        },
        samples,
    )
    if not prefix:
        clinical.loc[samples[[2, 11, 55]], ["died", "relapse", "response"]] = None
    pd.DataFrame(values.round(2), GENES, samples).to_csv(
        folder / f"{prefix}expression.tsv", sep="\t"
    )
    clinical.to_csv(folder / f"{prefix}clinical.tsv", sep="\t")


def write_inputs(folder):
    folder.mkdir(parents=True)
    write_cohort(folder, "", 80, seed=1)
    write_cohort(folder, "new_", 60, seed=2)
    symbols = pd.Series([f"SYM{number}" for number in range(len(GENES))], GENES, name="symbol")
    symbols.to_csv(folder / "annotation.tsv", sep="\t")
    sets = {"RAISED": symbols.iloc[:20], "RISK": symbols.iloc[25:45], "MIXED": symbols.iloc[::6]}
    lines = ["\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()]
    (folder / "sets.gmt").write_text("".join(lines))

    design = pd.DataFrame(
        {"condition": np.repeat(["control", "cold"], 6), "hour": np.tile([0, 0, 0, 6, 6, 6], 2)},
        pd.Index([f"A{number:02d}" for number in range(12)], name="sample"),
    )
    values = np.random.default_rng(3).normal(8, 0.4, (60, 12))
    values[:10, 6:] += 2
    values[10:18, 9:] -= 2
    pd.DataFrame(values.round(2), GENES[:60], design.index).to_csv(folder / "arrays.tsv", sep="\t")
    design.to_csv(folder / "design.tsv", sep="\t")


def flags(parameters):
    for name, value in parameters.items():
        name = name.replace("_", "-")
        if value is False:
            yield f"--no-{name}"
        else:
            yield from (f"--{name}={one}" for one in (value if type(value) is list else [value]))


def write_folders(root):
    expression, clinical, annotation, sets = analyses.cohort_files(Path())
    cohort = [expression, "--clinical", clinical, "--annotation", annotation, "--gene-sets", sets]
    first = {name: ["run", *cohort, *flags(chosen)] for name, chosen in SEARCHES.items()}
    first["de"] = ["de", "inputs/arrays.tsv", "--design=inputs/design.tsv", *flags(DIFFERENTIAL)]
    second = FOLLOWING | {"modules": ["modules", "survival", "1", *flags(SAMPLER)]}
    with ThreadPoolExecutor(2) as pool:
        for batch in first, second:
            list(pool.map(lambda one: command(root, *one[1], "--out", one[0]), batch.items()))
    cams.load_result(root / "survival").model(1).save(root / "model.json")


def fill_server(client, root):
    """Run a job of each kind, and return the ids of all that was made."""
    inputs = root / "inputs"
    cohort = client.create_dataset(*analyses.cohort_files(root))
    new = client.create_dataset(inputs / "new_expression.tsv", inputs / "new_clinical.tsv")
    arrays = client.create_dataset(
        inputs / "arrays.tsv", inputs / "design.tsv", options={"keep_samples": "all"}
    )
    search = client.wait(client.submit(cohort, SEARCHES["survival"], labels={"study": "pilot"}))
    jobs = {"search": search.id} | analyses.submit_following(client, search.id, new)
    subtypes = list(client.subtypes(search)["subtype_id"])
    for name, dataset, parameters in (
        ("de", arrays, DIFFERENTIAL),
        ("modules", None, SAMPLER | {"subtype_id": subtypes[0]}),
    ):
        jobs[name] = client.wait(client.submit(dataset, parameters, "differential_expression")).id
    project = client.request("GET", "/projects")["items"][0]["id"]
    client.request("POST", f"/projects/{project}/keys", {"name": "reader", "read_only": True})
    sets = client.upload(inputs / "sets.gmt")
    return {"jobs": jobs, "subtypes": subtypes, "new dataset": new.id, "gene sets": sets}


def routes(client, ids):
    """Every GET route under /v1, for everything that it applies to."""

    def figures(owner, **query):
        yield f"{owner}/figures?{urlencode(query)}".rstrip("?")
        for figure in client.items(f"{owner}/figures", **query):
            yield f"{owner}/figures/{figure['name']}?{urlencode(query | {'format': 'tsv'})}"

    yield from ("/session", "/webhooks", "/jobs", "/jobs?label=study=pilot")
    for resource in "/files", "/datasets", "/projects":
        yield resource
        yield from (f"{resource}/{item['id']}" for item in client.items(resource))
    yield from (f"/projects/{item['id']}/keys" for item in client.items("/projects"))
    for name, job_id in ids["jobs"].items():
        job = f"/jobs/{job_id}"
        parts = ["events", "report", "files", "files/result.json", "archive", "page"]
        if name == "search":
            parts += ["summary", "subtypes", "cohort/genes", "follow-up", "families"]
            parts += ["subtypes?format=tsv", "subtypes?gene=SYM23", "subtypes?patient=P002"]
        elif name in ("de", "modules"):
            gene = next(client.items(f"{job}/genes"))["gene"]
            parts += ["differential", "genes", "genes?format=tsv", f"genes/{gene}", "clusters"]
            parts += [f"co-clustering?gene={gene}", f"page?gene={gene}"]
            parts += [f"clusters/{row['cluster']}" for row in client.items(f"{job}/clusters")]
            yield from figures(job, gene=gene)
        yield from (job, *(f"{job}/{part}" for part in parts), *figures(job))
    for subtype in (f"/subtypes/{one}" for one in ids["subtypes"]):
        parts = ["genes", "genes?method=standard", "genes?method=svd", "family", "clinical"]
        parts += ["prognosis", "enrichment", "model", "page", "prognosis/page"]
        parts += [f"enrichment/page?gene_sets_file={ids['gene sets']}"]
        yield from (subtype, *(f"{subtype}/{part}" for part in parts), *figures(subtype))


def write_server(root, scratch):
    with Installation(scratch, module="cams", data_dir=root / "server") as installation:
        client, http = installation.serve().client(), installation.http()
        ids = fill_server(client, root)
        answers = {route: reading.answer(http, route) for route in routes(client, ids)}
        assert installation.api.terminate() == 0
    command(root, "backup", "backup", "--data-dir", "server")
    for folder in root / "server", root / "backup":
        for path in folder.iterdir():  # Caches and locks are made again.
            if path.name != "blobs" and not path.name.startswith("cams.db"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return {"ids": ids, "http": answers}


def check_anonymous(name, content, scratch):
    """No file may say where it was made, or by whom."""
    if content.startswith(b"PK\x03\x04"):
        with ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                check_anonymous(f"{name}/{member}", archive.read(member), scratch)
    user = getpass.getuser()
    places = [scratch.name, ROOT, sys.prefix, f"{Path.home()}/", f"/{user}/", f"{user}@"]
    host = socket.gethostname()
    for private in [*places, *([host] if len(host) > 6 else [])]:
        assert str(private).encode() not in content, f"{name} holds {private}"


def pack(root, scratch):
    with tarfile.open(analyses.FIXTURES, "w:xz", preset=9) as archive:
        for path in sorted(path for path in root.rglob("*") if path.is_file()):
            content = path.read_bytes()
            entry = tarfile.TarInfo(path.relative_to(root).as_posix())  # It has no owner.
            entry.size = len(content)
            entry.mtime = 1_700_000_000  # The server zips these files, and ZIP starts in 1980.
            check_anonymous(entry.name, content, scratch)
            archive.addfile(entry, io.BytesIO(content))


def main():
    compare = ["git", "diff", "--quiet", RELEASE, "--", ".", ":!tests/released"]
    if subprocess.run(compare, cwd=ROOT).returncode or ROOT not in Path(cams.__file__).parents:
        sys.exit(f"The fixtures must be made by the code of {RELEASE}.")
    with TemporaryDirectory() as name, ThreadPoolExecutor(1) as pool:
        scratch = Path(name)
        root = scratch / "fixtures"
        write_inputs(root / "inputs")
        server = pool.submit(write_server, root, scratch)
        write_folders(root)
        recorded = {
            "files": {one: reading.files(root / one) for one in analyses.FOLDERS},
            "opened": {one: reading.opened(root / one, scratch) for one in analyses.FOLDERS},
            "model": reading.predictions(cams.load_model(root / "model.json"), root),
            "search": reading.predictions(cams.load_result(root / "survival"), root),
        }
        content = json.dumps(recorded | server.result()).encode()
        check_anonymous("The record", content, scratch)
        pack(root, scratch)
        analyses.RECORDED.write_bytes(lzma.compress(content))


if __name__ == "__main__":
    main()
