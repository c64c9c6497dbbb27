"""A simulated cohort with a planted subtype, for a first look."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cams.tables import write_table
from cams_core.simulate import background, plant_subtype

GENES, PATIENTS = 3000, 120


@dataclass(frozen=True)
class Demo:
    """The demo's files, and the parameters of its search."""

    name: str
    expression: Path
    clinical: Path
    parameters: dict[str, Any]


def demo_files(folder: Path) -> Demo:
    """Write the cohort. The clinical column `planted` holds the truth, which no search sees."""
    random = np.random.default_rng(0)
    cohort = plant_subtype(
        background(random, GENES, PATIENTS),
        random,
        identifier_genes=80,
        shift=1.8,
        shift_in_deviations=True,
        both_directions=True,
        outcome_genes=40,
        effect=1.5,
    )
    samples = [f"P{number:03d}" for number in range(1, PATIENTS + 1)]
    expression = pd.DataFrame(cohort.expression.astype(float).round(3), columns=samples)
    expression.insert(0, "gene", [f"G{number:04d}" for number in range(1, GENES + 1)])
    relapsed = cohort.outcome == 1
    months = np.where(relapsed, 2 + random.gamma(2, 9, PATIENTS), random.uniform(36, 96, PATIENTS))
    clinical = pd.DataFrame(
        {
            "sample": samples,
            "relapse": np.where(relapsed, "yes", "no"),
            "months": months.round(1),
            "age": random.normal(62, 9, PATIENTS).astype(int),
            "sex": random.choice(["female", "male"], PATIENTS),
            "batch": random.choice(["A", "B", "C"], PATIENTS),
            "planted": np.where(cohort.members, "inside", "outside"),
        }
    )
    folder.mkdir(parents=True, exist_ok=True)
    demo = Demo(
        "Demo: a simulated cohort with a planted subtype",
        folder / "demo_expression.tsv",
        folder / "demo_clinical.tsv",
        {"outcome": "relapse", "time": "months", "outcome_type": "binary"},
    )
    write_table(expression, demo.expression)
    write_table(clinical, demo.clinical)
    return demo
