"""How far is the lead subgroup's effect from the truth, as observed and as corrected?

A treatment helps inside a real split only. The truth is the effect in the patients whom the search
chose: their estimate, with the same adjustment, in a trial of `COPIES` of each.
"""

import numpy as np

from benchmarks.programs.outcomes import breast_cohort
from benchmarks.search.runs import arguments, recorded
from benchmarks.treatment.trials import analyse, prognosis, simulate, structure
from cams_core.treatment.trial import Trial

COHORTS = [("breast_scanb400", 400), ("breast_metabric489", 600)]
RATIOS = {"survival": (1, 0.6, 0.4, 0.25), "binary": (1, 0.5, 0.33, 0.2)}
COPIES = 50


def run(kind, cohort, patients, ratio, seed):
    random = np.random.default_rng([seed, patients, round(100 * ratio), len(kind)])
    sides, found = breast_cohort(cohort, patients)[1], structure(cohort, patients)
    benefit = np.log(ratio) * sides[random.integers(len(sides))]
    risk = prognosis((cohort, patients), random) / 2
    result = analyse(found, *simulate(kind, risk, benefit, random))
    tests, copies = result.tests, np.arange(patients).repeat(COPIES)
    side = tests.stronger_side[0]
    large = Trial(*simulate(kind, risk[copies], benefit[copies], random))
    large = large.adjusted(result.score[copies])
    if tests.split[0] >= 0:
        truth = large.take(found.splits.sides[tests.split[0], copies] == side).effect().estimates[0]
    else:
        truth = large.along(found.programs.scores[tests.program[0], copies]).effects.estimates[side]
    # An error is positive where it widens the gap to the other patients.
    sign, row = np.sign(tests.z[0]) * (2 * side - 1), {"claim": tests.differs[0]}
    estimates = {"naive": tests.effects.intervals()[:, 0], "corrected": result.corrected[0]}
    for name, both in estimates.items():
        value, lower, upper = both[:, side]
        row |= {name: sign * (value - truth), f"{name} covers": lower <= truth <= upper}
    return row


if __name__ == "__main__":
    options = arguments(__doc__, 15, RATIOS)
    keys = [
        {"kind": kind, "cohort": name, "patients": patients, "ratio": ratio, "seed": seed}
        for seed in range(options.runs)
        for kind in options.only
        for ratio in RATIOS[kind]
        for name, patients in COHORTS
    ]
    table = recorded(options.record, keys, run)
    print("Runs with an infinite estimate, left out:", table["naive"].isna().sum())
    table = table.dropna(subset="naive")
    columns = ["naive", "corrected", "naive covers", "corrected covers"]
    parts = {"All": table, "Planted": table[table["ratio"] < 1], "Claims": table[table["claim"]]}
    for name, part in parts.items():
        print(name, len(part), part[columns].agg(["mean", "sem"]).round(3), sep="\n")
        print("Root mean square error:", np.sqrt(np.square(part[columns[:2]]).mean()).to_dict())
    print(table.groupby(["kind", "ratio"])[["claim", *columns]].mean().round(2))
