"""Gene-set tests against limma's camera, with the hallmark sets in random splits of real tumours.

In every other split, the genes of three sets rise by two of their standard errors.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

import cams
from benchmarks.mixture.tables import print_table
from cams.reading.gene_sets import read_gmt
from tests.needs import shared_data
from tests.public import dataset

HALVES, SPLITS = (3, 5, 10), 100


def camera(matrices, members):
    """For each matrix, the sets' p-values by `camera`'s default and by its estimated rank form."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/sets", members, "%d")
        np.array(matrices, np.float32).tofile(f"{folder}/values")
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, folder, str(matrices[0].shape[1])], check=True)
        return np.loadtxt(f"{folder}/p").reshape(len(matrices), 2, -1)


def runs(values, members, half):
    rng, matrices, truths = np.random.default_rng(half), [], []
    for split in range(SPLITS):
        matrix = values[:, rng.permutation(values.shape[1])[: 2 * half]]
        truths.append(rng.permutation(len(members)) < 3 * (split % 2))
        rises = members[truths[-1]].any(axis=0) * values.std(axis=1) * 2 * np.sqrt(2 / half)
        matrices.append(matrix + np.outer(rises, np.arange(2 * half) >= half))
    sets = {str(number): np.flatnonzero(row) for number, row in enumerate(members)}
    design = {"group": np.repeat(["A", "B"], half)}
    for matrix, truth, theirs in zip(matrices, truths, camera(matrices, members), strict=True):
        ours = cams.differential_expression(
            matrix, design, treatment="group", scale="log", clusters=False, gene_sets=sets
        ).gene_sets.set_index("gene_set")["p"][[*sets]]
        row = {}
        for name, p in zip(["CAMS", "camera", "camera, estimated"], [ours, *theirs], strict=True):
            called = scipy.stats.false_discovery_control(p) <= 0.05
            if truth.any():
                row[f"{name}: risen sets called"] = called[truth].mean()
            else:
                row[f"{name}: null p < 0.05"] = np.mean(p < 0.05)
                row[f"{name}: null splits with a call"] = float(called.any())
        yield row


if __name__ == "__main__":
    cohort, hallmarks = (
        dataset("breast_scanb400"),
        read_gmt(shared_data("formats/h.all.v7.0.symbols.gmt")),
    )
    members = np.array([np.isin(cohort.gene_ids, genes) for genes in hallmarks.values()])
    print_table({f"{n} v {n}": pd.DataFrame(runs(cohort.values, members, n)) for n in HALVES})
