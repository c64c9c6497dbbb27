"""The search's speed at 41,000 genes x 123 patients, against bare float32 products in the same run.

Parts: `kernels` (scoring and N01 on one core), `whole` (`cams run`, from file to report, on all
cores) and `growth` (ten times the genes, patients or permutations).
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from cams.tables import write_table
from cams_core.cohort import Cohort
from cams_core.fdr.n01 import count_n01
from cams_core.machine import available_cores
from cams_core.outcome import Outcome
from cams_core.search import SubtypeSearch
from cams_core.settings import SearchSettings
from cams_core.simulate import background, plant_subtype
from cams_core.stages import one_blas_thread, run_stages
from tests.core.judged import WITHOUT_PROGRAMS

GENES, PATIENTS, LABELINGS = 41_000, 123, 500


def cohort(genes=GENES, patients=PATIENTS, effect=1.2):
    """With an effect, the slowest case: every permutation of both tests is run."""
    random = np.random.default_rng(7)
    values = background(random, genes, patients)
    return plant_subtype(
        values, random, patients=patients * 3 // 8, identifier_genes=100, effect=effect
    )


def search_of(truth, **settings):
    outcome = Outcome("binary", truth.outcome)
    return SubtypeSearch(Cohort(truth.expression, outcome), SearchSettings(**settings))


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def bare_products(sizes, columns, threads, genes=GENES):
    """Genes by patients times patients by columns, for each size, in cached blocks of genes."""
    block = 2048

    def products(share):
        out = np.empty((block, columns), np.float32)
        for size in share:
            left, right = np.ones((block, size), np.float32), np.ones((size, columns), np.float32)
            for start in range(0, genes, block):
                np.matmul(left[: genes - start], right, out=out[: genes - start])

    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        return seconds(
            lambda: list(pool.map(products, (sizes[i::threads] for i in range(threads))))
        )


def kernels():
    search = search_of(cohort(), max_subtypes=60, **WITHOUT_PROGRAMS)
    state = run_stages(search.stages[:1])
    sizes = [*state["candidates"]["members"].sum(axis=1), PATIENTS]
    run_stages(search.stages[1:2], earlier=state)
    ours = seconds(lambda: run_stages(search.stages[1:3], 1, earlier=state))
    bare = bare_products(sizes, 2 * LABELINGS, 1)
    print(f"association: {ours:.2f} s, bare {bare:.2f} s, {bare / ours:.0%} of its rate")

    inside = search.cohort.group(np.arange(PATIENTS) < 60)
    with one_blas_thread():
        random = np.random.default_rng(0)
        ours = seconds(lambda: count_n01(search.cohort, inside, 50, random), 20)
    bare = min(bare_products([60] * 10, 51, 1) for _ in range(5)) / 10
    print(f"N01: {1e3 * ours:.1f} ms, {ours / bare:.2f} times the product of its 51 labelings")


def cams_run(truth, *flags):
    """Wall seconds, cores kept busy, peak GiB and the verdict."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        frame = pd.DataFrame(truth.expression.round(4)).add_prefix("P")
        clinical = pd.DataFrame({"sample": frame.columns, "relapse": truth.outcome.astype(int)})
        frame.insert(0, "gene", [f"G{index}" for index in frame.index])
        write_table(frame, folder / "x.tsv")
        write_table(clinical, folder / "y.tsv")
        del frame
        words = ["run", "x.tsv", "--clinical", "y.tsv", "--outcome", "relapse", "--out", "out"]
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "cams", *words, *flags],
            cwd=folder,
            stdout=subprocess.PIPE,
            text=True,
        ) as child:
            verdict = next(line for line in child.stdout.readlines() if line.startswith("Verdict"))
            usage = os.wait4(child.pid, 0)[2]
        wall = time.perf_counter() - start
    busy = (usage.ru_utime + usage.ru_stime) / wall
    print(f"  {wall:.1f} s, {busy:.2f} cores busy, {usage.ru_maxrss / 2**20:.2f} GiB. {verdict}")
    return wall


def whole():
    truth = cohort()
    trees = search_of(truth, proposers=["trees"], programs=False, max_subtypes=None)
    sizes = run_stages(trees.stages[:1])["candidates"]["members"].sum(axis=1)
    timed = sizes[::10]
    bare = bare_products(timed, 2 * LABELINGS, available_cores()) * sizes.sum() / timed.sum()
    print(f"The trees propose {len(sizes)} candidates; their bare products take {bare:.1f} s.")
    for label, case in (("a planted subtype", truth), ("no signal", cohort(effect=0))):
        print(f"With {label}: {cams_run(case) / bare:.2f} of the bare products' time")


def growth():
    base = {"genes": 4000, "patients": 60, "permutations": 499}
    times = {}
    for name in (None, None, *base):
        size = {key: 10 * value if key == name else value for key, value in base.items()}
        permutations = size.pop("permutations")
        search = search_of(cohort(**size, effect=3), permutations=permutations, max_subtypes=100)
        times[name] = seconds(lambda search=search: run_stages(search.stages))
        if name:
            print(f"ten times the {name}: {times[name] / times[None]:.1f} x {times[None]:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kernels, whole, growth)}
    for name in sys.argv[1:] or parts:
        parts[name]()
