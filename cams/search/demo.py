"""Two simulated cohorts with a planted subtype, for a first look."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from cams.tables import write_table
from cams_core.simulate import Simulated, background, plant_program, plant_subtype

GENES = 3000
ANSWER_KEY = "planted"
"""The clinical column that holds the truth, which no search sees."""
_BRISK = {"shuffles": 1, "max_subtypes": 50}
"""A first look should not take long, and the first one also compiles the kernels."""
Signal = Literal["genes", "program"]
"""What predicts the outcome inside the subtype: a few dozen single genes, or a gene program."""


@dataclass(frozen=True)
class Demo:
    """The demo's files, and the parameters of its search."""

    name: str
    expression: Path
    clinical: Path
    parameters: dict[str, Any]


def demo_files(folder: Path, signal: Signal = "genes") -> Demo:
    """Write a cohort's expression and its clinical table."""
    random = np.random.default_rng(0)
    cohort, outcome, name, parameters = _COHORTS[signal](random)
    genes, patients = cohort.expression.shape
    samples = [f"P{number:03d}" for number in range(1, patients + 1)]
    expression = pd.DataFrame(cohort.expression.astype(float).round(3), columns=samples)
    expression.insert(0, "gene", [f"G{number:04d}" for number in range(1, genes + 1)])
    clinical = pd.DataFrame(
        {
            "sample": samples,
            **outcome,
            "age": random.normal(62, 9, len(samples)).astype(int),
            "sex": random.choice(["female", "male"], patients),
            "batch": random.choice(["A", "B", "C"], patients),
            ANSWER_KEY: np.where(cohort.members, "inside", "outside"),
        }
    )
    folder.mkdir(parents=True, exist_ok=True)
    demo = Demo(name, folder / "demo_expression.tsv", folder / "demo_clinical.tsv", parameters)
    write_table(expression, demo.expression)
    write_table(clinical, demo.clinical)
    return demo


_Planted = tuple[Simulated, dict[str, Any], str, dict[str, Any]]
"""A cohort, its outcome's columns, its name and the parameters of its search."""


def _single_genes(random: np.random.Generator) -> _Planted:
    cohort = plant_subtype(
        background(random, GENES, 120),
        random,
        identifier_genes=80,
        shift=1.8,
        shift_in_deviations=True,
        both_directions=True,
        outcome_genes=40,
        effect=1.5,
    )
    relapsed = cohort.outcome == 1
    months = np.where(relapsed, 2 + random.gamma(2, 9, 120), random.uniform(36, 96, 120))
    return (
        cohort,
        {"relapse": np.where(relapsed, "yes", "no"), "months": months.round(1)},
        "Demo: a simulated cohort with a planted subtype",
        {"outcome": "relapse", "time": "months", "outcome_type": "binary"} | _BRISK,
    )


def _program(random: np.random.Generator) -> _Planted:
    cohort, time = plant_program(background(random, 1000, 500), random)
    return (
        cohort,
        {"status": np.where(cohort.outcome, "dead", "alive"), "months": (60 * time + 0.1).round(1)},
        "Demo: a simulated cohort in which a gene program predicts in one subtype",
        {"outcome": "status", "time": "months"},
    )


_COHORTS = {"genes": _single_genes, "program": _program}
