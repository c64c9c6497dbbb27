"""How often a planted subtype is found from censored times, and from their binary versions.

python -m benchmarks.prognosis.censoring [EFFECT]
"""

import sys

import numpy as np
from scipy.special import ndtr

from benchmarks.prognosis.analyses import analyse, as_dataset
from benchmarks.search.cohorts import matrix
from cams_core.overlap import jaccard
from cams_core.simulate import plant_subtype

QUICK = {"permutations": 99, "n01_permutations": 2, "follow_up": False, "outcome": "event"}
VERSIONS = {
    "Survival": {"time": "time"},
    "Binary: event or censored": {},
    "Binary: event by the median time": {"time": "time", "horizon": float(np.log(2))},
}


def cohort(random, effect):
    """Exponential times, a third censored. Inside the subtype 60 genes follow the true time.

    They move by `effect` deviations per unit of its normal score. 0.6 gives the spread of classes
    that are 1.2 deviations apart.
    """
    values = matrix("lung_harvard")
    frailty = random.standard_normal(values.shape[1])
    planted = plant_subtype(values, random, patients=60, effect=effect, outcome=frailty)
    time, end = -np.log(ndtr(frailty)), random.exponential(2, len(frailty))
    data = as_dataset(planted.expression, event=(time <= end) * 1, time=np.minimum(time, end))
    return data, planted.members


def main(effect=0.6, runs=12):
    found = np.zeros((runs, len(VERSIONS)), bool)
    for run in range(runs):
        (data, members), known = cohort(np.random.default_rng(run), effect), {}
        for column, parameters in enumerate(VERSIONS.values()):
            result = analyse(data, known, **QUICK, **parameters)
            on_top = jaccard(result.mask(1), members)[0, 0] > 0.8
            found[run, column] = on_top and result.subtypes["verdict"][0] != "none"
    print("| Outcome | Found | Missed, but found by survival | Found, but missed by survival |")
    for name, hit in zip(VERSIONS, found.T, strict=True):
        gained, lost = (found[:, 0] & ~hit).sum(), (hit & ~found[:, 0]).sum()
        print(f"| {name} | {hit.sum()} of {runs} | {gained} | {lost} |")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
