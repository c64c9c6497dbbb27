"""Outcomes drawn from a linear predictor, and real programs and splits to build one from."""

from functools import cache

import numpy as np
from scipy.special import expit

from benchmarks.search.cohorts import matrix
from benchmarks.search.runs import recorded
from cams.reading.columns import column_numbers
from cams_core.outcome import Outcome
from cams_core.programs.axes import standardised
from tests.public import dataset

KINDS = ("survival", "binary", "continuous")
EVENT_SHARE = 0.35


def draw_outcome(kind, predictor, random):
    count = len(predictor)
    if kind == "continuous":
        return Outcome(kind, predictor + random.standard_normal(count))
    if kind == "binary":
        return Outcome(kind, 1.0 * (random.random(count) < expit(predictor - 0.6)))
    time, end = random.exponential(np.exp(-predictor)), random.random(count)
    end *= np.quantile(time / end, EVENT_SHARE)
    return Outcome(kind, 1.0 * (time < end), np.minimum(time, end))


def real_program(values, random):
    """The mean of a random variable gene's 25 nearest, if they correlate with it by 0.3."""
    z = standardised(values[np.argsort(-values.std(axis=1))[:4000]])
    while True:
        r = z @ z[random.integers(len(z))] / z.shape[1]
        nearest = np.argsort(-r)[:25]
        if r[nearest[-1]] > 0.3:
            return standardised(z[nearest].mean(axis=0, keepdims=True))[0].astype(float)


@cache
def breast_cohort(name, patients):
    """Some patients' genes, and either side of the pathologists' and PAM50's groups among them."""
    values, clinical = matrix(name), dataset(name).clinical
    chosen = np.sort(np.random.default_rng(patients).permutation(values.shape[1])[:patients])
    pam50 = clinical.filter(like="pam50").iloc[chosen, 0].astype(str).to_numpy()
    groups = [clinical["er"].iloc[chosen].astype(str).to_numpy() == "Positive"]
    groups += [pam50 == "LumA", np.isin(pam50, ["LumA", "LumB"]), pam50 == "Basal"]
    sides = [side for group in groups for side in (group, ~group) if 0.15 < side.mean() < 0.85]
    values = values[:, chosen]
    return values - values.mean(axis=1, keepdims=True), sides


SURVIVAL = {
    "chemores_lung_miRNA": ("delta", "y"),
    "lung_michigan": ("death", "TIME..months."),
    "lung_harvard": ("dead", "surv.time"),
    "dlbcl_lenz_chop": ("status", "survtime"),
    "dlbcl_lenz_rchop": ("status", "survtime"),
    "breast_nki272": ("event_death", "survival.death."),
    "breast_chemo614": ("status", "time"),
    "breast_metabric489": ("event", "time"),
}


@cache
def survival(name):
    """The cohort's real outcome."""
    event, time = (column_numbers(dataset(name), column) for column in SURVIVAL[name])
    return Outcome("survival", event, time)


def count_by_cohort_and_kind(options, run, counted):
    """Run each cohort with each kind of outcome, and print the sums of the `counted` results."""
    keys = [
        {"cohort": cohort, "kind": kind, "seed": seed}
        for seed in range(options.runs)
        for cohort in options.only
        for kind in KINDS
    ]
    table, counts = recorded(options.record, keys, run).assign(runs=1), ["runs", *counted]
    print(*(table.groupby(by)[counts].sum() for by in ("cohort", "kind")), sep="\n")
    print(table[counts].sum())
