"""Read counts: the default analysis against limma-trend, voom and edgeR, on the same genes."""

import argparse
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import cams
from benchmarks.mixture.tables import print_table
from tests.differential.counts import simulate_counts
from tests.differential.scoring import SHORT, calls

CASES = {
    "3 v 3": {},
    "3 v 3, depths 1 to 5": {"depths": 5},
    "6 v 6": {"replicates": 6},
    "3 v 3, clustered": {"clustered": True},
    "3 v 3, no change": {"share": 0},
}


def peers(counts, treatments):
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/counts", counts, "%d")
        script, reference = Path(__file__).with_suffix(".R"), str(treatments.count("A"))
        subprocess.run(["Rscript", script, folder, reference], check=True)
        return pd.read_table(f"{folder}/fdr")


def run(seed, clusters, **case):
    counts, treatments, truth = simulate_counts(seed, **case)

    def analysed(**options):
        with warnings.catch_warnings(action="ignore", category=cams.ReadingWarning):
            result = cams.differential_expression(
                counts, {"group": treatments}, treatment="group", threads=1, **options
            )
        return result.genes.set_index(result.genes["gene"].astype(int)).sort_index(), result

    own, flat = analysed(clusters=False)[0], analysed(clusters=False, trend=False)[0]
    counts_kept, truth_kept, row = counts[own.index], truth[own.index], {}
    lists = {"Own tests": own["fdr"], "Without the trend": flat["fdr"]}
    if clusters:
        genes, result = analysed(**SHORT)
        lists["Default"] = genes["fdr"]
        row["Calls rest on the mixture"] = result.summary.evidence == "mixture"
    for name, fdr in (lists | dict(peers(counts_kept, treatments))).items():
        row[f"{name}: true calls"], row[f"{name}: FDR"] = calls(fdr, truth_kept)
    fifths = pd.qcut(counts_kept.mean(axis=1), 5, labels=False)
    for name, genes in {"Own tests": own, "Without the trend": flat}.items():
        for place, fifth in {"lowest": 0, "highest": 4}.items():
            null = genes["p"][~truth_kept & (fifths == fifth)]
            row[f"{name}: null p < 0.05, {place} fifth"] = np.mean(null < 0.05)
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 110), help="From, and below.")
    parser.add_argument("--no-clusters", action="store_true")
    parser.add_argument("--genes", type=int, default=4000)
    options = parser.parse_args()
    seeds, clusters = range(*options.seeds), not options.no_clusters
    print_table(
        {
            name: pd.DataFrame(run(seed, clusters, genes=options.genes, **case) for seed in seeds)
            for name, case in CASES.items()
        }
    )
