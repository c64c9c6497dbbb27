"""How many of a dozen faint subtypes, planted in one large cohort, are among the candidates."""

import numpy as np

from benchmarks.search.cohorts import matrix
from benchmarks.search.runs import arguments, recorded
from cams_core.overlap import jaccard
from cams_core.prepare import prepare
from cams_core.proposers.base import Space
from cams_core.proposers.stage import candidate_stage
from cams_core.settings import SearchSettings
from cams_core.simulate import background
from cams_core.stages import run_stages
from tests.core.judged import SUCCESS

COHORTS = ("breast_scanb400", "breast_chemo614", "breast_metabric489", "8000x900")
SUBTYPES = 12


def planted(values, random):
    """Each has its own 8 to 300 genes, which together set it 3.8 to 6.5 deviations apart."""
    genes, patients = values.shape
    counts = np.exp(random.uniform(*np.log([8, min(300, genes / SUBTYPES)]), SUBTYPES)).astype(int)
    members = random.random((SUBTYPES, patients)) < random.uniform(0.08, 0.45, (SUBTYPES, 1))
    identifiers = np.split(random.permutation(genes), np.cumsum(counts))[:-1]
    for own, inside in zip(identifiers, members, strict=True):
        shifts = random.choice([-1, 1], len(own)) * random.uniform(3.8, 6.5) / np.sqrt(len(own))
        values[own] += np.outer(shifts * values[own].std(axis=1), inside)
    return members


def run(cohort, seed):
    random = np.random.default_rng([seed, *cohort.encode()])
    simulated = cohort[0].isdigit()
    values = background(random, *map(int, cohort.split("x"))) if simulated else matrix(cohort) + 0
    members, prepared = planted(values, random), prepare(values)
    stage = candidate_stage(Space(lambda: prepared, SearchSettings(seed=seed)), {}, 1)
    found = run_stages([stage], 1)["candidates"]["members"]
    return {"planted": SUBTYPES, "proposed": (jaccard(members, found).max(axis=1) > SUCCESS).sum()}


if __name__ == "__main__":
    options = arguments(__doc__, 6, COHORTS)
    keys = [{"cohort": name, "seed": seed} for seed in range(options.runs) for name in options.only]
    print(recorded(options.record, keys, run).groupby("cohort").sum().drop(columns="seed"))
