"""False claims when the outcome differs between two batches and expression depends on batch alone.

python -m benchmarks.prognosis.confounding [RUNS]
"""

import sys

import numpy as np
from scipy.stats import binomtest

from benchmarks.prognosis.analyses import analyse, as_dataset
from benchmarks.search.cohorts import some_genes

GENES, OUTCOMES_PER_MATRIX = 600, 25
QUICK = {"permutations": 99, "n01_permutations": 2, "max_subtypes": 50, "follow_up": False}
ANALYSES = {
    "Binary, not adjusted": {"outcome": "relapse"},
    "Binary, batch as strata": {"outcome": "relapse", "strata": ["batch"]},
    "Binary, batch as a covariate": {"outcome": "relapse", "covariates": ["batch"]},
    "Survival, batch as strata": {"outcome": "event", "time": "time", "strata": ["batch"]},
    "Survival, batch as a covariate": {"outcome": "event", "time": "time", "covariates": ["batch"]},
    "Continuous, batch as a covariate": {"outcome": "response", "covariates": ["batch"]},
}


def batched(random):
    """In two fifths of a real cohort every gene is shifted and stretched in its own way."""
    values = some_genes("lung_harvard", GENES, random)
    batch = random.permutation(values.shape[1]) < 0.4 * values.shape[1]
    shift = random.normal(0, values.std(axis=1, keepdims=True))
    return np.where(batch, values * random.lognormal(0, 0.3, (GENES, 1)) + shift, values), batch


def outcomes(random, batch):
    """Relapse in 15% against 60%, a hazard ratio of 4, and a response 1.5 deviations higher."""
    time, end = random.exponential(np.where(batch, 0.5, 2)), random.exponential(2, len(batch))
    return {
        "batch": np.where(batch, "A", "B"),
        "relapse": (random.random(len(batch)) < np.where(batch, 0.6, 0.15)) * 1,
        "event": (time <= end) * 1,
        "time": np.minimum(time, end),
        "response": random.normal(1.5 * batch),
    }


def main(runs=200):
    random, claims = np.random.default_rng(0), dict.fromkeys(ANALYSES, 0)
    for run in range(runs):
        if run % OUTCOMES_PER_MATRIX == 0:
            (values, batch), known = batched(random), {}
        data = as_dataset(values, **outcomes(random, batch))
        for name, parameters in ANALYSES.items():
            claims[name] += analyse(data, known, seed=run, **QUICK, **parameters).verdict != "none"
    print("| Analysis | Runs with a claim | 95% interval |")
    for name, count in claims.items():
        low, high = binomtest(count, runs).proportion_ci()
        print(f"| {name} | {count} of {runs} ({count / runs:.1%}) | {low:.1%} to {high:.1%} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
