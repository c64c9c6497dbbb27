"""The honest figure and the paper's figure on shuffled outcomes, where the truth is 0.5.

python -m benchmarks.prognosis.honesty [SHUFFLES]
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.prognosis.analyses import analyse
from tests.public import dataset

COHORT = "lung_harvard"
OUTCOMES = {"AUC": {"outcome": "dead"}, "Concordance": {"outcome": "dead", "time": "surv.time"}}
# The honest figure uses no permutations, so the fewest will do.
QUICK = {"permutations": 19, "n01_permutations": 2, "leading_families": 1}


def main(shuffles=50):
    data, known, random = dataset(COHORT), {}, np.random.default_rng(0)
    print("| Figure | Runs | Mean | Standard error | Intervals above 0.5 | below 0.5 | Largest |")
    for name, outcome in OUTCOMES.items():
        figures = {"honest": [], "whole cohort, same patients": [], "the paper's": []}
        for seed in range(shuffles):
            order = random.permutation(len(data.sample_ids))
            clinical = data.clinical[list(outcome.values())].iloc[order].set_axis(data.sample_ids)
            result = analyse(replace(data, clinical=clinical), known, seed=seed, **outcome, **QUICK)
            honest = result.follow_up.honest
            found = honest.subtype, honest.whole_cohort, result.prognosis(1).same_data
            for kept, figure in zip(figures.values(), found, strict=True):
                kept += [(figure.value, figure.low, figure.high)] if figure else []
        for label, kept in figures.items():
            value, low, high = np.array(kept).T
            print(
                f"| {name}, {label} | {len(value)} | {value.mean():.3f} "
                f"| {value.std(ddof=1) / np.sqrt(len(value)):.3f} | {(low > 0.5).sum()} "
                f"| {(high < 0.5).sum()} | {value.max():.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
