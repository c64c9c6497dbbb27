"""Experiments whose genes share noise: simulations, and random splits of real arrays.

"Pooled regardless" is the list of the model of independent noise, which the default replaces.
"""

from dataclasses import replace

import numpy as np

from cams_core.mixture.simulate import simulate_bemma_study, simulate_simtac_study
from tests.differential.scoring import SHORT, analyse, calls
from tests.public import dataset, timecourse


def _some_clusters(seed):
    """Half of the clusters have a correlation of 0.6, and the others none."""
    clean, noisy = (simulate_bemma_study(correlation=value, seed=seed) for value in (0, 0.6))
    values = np.where(clean.clusters[:, None] % 2, noisy.values, clean.values)
    return replace(clean, values=values)


SIMULATED = {
    "heavy, 0.3": lambda seed: simulate_bemma_study("heavy", correlation=0.3, seed=seed),
    "moderate, 0.3": lambda seed: simulate_bemma_study("moderate", correlation=0.3, seed=seed),
    "weak, 0.3": lambda seed: simulate_bemma_study("weak", correlation=0.3, seed=seed),
    "moderate, 0.3, no effects": lambda seed: simulate_bemma_study(
        correlation=0.3, differential_share=0, seed=seed
    ),
    "heavy, 0.02": lambda seed: simulate_bemma_study("heavy", correlation=0.02, seed=seed),
    "moderate, 0 or 0.6": _some_clusters,
    "SIMTAC, 0.3": lambda seed: simulate_simtac_study(correlation=0.3, seed=seed),
}

REAL = {
    "leukemia_all": ("mol.biol", "NEG", (3, 10)),
    "lung_beer": ("status", "0", (2, 6)),
    "dlbcl_lenz_chop": ("status", "1", (3, 8)),
    "mouse_flu": ("treatment", "C", (14,)),
    "endotoxin": ("treatment", "control", (8,)),
}
"""The column and level of one condition, and the arrays in each half of a split."""
REAL_GENES = 1000


def _score(values, treatments, times, truth, compare, **parameters):
    result, genes = analyse(values, treatments, times, **parameters)
    row = {"Calls rest on the mixture": result.summary.evidence == "mixture"}
    row["Runs with any call"] = genes["called"].any()
    row["True calls at 5%"], row["Realised FDR"] = calls(genes["fdr"], truth)
    row["Gene by gene: true calls"], row["Gene by gene: FDR"] = calls(genes["gene_fdr"], truth)
    if compare:
        forced = parameters | SHORT | {"noise": "independent", "evidence": "mixture"}
        fdr = analyse(values, treatments, times, **forced)[1]["fdr"]
        row["Pooled regardless: FDR"] = calls(fdr, truth)[1]
    return row


def simulated(name, seed, **parameters):
    experiment = SIMULATED[name](seed)
    data = experiment.values, experiment.treatments, experiment.times, experiment.differential
    model = "simtac" if name.startswith("SIMTAC") else "bemma"
    return _score(*data, compare=name == "moderate, 0.3", model=model, **parameters)


def split(name, size, seed, planted, **parameters):
    """With `planted`, a tenth of the genes get one of two effects in the second half."""
    cohort = timecourse(name) if name in ("mouse_flu", "endotoxin") else dataset(name)
    column, level, _ = REAL[name]
    rng = np.random.default_rng([seed, size, planted])
    arrays = rng.permutation(np.flatnonzero(cohort.clinical[column].astype(str) == level))
    rows = rng.permutation(len(cohort.values))[:REAL_GENES]
    values = cohort.values[np.ix_(rows, arrays[: 2 * size])]
    truth = (np.arange(len(rows)) < len(rows) // 10) & planted
    effect = 3.5 * np.sqrt(2 / size) * np.median(values.std(axis=1, ddof=1))
    values[truth, size:] += effect * np.resize([1, -1], truth.sum())[:, None]
    return _score(values, ["A"] * size + ["B"] * size, None, truth, False, **parameters)
