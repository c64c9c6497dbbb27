"""CPU seconds and peak memory of a default `cams run` with a survival outcome, on one thread.

A case is a public cohort, or GENESxPATIENTS for a simulated one with a planted subtype.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

import cams
from cams.jobs.kind import Inputs
from cams.search.parameters import SearchParameters
from cams.search.plan import SearchPlan
from cams_core.cosets import MOVES
from cams_core.overlap import distinct_splits
from cams_core.simulate import background, plant_subtype
from cams_core.stages import one_blas_thread, peak_bytes, total_seconds
from cams_core.whitening import LARGE_COHORT, RANK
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


def files_of(case, folder, z):
    if case[0].isdigit():
        return simulated(folder, *map(int, case.split("x")), z)
    return cohort_files(case)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measured(files, source, out, *flags):
    """Run the packages in the folder `source`. Gives CPU seconds, peak GiB and the progress."""
    words = ["run", files[0], "--clinical", files[1], "--outcome", "event", "--time", "time"]
    command = [sys.executable, "-m", "cams", *words, "--threads", "1", "--out", out, *flags]
    packages = [source, *(source / name for name in ("cli", "api", "worker", "migrations"))]
    options = {"env": os.environ | {"PYTHONPATH": os.pathsep.join(map(str, packages))}}
    options |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=source, **options) as child:
        bar = [(line.strip(), cpu_seconds(child.pid)) for line in child.stderr if line[3:4] == "%"]
        usage = os.wait4(child.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, bar


def bare_seconds(result):
    """The products that the two tests and N01 are defined by, at the rate of a plain large one.

    A split's are those of its smaller side and of the whitening's axes, or of its flips' signs.
    """
    members, null = result.findings.subtypes.members, result.findings.null
    sizes, patients = members.sum(axis=1), members.shape[1]
    smaller = np.minimum(sizes, patients - sizes)[distinct_splits(members)[0]]
    rows = (smaller + RANK).sum() * len(null["plain"]) + sizes.sum() * 51
    signs = MOVES if patients > LARGE_COHORT else patients
    rows += len(smaller) * signs * len(null.get("contrast", []))
    square = np.ones((1000, 1000), np.float32)
    with one_blas_thread():
        each = min(timeit.repeat(lambda: square @ square, timer=time.process_time, number=2)) / 2e9
    return rows * len(result.cohort.expression) * each


def explain(out, bar):
    result = cams.load_result(out)
    parameters = SearchParameters(outcome="event", time="time")
    stages = SearchPlan(Inputs(result.dataset), parameters).stages
    start, spent = bar[0][1], bar[-1][1] - bar[0][1]
    search = next(at for line, at in bar if "Ranking" in line) - start
    print(
        f"  The search took {search:.0f} s, {search / bare_seconds(result):.1f} times the bare "
        f"products, and all stages {spent:.0f} s. "
        f"Estimates: {total_seconds(stages):.0f} s, {peak_bytes(stages) / 2**30:.2f} GiB."
    )
    for line, at in bar:
        print(f"  {(at - start) / spent:4.0%} of that at {line}", flush=True)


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
                files = files_of(case, folder, given.z)
                seconds, peak, bar = measured(files, source, folder / case)
                verdict = json.loads((folder / case / "result.json").read_text())["verdict"]
                print(f"{source} {case}: {seconds:.0f} s, {peak:.2f} GiB, {verdict}", flush=True)
                if source == Path.cwd():
                    explain(folder / case, bar)
