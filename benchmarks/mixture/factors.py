"""A trial that the product does not use: removing shared factors before the mixture is fitted.

Clustered effects are planted in random splits of real arrays, either in random genes or in
modules of genes that are expressed together, as the targets of a treatment tend to be.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import cams
from benchmarks.mixture.tables import print_table
from tests.differential.scoring import SHORT, calls
from tests.differential.shared_noise import REAL
from tests.public import dataset

COHORTS = ("leukemia_all", "lung_beer", "dlbcl_lenz_chop")
GENES, HALF, CLUSTER_SIZE = 1000, 8, 25
EFFECTS = np.array([3.5, -3.5, 2.5, -2.5])  # In standard errors of the median gene.
TREATED = np.repeat([0, 1], HALF)


def planted(name, seed, in_modules):
    cohort, (column, level, _) = dataset(name), REAL[name]
    rng = np.random.default_rng(seed)
    everyone = cohort.values[rng.permutation(len(cohort.values))[:GENES]].astype(float)
    arrays = rng.permutation(np.flatnonzero(cohort.clinical[column].astype(str) == level))
    values, truth = everyone[:, arrays[: 2 * HALF]], np.zeros(GENES, bool)
    error = np.sqrt(2 / HALF) * np.median(values.std(axis=1, ddof=1))
    nearness = np.corrcoef(everyone) if in_modules else rng.random((GENES, GENES))
    for centre, effect in enumerate(EFFECTS):
        members = np.argsort(np.where(truth, np.inf, -nearness[centre]))[:CLUSTER_SIZE]
        values[members] += effect * error * TREATED
        truth[members] = True
    return values, truth


def shared_factors(values):
    """Shape (factors, samples): the residuals' components that beat those of shuffled residuals.

    How far each differs between the groups is a robust regression of the genes' differences on
    their loadings, in which truly changed genes are outliers.
    """
    half = values.shape[1] // 2
    contrast = np.repeat([-1, 1], half) / np.sqrt(2 * half)

    def unit_residuals(rows):
        left = rows - rows.mean(axis=1, keepdims=True) - np.outer(rows @ contrast, contrast)
        lengths = np.linalg.norm(left, axis=1)
        return left / lengths[:, None], lengths

    residuals, lengths = unit_residuals(values)
    _, strengths, axes = np.linalg.svd(residuals, full_matrices=False)
    rng = np.random.default_rng(0)
    shuffled = [unit_residuals(rng.permuted(residuals, axis=1))[0] for _ in range(19)]
    beaten = strengths <= np.linalg.svd(np.array(shuffled), compute_uv=False).max(axis=0)
    axes = axes[: min(beaten.argmax(), half - 1)]
    loadings, differences = residuals @ axes.T, values @ contrast / lengths
    roots = np.ones(len(values))
    for _ in range(30):  # Tukey's bisquare.
        shifts = np.linalg.lstsq(loadings * roots[:, None], differences * roots)[0]
        errors = differences - loadings @ shifts
        roots = (1 - (errors / (4.685 * 1.4826 * np.median(np.abs(errors)))) ** 2).clip(0)
    return axes + np.outer(shifts, contrast)


def in_r(matrices):
    """The FDRs of limma, and of limma with sva's surrogate variables."""
    with tempfile.TemporaryDirectory() as folder:
        for number, values in enumerate(matrices):
            np.savetxt(f"{folder}/{number}", values)
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
        return [np.loadtxt(f"{folder}/{number}.fdr").T for number in range(len(matrices))]


def score(values, truth, limma, sva):
    factors = {f"score {n}": factor for n, factor in enumerate(shared_factors(values))}
    design = {"group": np.array(["A", "B"])[TREATED]} | factors
    settings = SHORT | {"evidence": "mixture", "noise": "independent", "scale": "log", "threads": 1}
    result = cams.differential_expression(
        values, design, treatment="group", covariates=[*factors], **settings
    )
    genes = result.genes.set_index(result.genes["gene"].astype(int)).sort_index()
    row = {"Factors": len(factors), "Noise passes": result.summary.shared_noise.accounted_for}
    lists = {"limma": limma, "limma with sva": sva}
    lists |= {"Factors, own tests": genes["gene_fdr"], "Factors, mixture": genes["fdr"]}
    for name, fdr in lists.items():
        row[f"{name}: true calls"], row[f"{name}: FDR"] = calls(fdr, truth)
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genes", choices=["random", "modules"])
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    splits = [
        planted(name, seed, options.genes == "modules")
        for name in COHORTS
        for seed in range(options.seeds)
    ]
    peers = in_r([values for values, _ in splits])
    rows = [score(*split, *theirs) for split, theirs in zip(splits, peers, strict=True)]
    print_table({options.genes: pd.DataFrame(rows)})
