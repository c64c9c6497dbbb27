"""A small cohort with a planted subtype, split into discovery and new patients."""

import numpy as np
import pandas as pd

from cams_core.simulate import background, plant_subtype
from tests.core.judged import WITHOUT_PROGRAMS

GENES, OLD, NEW = 600, 100, 80
QUICK = WITHOUT_PROGRAMS | {"permutations": 99, "max_subtypes": 25, "n01_permutations": 2}


def planted(seed=3):
    """Expression, the clinical table (whose `inside` is the truth) and the planted genes' ids."""
    random = np.random.default_rng(seed)
    count = OLD + NEW
    cohort = plant_subtype(
        background(random, GENES, count),
        random,
        patients=80,
        identifier_genes=50,
        shift=2.0,
        outcome_genes=20,
        effect=2.0,
    )
    samples = pd.Index([f"P{number:03d}" for number in range(count)], name="sample")
    genes = pd.Index([f"G{number}" for number in range(GENES)], name="gene")
    relapse = cohort.outcome.astype(int)
    clinical = {
        "relapse": relapse,
        "months": np.where(relapse, random.uniform(0, 30, count), 60).round(),
        "response": (3 * relapse + random.normal(size=count)).round(2),
        "age": random.integers(40, 80, count),
        "sex": random.choice(["f", "m"], count),
        "inside": np.where(cohort.members, "yes", "no"),
    }
    truth = {"identifier": genes[cohort.identifier_genes], "outcome": genes[cohort.outcome_genes]}
    expression = pd.DataFrame(cohort.expression.astype(float).round(3), genes, samples)
    return expression, pd.DataFrame(clinical, samples), truth
