"""A treatment lowers the odds of an event inside a real split only. Who finds that split?

Success is a claim whose subgroup correlates 0.6 or more with the truth. Where a method ranks the
patients, its subgroup is the best two-means cut. The peers get the threshold at which 5% of
trials without an effect pass. GRF_RSCRIPT names an Rscript that has grf, if the usual one lacks it.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from benchmarks.programs.outcomes import breast_cohort
from benchmarks.programs.power import MATCH, outside
from benchmarks.search.runs import arguments, recorded
from benchmarks.treatment.trials import analyse, prognosis, simulate, structure
from cams_core.programs.axes import correlations, standardised
from cams_core.proposers.fitting import best_thresholds
from cams_core.regression import regress

COHORTS = [("breast_scanb400", 400), ("breast_metabric489", 600), ("breast_metabric489", 1200)]
ODDS_RATIOS = (1, 0.5, 0.33, 0.2)
MOST_GENES = {"each": 5000, "grf": 500, "mob": 500}
"""The most variable ones."""
BATCH = 10
PEERS = [f"{peer} on {on}" for on in ("programs", "genes") for peer in ("each", "mob", "grf")]


def trial(cohort, ratio, seed):
    random = np.random.default_rng([seed, cohort[1], round(100 * ratio)])
    sides = breast_cohort(*cohort)[1]
    members, risk = sides[random.integers(len(sides))], prognosis(cohort, random) / 2
    return members, *simulate("binary", risk, np.log(ratio) * members, random)


def cams(cohort, outcome, treated):
    found = structure(*cohort)
    tests = analyse(found, outcome, treated).tests
    split, program = tests.split[0], tests.program[0]
    order = found.splits.sides[split] if split >= 0 else found.programs.scores[program]
    return tests.p_differs[0], order


def each(rows, outcome, treated):
    """Wald's test of the product term in one regression for each row, with Bonferroni's bound."""
    likelihood, z = outcome.likelihood(), []
    for x in np.array_split(standardised(rows), -(-len(rows) // 100)):
        terms = np.stack(np.broadcast_arrays(x * treated, x, treated), axis=1)
        fit = regress(likelihood, terms[..., likelihood.patients].astype(float), tolerance=1e-2)
        z.extend(np.abs(fit.coefficients[:, 0] / fit.errors[:, 0]))
    return 2 * ndtr(-max(z)) * len(z), rows[np.argmax(z)]


@cache
def features(peer, on, cohort):
    if on == "programs":
        return structure(*cohort).programs.scores
    values = breast_cohort(*cohort)[0]
    return values[np.argsort(-values.std(axis=1))[: MOST_GENES[peer]]]


@cache
def in_r(peer, on, cohort, ratio, batch):
    """Several of a setting's trials at once, since R is slow to start."""
    trials = [trial(cohort, ratio, BATCH * batch + seed)[1:] for seed in range(BATCH)]
    table = np.vstack([[outcome.values, treated] for outcome, treated in trials])
    program = os.environ.get("GRF_RSCRIPT", "Rscript") if peer == "grf" else "Rscript"
    command = [program, Path(__file__).with_name("peers.R"), None, peer]
    return np.atleast_2d(outside(command, features(peer, on, cohort), table))


def run(method, cohort, patients, ratio, seed):
    members, outcome, treated = trial((cohort, patients), ratio, seed)
    peer, _, on = method.partition(" on ")
    if method == "cams":
        p, order = cams((cohort, patients), outcome, treated)
    elif peer == "each":
        p, order = each(features(peer, on, (cohort, patients)), outcome, treated)
    else:
        p, *order = in_r(peer, on, (cohort, patients), ratio, seed // BATCH)[seed % BATCH]
    order = np.nan_to_num(order).astype(float)
    side = best_thresholds((order - order.mean())[None], 20)[0]
    match = np.ptp(order) > 0 and abs(correlations(side[None], members[None]).item()) >= MATCH
    return {"p": float(np.nan_to_num(p, nan=1)), "right": bool(match)}


if __name__ == "__main__":
    options = arguments(__doc__, 10, ["cams", *PEERS])
    keys = [
        {"method": method, "cohort": name, "patients": n, "ratio": ratio, "seed": seed}
        for method in options.only
        for name, n in COHORTS
        for ratio in ODDS_RATIOS
        for seed in range(options.runs * (3 if ratio == 1 else 1))
    ]
    table = recorded(options.record, keys, run)
    null = table[table["ratio"] == 1].groupby("method")["p"]
    print("False alarms at a nominal 5%:", null.agg(lambda p: f"{(p <= 0.05).sum()}/{len(p)}"))
    thresholds = null.quantile(0.05).clip(upper=1).to_dict() | {"cams": 0.05}
    table["claim"] = table["p"] <= table["method"].map(thresholds)
    table["success"] = table["right"] & table["claim"]
    planted = table[table["ratio"] < 1]
    print(planted.pivot_table("success", ["patients", "ratio"], "method", "sum").to_string())
    print(planted.groupby("method")[["claim", "success"]].agg(["sum", "count"]), thresholds)
