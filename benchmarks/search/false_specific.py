"""How often a purely cohort-wide signal is called specific to a subtype."""

import numpy as np

from benchmarks.search.cohorts import some_genes
from benchmarks.search.runs import arguments, recorded
from cams_core.inference.verdicts import SPECIFIC
from tests.core.cohort_wide import SCENARIOS
from tests.core.judged import judge

COHORTS = ("leukemia_all", "lung_harvard", "lung_beer", "dlbcl_lenz_chop")
GENES, PATIENTS = 1000, 120


def run(scenario, seed):
    """Fresh genes, patients and outcome each time, and so a fresh search."""
    random = np.random.default_rng([seed, *scenario.encode()])
    values = some_genes(COHORTS[seed % len(COHORTS)], GENES, random)
    values = values[:, random.permutation(values.shape[1])[:PATIENTS]]
    expression, outcome = SCENARIOS[scenario](values, random)
    found = judge(expression, outcome, permutations=99, shuffles=1, max_subtypes=200, seed=seed)
    return {
        "tested": bool(found.state["specificity"]),
        "false by genes": (found.judgement.verdicts == SPECIFIC).any(),
        "false by any test": found.judgement.verdict == "subtype_specific",
    }


if __name__ == "__main__":
    options = arguments(__doc__, 500, SCENARIOS)
    keys = [{"scenario": s, "seed": seed} for seed in range(options.runs) for s in options.only]
    table = recorded(options.record, keys, run).groupby("scenario")
    print(table.sum().drop(columns="seed").assign(runs=table.size()))
