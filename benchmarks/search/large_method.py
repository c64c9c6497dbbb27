"""Error rates and power above `LARGE_COHORT` patients, and those of the small cohorts' method."""

import sys
from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks.search.cohorts import some_genes
from benchmarks.search.runs import arguments, recorded
from cams_core.inference.verdicts import SPECIFIC
from cams_core.proposers.trees import MOST_PATIENTS
from cams_core.simulate import plant_subtype, random_outcome
from tests.core.cohort_wide import SCENARIOS
from tests.core.judged import WITHOUT_PROGRAMS, judge

COHORTS = ("breast_metabric489", "breast_chemo614", "breast_scanb400")
GENES, PATIENTS = 480, 600
SETTINGS = WITHOUT_PROGRAMS | {"permutations": 99, "shuffles": 1, "max_subtypes": 40}


def drawn(seed, random):
    values = some_genes(COHORTS[seed % len(COHORTS)], GENES, random)
    return values[:, random.permutation(values.shape[1])[:PATIENTS]]


@cache
def searched(cohort):
    random = np.random.default_rng(cohort)
    values = drawn(cohort, random)
    return values, judge(values, random_outcome(random, values.shape[1]), **SETTINGS).state


def false_alarm(seed):
    """Five random outcomes for one matrix."""
    (values, state), random = searched(seed % len(COHORTS)), np.random.default_rng([seed, 1])
    outcomes = (random_outcome(random, values.shape[1], 0.3) for _ in range(5))
    found = [judge(values, y, earlier=state, seed=seed, **SETTINGS) for y in outcomes]
    return {"tests": 5, "false": sum(one.judgement.p_any <= 0.05 for one in found)}


def false_specific(seed):
    """Each kind of cohort-wide signal in turn."""
    random = np.random.default_rng([seed, 2])
    scenario = [*SCENARIOS.values()][seed % len(SCENARIOS)]
    found = judge(*scenario(drawn(seed, random), random), seed=seed, **SETTINGS)
    tested = bool(found.state["specificity"])
    return {"tests": tested, "false": (found.judgement.verdicts == SPECIFIC).any()}


def power(seed):
    random = np.random.default_rng([seed, 3])
    values = drawn(seed, random)
    size = round(values.shape[1] * random.uniform(0.1, 0.4))
    truth = plant_subtype(
        values,
        random,
        patients=size,
        identifier_genes=int(random.integers(10, 40)),
        shift=random.uniform(1, 2),
        shift_in_deviations=True,
        both_directions=True,
        outcome_genes=15,
        effect=random.uniform(4, 8) / np.sqrt(size),
    )
    found = judge(truth.expression, truth.outcome, seed=seed, **SETTINGS)
    return {"on top": found.on_top(truth.members), "specific": found.specific(truth.members)}


def power_as_if_small(seed):
    with ExitStack() as stack:
        stack.enter_context(patch.dict(MOST_PATIENTS, default=PATIENTS))
        for name, module in [*sys.modules.items()]:
            if name.startswith("cams_core") and hasattr(module, "LARGE_COHORT"):
                stack.enter_context(patch.object(module, "LARGE_COHORT", PATIENTS))
        return power(seed)


if __name__ == "__main__":
    parts = {f.__name__: f for f in (false_alarm, false_specific, power, power_as_if_small)}
    options = arguments(__doc__, 40, parts)
    keys = [{"part": part, "seed": seed} for seed in range(options.runs) for part in options.only]
    table = recorded(options.record, keys, lambda part, seed: parts[part](seed)).groupby("part")
    print(table.sum().drop(columns="seed").assign(runs=table.size()))
