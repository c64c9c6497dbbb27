"""Default runs on both simulation studies, against limma and mclust on the same data."""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.mixture import peers
from benchmarks.mixture.tables import print_table
from cams_core.mixture.simulate import CLUSTER_SIZES, simulate_bemma_study, simulate_simtac_study
from tests.differential.scoring import analyse, calls, false_share

STUDIES = {level: (partial(simulate_bemma_study, level), "bemma", 200) for level in CLUSTER_SIZES}
STUDIES["SIMTAC"] = (simulate_simtac_study, "simtac", 96)
OTHER_ESTIMATES = ("hierarchical", "binder", "least_squares", "map")


def score(study, seed, estimates):
    simulate, model, top = STUDIES[study]
    experiment = simulate(seed=seed)
    data, truth = (
        (experiment.values, experiment.treatments, experiment.times),
        experiment.differential,
    )
    result, genes = analyse(*data, model=model)
    p, fdr = peers.limma(*data)
    row = {
        "False in the top 200 (SIMTAC: 96)": (ours := false_share(genes["rank"], truth, top)),
        "The same for limma": (theirs := false_share(p, truth, top)),
        "Gain over limma": theirs - ours,
    }
    row["True calls at 5%"], row["Realised FDR"] = calls(genes["fdr"], truth)
    row["limma's true calls"], row["limma's realised FDR"] = calls(fdr, truth)
    tested = [effect.role == "tested" for effect in result.summary.effects]
    lower, upper = (result.arrays[end][genes["rank"] - 1][:, tested] for end in ("lower", "upper"))
    covered = (lower <= experiment.differences) & (experiment.differences <= upper)
    row["Coverage of 95% intervals"] = np.mean(covered)
    row["Calls rest on the mixture"] = result.summary.evidence == "mixture"
    row["Converged"] = result.summary.convergence.converged
    if study != "none":
        index = partial(adjusted_rand_score, experiment.clusters)
        row["ARI"], row["mclust's ARI"] = index(genes["cluster"]), index(peers.mclust(experiment))
        for method in OTHER_ESTIMATES if estimates else ():
            row[f"ARI, {method}"] = index(result.clustering(method))
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--studies", nargs="+", default=list(STUDIES), choices=list(STUDIES))
    parser.add_argument("--estimates", action="store_true", help="Score all five clusterings.")
    options = parser.parse_args()
    print_table(
        {
            study: pd.DataFrame(score(study, s, options.estimates) for s in range(options.seeds))
            for study in options.studies
        }
    )
