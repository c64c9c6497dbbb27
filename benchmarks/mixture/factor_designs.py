"""Where removing shared factors before each gene's own test holds the FDR, and where it does not.

Real arrays of one condition are split in two, and effects are planted in the second half.
"""

import argparse

import numpy as np
import pandas as pd

import cams
from benchmarks.mixture.factors import shared_factors
from tests.differential.scoring import calls
from tests.public import dataset

COHORTS = {
    "leukemia_all": ("mol.biol", "NEG"),
    "lung_beer": ("status", "0"),
    "dlbcl_lenz_chop": ("status", "1"),
    "breast_gse3143": ("event", "0"),
    "breast_nki295": ("event", "0"),
    "breast_scanb400": ("event", "0"),
}
GENES, HALVES = 2000, (3, 5, 8, 20)
DESIGNS = ("no effect", "a tenth", "modules", "confounded", "broad", "uneven response")


def planted(cohort, condition, design, half, seed):
    """A tenth of the genes change by 3 standard errors of the median gene, up or down.

    In "modules" they are four groups that are expressed together. In "confounded" the treated are
    drawn by the first principal axis plus twice as much noise. In "broad", two fifths change. In
    "uneven response" each treated sample takes its own share of the effect, from 0 to 2.
    """
    rng = np.random.default_rng([seed, half, DESIGNS.index(design)])
    everyone = np.nan_to_num(cohort.values[rng.permutation(len(cohort.values))[:GENES]])
    column, level = condition
    arrays = rng.permutation(np.flatnonzero(cohort.clinical[column].astype(str) == level))
    values = everyone[:, arrays[: 2 * half]].astype(float)
    if design == "confounded":
        axis = np.linalg.svd(values - values.mean(axis=1, keepdims=True), full_matrices=False)[2][0]
        values = values[:, np.argsort(axis / axis.std() + rng.normal(0, 2, 2 * half))]
    changed = {"no effect": 0, "broad": 2 * GENES // 5}.get(design, GENES // 10)
    signs = rng.choice([-1, 1], GENES) * (np.arange(GENES) < changed)
    if design == "modules":
        signs[:], z = 0, everyone - everyone.mean(axis=1, keepdims=True)
        z /= np.linalg.norm(z, axis=1, keepdims=True) + 1e-9
        for centre, sign in enumerate([1, -1, 1, -1]):
            signs[np.argsort(np.where(signs, np.inf, -z @ z[centre]))[: changed // 4]] = sign
    response = rng.uniform(0, 2, half) if design == "uneven response" else np.ones(half)
    error = np.sqrt(2 / half) * np.median(values.std(axis=1, ddof=1))
    values[:, half:] += 3 * error * np.outer(signs, response / response.mean())
    varying = np.ptp(values, axis=1) > 0
    return values[varying], signs[varying] != 0


def score(values, truth):
    row, groups = {}, {"group": np.repeat(["A", "B"], values.shape[1] // 2)}
    factors = {f"score {n}": factor for n, factor in enumerate(shared_factors(values))}
    for name, terms in {"default": {}, "factors": factors}.items():
        options = {"covariates": [*terms], "clusters": False, "scale": "log", "threads": 1}
        genes = cams.differential_expression(
            values, groups | terms, treatment="group", **options
        ).genes
        fdr = genes["fdr"].set_axis(genes["gene"].astype(int)).sort_index()
        row[f"{name}: true calls"], row[f"{name}: FDR"] = calls(fdr, truth)
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    seeds, rows = range(parser.parse_args().seeds), {}
    for name, condition in COHORTS.items():
        cohort = dataset(name)
        for case in (
            (design, half, seed) for design in DESIGNS for half in HALVES for seed in seeds
        ):
            rows[*case, name] = score(*planted(cohort, condition, *case))
    runs = pd.DataFrame([*rows.values()], pd.MultiIndex.from_tuples(rows)).groupby(level=[0, 1])
    print(runs.agg(["mean", "sem"]).round(3).to_string())
