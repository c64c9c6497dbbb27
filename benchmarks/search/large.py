"""CPU seconds and peak memory of a default `cams run` with a survival outcome, on one thread.

A case is a public cohort, or GENESxPATIENTS for a simulated one with a planted subtype.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

from cams_core.simulate import background, plant_subtype
from tests.public import cohort_files

CASES = ["breast_metabric489", "16000x945", "2000x10000", "200x20000", "60000x1000"]


def simulated(folder, genes, patients, z):
    """In a quarter of the patients, 20 genes follow a hidden risk with about this z."""
    random = np.random.default_rng([genes, patients])
    truth = plant_subtype(
        background(random, genes, patients),
        random,
        patients=patients // 4,
        identifier_genes=min(60, genes // 8),
        shift=1.5,
        shift_in_deviations=True,
        outcome_genes=20,
        effect=4 * z / np.sqrt(patients),
    )
    death, end = random.exponential(np.exp(-2 * truth.outcome)), random.exponential(1, patients)
    samples = [f"P{number}" for number in range(patients)]
    clinical = {"sample": samples, "event": (death < end) * 1, "time": np.minimum(death, end)}
    files = folder / f"{genes}x{patients}.tsv", folder / f"{genes}x{patients}_clinical.tsv"
    table = pl.DataFrame(truth.expression, samples, orient="row")
    table.insert_column(0, pl.Series("gene", [f"G{number}" for number in range(genes)]))
    table.write_csv(files[0], separator="\t", float_precision=3)
    pd.DataFrame(clinical).to_csv(files[1], sep="\t", index=False)
    return files


def measured(files, source, out, *flags):
    """CPU seconds, peak GiB and the verdict, with the packages in the folder `source`."""
    words = ["run", files[0], "--clinical", files[1], "--outcome", "event", "--time", "time"]
    command = [sys.executable, "-m", "cams", *words, "--threads", "1", "--out", out, *flags]
    packages = [source, *(source / name for name in ("cli", "api", "worker", "migrations"))]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, packages))}
    with subprocess.Popen(command, cwd=source, env=environment, stdout=subprocess.DEVNULL) as child:
        usage = os.wait4(child.pid, 0)[2]
    verdict = json.loads((out / "result.json").read_text())["verdict"]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, verdict


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--z", type=float, default=10, help="0 for no signal")
    parser.add_argument("--sources", nargs="+", type=Path, default=[Path()], help="checkouts")
    given = parser.parse_args()
    for source in map(Path.resolve, given.sources):
        with TemporaryDirectory() as name:
            folder, few = Path(name), ["--max-subtypes", "5", "--permutations", "39"]
            measured(simulated(folder, 600, 310, 10), source, folder / "compiling", *few)
            for case in given.cases:
                shape = case.split("x") if case[0].isdigit() else None
                files = (
                    simulated(folder, *map(int, shape), given.z) if shape else cohort_files(case)
                )
                seconds, peak, verdict = measured(files, source, folder / case)
                print(f"{source} {case}: {seconds:.0f} s, {peak:.2f} GiB, {verdict}", flush=True)
