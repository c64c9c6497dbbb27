"""A small cohort on disk, and the results that a toy job on it must have."""

import json

import numpy as np
import pandas as pd

from cams.jobs.kind import Inputs
from cams.jobs.manifest import MANIFEST
from cams.reading.read import read_dataset
from cams_core.stages import run_stages
from tests.service.toy import ToyParameters, ToyPlan

QUICK_SEARCH = {
    "outcome": "relapse",
    "shuffles": 2,
    "permutations": 99,
    "seed": 1,
    "max_subtypes": 40,
}


def write_cohort(folder, genes=300, patients=60):
    """In the first 25 patients 40 genes are raised, and 30 others predict relapse."""
    random = np.random.default_rng(7)
    values = random.normal(8, 1, (genes, patients))
    relapse = np.arange(patients) % 2
    values[:40, :25] += 3
    values[40:70, :25] += 2.5 * (relapse[:25] - 0.5)
    samples = pd.Index([f"PATIENT{number:03d}" for number in range(patients)], name="sample")
    names = pd.Index([f"GENE{number}" for number in range(genes)], name="gene")
    files = folder / "expression.tsv", folder / "clinical.tsv"
    pd.DataFrame(values.round(3), names, samples).to_csv(files[0], sep="\t")
    clinical = {"relapse": relapse, "months": random.uniform(1, 60, patients).round(1)}
    pd.DataFrame(clinical, samples).to_csv(files[1], sep="\t")
    return files


def undisturbed(files, parameters):
    """The toy job's digests, stage by stage, when it runs in this process."""
    plan = ToyPlan(Inputs(read_dataset(*files)), ToyParameters(**parameters | {"wait": 0}))
    return [arrays["digest"].tobytes().hex() for arrays in run_stages(plan.stages, 1).values()]


def digests(client, job):
    """Those of a toy job on a server, once it has succeeded."""
    return client.request("GET", f"/jobs/{client.wait(job).id}/files/result.json")["digests"]


def differences(first, second):
    """The files in which two result folders differ, but for a search's SubtypeIDs' prefix."""

    def contents(folder):
        prefix = json.loads((folder / "result.json").read_bytes()).get("prefix", "PREFIX")
        # Compressed parts of the report hold the prefix too, so only its presence is compared.
        found = {
            path.relative_to(folder).as_posix().replace(prefix, "PREFIX"): path.name
            == "report.html"
            or path.read_bytes().replace(prefix.encode(), b"PREFIX")
            for path in folder.rglob("*")
            if path.is_file()
        }
        # The manifest's files are sorted, so their order depends on the prefix.
        manifest = json.loads(found[MANIFEST])
        return found | {MANIFEST: manifest | {"files": sorted(manifest["files"])}}

    one, other = contents(first), contents(second)
    return sorted(name for name in one | other if one.get(name) != other.get(name))
