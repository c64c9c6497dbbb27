"""A subtype of 45 patients planted in leukemia_all, with three strengths of signal inside it."""

import numpy as np

from benchmarks.search.cohorts import matrix
from benchmarks.search.runs import arguments, recorded
from cams_core.simulate import plant_subtype
from tests.core.judged import judge

SIGNALS = {"60 x 1.2": (60, 1.2), "10 x 1.5": (10, 1.5), "50 x 0.8": (50, 0.8)}
SETTINGS = {
    "shallow": {
        "proposers": ["trees"],
        "shuffles": 1,
        "cuts": range(2, 11),
        "max_subtypes": None,
        "permutations": 99,
    },
    "default": {"permutations": 99},
}
STRONG_RUNS = 10
"""A default search is dearer, so it gets only this many runs of the two strong signals."""


def run(settings, signal, seed):
    genes, effect = SIGNALS[signal]
    random = np.random.default_rng([seed, *signal.encode()])
    truth = plant_subtype(matrix("leukemia_all"), random, outcome_genes=genes, effect=effect)
    found = judge(truth.expression, truth.outcome, **SETTINGS[settings])
    return {
        "on top": found.on_top(truth.members),
        "specific": found.specific(truth.members),
        "complement specific": found.specific(~truth.members),
    }


if __name__ == "__main__":
    options = arguments(__doc__, 50, SETTINGS)
    keys = [
        {"settings": settings, "signal": signal, "seed": seed}
        for settings in options.only
        for seed in range(options.runs)
        for signal in SIGNALS
        if settings == "shallow" or signal == "50 x 0.8" or seed < STRONG_RUNS
    ]
    table = recorded(options.record, keys, run).groupby(["settings", "signal"])
    print(table.sum().drop(columns="seed").assign(runs=table.size()))
