"""How often is a dependence claimed where the treatment has one effect for all, or none?"""

import numpy as np

from benchmarks.programs.outcomes import KINDS, breast_cohort, real_program
from benchmarks.search.runs import arguments, recorded
from benchmarks.treatment.trials import analyse, prognosis, simulate, structure

COHORTS = [("breast_scanb400", 400), ("breast_metabric489", 1200)]


def no_effect(cohort, random):
    """Nor any prognostic signal. One patient in four is treated."""
    return np.zeros(cohort[1]), 0, 0.25


def one_effect(cohort, random):
    """The risk has a standard deviation of 1.5 on the log scale."""
    return 1.5 * prognosis(cohort, random), np.log(0.4), 0.5


def uneven_risk(cohort, random):
    """As strong a signal in one real group only, where an unadjusted ratio shrinks towards 1."""
    values, sides = breast_cohort(*cohort)
    members, x = sides[random.integers(len(sides))], real_program(values, random)
    return 1.5 * members * (x - x[members].mean()) / x[members].std(), np.log(0.4), 0.5


SETTINGS = {setting.__name__: setting for setting in (no_effect, one_effect, uneven_risk)}


def run(setting, kind, cohort, patients, seed):
    random = np.random.default_rng([seed, patients, KINDS.index(kind), [*SETTINGS].index(setting)])
    risk, benefit, share = SETTINGS[setting]((cohort, patients), random)
    found = analyse(structure(cohort, patients), *simulate(kind, risk, benefit, random, share))
    return {"claim": found.verdict.startswith("depends"), "overall": found.p_overall <= 0.05}


if __name__ == "__main__":
    options = arguments(__doc__, 20, SETTINGS)
    keys = [
        {"setting": setting, "kind": kind, "cohort": name, "patients": patients, "seed": seed}
        for seed in range(options.runs)
        for setting in options.only
        for kind in KINDS
        for name, patients in COHORTS
    ]
    table = recorded(options.record, keys, run)
    for by in (["setting", "kind"], "setting"):
        print(table.groupby(by)[["claim", "overall"]].agg(["sum", "count"]))
