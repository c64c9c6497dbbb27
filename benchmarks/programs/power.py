"""A real program is made to predict survival inside a real split. Who finds both?

Success is a first finding whose split and program each correlate 0.6 or more with the truth.
Peers get our programs, and the threshold at which 5% of outcomes without a signal pass. With
RELEASE set to a checkout of another release, that one runs too, and needs only the split.
"""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import ndtr

from benchmarks.programs.outcomes import breast_cohort, draw_outcome, real_program
from benchmarks.programs.scanning import claims, structure_of
from benchmarks.search.runs import arguments, recorded
from cams_core.programs.axes import correlations
from cams_core.programs.interaction import can_fit, effects

COHORTS = [("breast_scanb400", 400), *(("breast_metabric489", n) for n in (300, 600, 1200, 1904))]
HAZARD_RATIOS = (1, 1.5, 2, 3)
MATCH = 0.6
HERE = Path(__file__).parent


@cache
def structure(name, patients):
    return structure_of(breast_cohort(name, patients)[0])


def outside(command, values, table, **options):
    with TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/table.txt", table.T)
        values.astype(float).tofile(f"{folder}/expression.bin")
        words = [folder if word is None else word for word in command]
        return np.loadtxt(subprocess.check_output(words, text=True, **options).splitlines())


@cache
def consensus_clusters(name, patients):
    values, command = breast_cohort(name, patients)[0], ["Rscript", HERE / "peers.R"]
    return outside([*command, None, "consensus"], values, values[:1])[1:] == 1


def cams(cohort, outcome):
    found, rows = structure(*cohort), claims(structure(*cohort), outcome)
    if not len(rows.leaders):
        return 1, None, None
    first = rows.leaders[0]
    return rows.p_differs[first], found.splits.sides[rows.split[first]], rows.program[first]


def consensus(cohort, outcome):
    """Wald tests of each program's slope in each cluster against the rest, as coxph gives them."""
    scores, tests = structure(*cohort).programs.scores, []
    for cluster in consensus_clusters(*cohort):
        if can_fit(outcome.take(cluster)) and can_fit(outcome.take(~cluster)):
            one, other = (effects(outcome.take(s), scores[:, s]) for s in (cluster, ~cluster))
            z = np.abs(one.estimates - other.estimates) / np.hypot(one.errors, other.errors)
            tests.append((np.nanmax(z), cluster, np.nanargmax(z)))
    z, cluster, program = max(tests, key=lambda test: test[0])
    return 2 * ndtr(-z) * len(tests) * len(scores), cluster, program


def mob(cohort, outcome):
    table = np.vstack([outcome.time, outcome.values, structure(*cohort).programs.scores])
    p, program, *side = outside(["Rscript", HERE / "peers.R", None, "mob"], np.zeros(0), table)
    return p, np.array(side), int(program)


def release(cohort, outcome):
    table, checkout = np.array([outcome.time, outcome.values]), os.environ["RELEASE"]
    command = [sys.executable, "-P", HERE / "release.py", None]
    environment = os.environ | {"PYTHONPATH": checkout}
    members = outside(command, breast_cohort(*cohort)[0], table, env=environment)
    return 1 - members.max(), members, None


METHODS = {method.__name__: method for method in (cams, consensus, mob, release)}


def run(method, cohort, patients, ratio, seed):
    values, sides = breast_cohort(cohort, patients)
    random = np.random.default_rng([seed, patients, round(10 * ratio)])
    while True:
        members, x = sides[random.integers(len(sides))], real_program(values, random)
        if abs(correlations(members[None], x[None]).item()) < MATCH:
            break
    outcome = draw_outcome("survival", np.log(ratio) * (x - x[members].mean()) * members, random)
    p, side, program = METHODS[method]((cohort, patients), outcome)
    right = side is not None and abs(correlations(side[None], members[None]).item()) >= MATCH
    if program is not None:
        score = structure(cohort, patients).programs.scores[[program]]
        right &= abs(correlations(score, x[None]).item()) >= MATCH
    return {"p": float(p), "right": bool(right)}


if __name__ == "__main__":
    options = arguments(__doc__, 10, METHODS)
    keys = [
        {"method": method, "cohort": name, "patients": patients, "ratio": ratio, "seed": seed}
        for method in options.only
        for name, patients in COHORTS
        for ratio in HAZARD_RATIOS
        for seed in range(options.runs * (2 if ratio == 1 else 1))
        if method != "release" or ("RELEASE" in os.environ and ratio > 1 and patients <= 600)
    ]
    table = recorded(options.record, keys, run)
    null = table[table["ratio"] == 1].groupby("method")["p"]
    thresholds = null.quantile(0.05).clip(upper=1).to_dict() | {"cams": 0.05, "release": 0.05}
    print("False alarms at a nominal 5%:", null.agg(lambda p: f"{(p <= 0.05).sum()}/{len(p)}"))
    table["success"] = table["right"] & (table["p"] <= table["method"].map(thresholds))
    planted = table[table["ratio"] > 1]
    print(planted.pivot_table("success", ["patients", "ratio"], "method", "mean").round(2))
    print(planted.groupby("method")["success"].agg(["sum", "count"]))
    shared = planted.pivot_table("success", ["patients", "ratio", "seed"], "method").dropna()
    print(f"In the {len(shared)} runs of all methods:", shared.sum().to_dict())
