"""How often the gene-level test calls a purely cohort-wide signal specific to a subtype."""

import numpy as np

from benchmarks.search.cohorts import some_genes
from benchmarks.search.runs import arguments, recorded
from tests.core.cohort_wide import SCENARIOS
from tests.core.judged import WITHOUT_PROGRAMS, judge

COHORTS = ("leukemia_all", "lung_harvard", "lung_beer", "dlbcl_lenz_chop")
GENES, PATIENTS = 512, 120
SETTINGS = {"permutations": 99, "shuffles": 1, "max_subtypes": 60} | WITHOUT_PROGRAMS


def run(scenario, seed):
    """Fresh genes, patients and outcome each time, and so a fresh search."""
    random = np.random.default_rng([seed, *scenario.encode()])
    values = some_genes(COHORTS[seed % len(COHORTS)], GENES, random)
    values = values[:, random.permutation(values.shape[1])[:PATIENTS]]
    expression, outcome = SCENARIOS[scenario](values, random)
    found = judge(expression, outcome, seed=seed, **SETTINGS)
    verdict = found.judgement.verdict
    return {"tested": bool(found.state["specificity"]), "false": verdict == "subtype_specific"}


if __name__ == "__main__":
    options = arguments(__doc__, 500, SCENARIOS)
    keys = [{"scenario": s, "seed": seed} for seed in range(options.runs) for s in options.only]
    table = recorded(options.record, keys, run).groupby("scenario")
    print(table.sum().drop(columns="seed").assign(runs=table.size()))
