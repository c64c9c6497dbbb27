"""Placing held-out patients, with a subtype planted in leukemia_all and found by the search.

python -m benchmarks.prognosis.placement [RUNS]
"""

import sys

import numpy as np

from benchmarks.prognosis.analyses import analyse, as_dataset
from cams.model.calibration import calibrated
from cams.validation.prediction import Placement
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import concordance
from cams_core.simulate import plant_subtype
from tests.public import dataset

HELD_OUT = 32
QUICK = {"permutations": 99, "n01_permutations": 2, "leading_families": 1}


def conditions(values, random):
    """The held-out patients as they might arrive, and whether they come one at a time."""
    shape = (len(values), 1)
    gaps = np.where(random.random(shape) < 0.3, np.nan, values)
    platform = values * random.uniform(0.5, 1.5, shape) + random.normal(0, 2, shape)
    return {
        "Together": (values, False),
        "One at a time": (values, True),
        "One at a time, 30% of genes missing": (gaps, True),
        "One at a time, in log10 and shifted": (values * np.log10(2) + 1, True),
        "Together, each gene shifted and stretched": (platform, False),
    }


def place(model, values):
    """1 for members and 0 for others; -1 where the model refuses."""
    try:
        data = as_dataset(values)
        placement = Placement(calibrated(model, data), data)
        return np.where(placement.placed, placement.members, -1)
    except InputError:
        return np.full(values.shape[1], -1)


def main(runs=8):
    right, aucs = {}, []
    for run in range(runs):
        random = np.random.default_rng(run)
        planted = plant_subtype(dataset("leukemia_all").values, random)
        new, old = np.split(random.permutation(len(planted.members)), [HELD_OUT])
        data = as_dataset(planted.expression[:, old], y=planted.outcome[old])
        result = analyse(data, outcome="y", **QUICK)
        model, values = result.model(1), planted.expression[:, new]
        for name, (given, singly) in conditions(values, random).items():
            parts = np.hsplit(given, HELD_OUT if singly else 1)
            placed = np.concatenate([place(model, part) for part in parts])
            right.setdefault(name, []).append(placed == planted.members[new])
        placement = Placement(model, as_dataset(values))
        outcome = Outcome("binary", planted.outcome[new]).take(placement.members)
        figures = (
            result.follow_up.honest.subtype,
            result.prognosis(1).same_data,
            concordance(placement.scores[placement.members], outcome),
        )
        aucs.append([figure.value if figure else np.nan for figure in figures])
    print("| Held-out patients | Placed rightly | Worst run |")
    for name, hits in right.items():
        worst = np.mean(hits, axis=1).min()
        print(f"| {name} | {np.sum(hits)} of {np.size(hits)} ({np.mean(hits):.1%}) | {worst:.0%} |")
    print(
        "Mean AUC: honest {:.2f}, the paper's {:.2f}, held out {:.2f}.".format(*np.nanmean(aucs, 0))
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
