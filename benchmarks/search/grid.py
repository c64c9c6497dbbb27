"""The grid of planted subtypes, from which cells are drawn at random."""

from dataclasses import dataclass

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from benchmarks.search.cohorts import matrix, some_genes
from cams_core.overlap import jaccard
from cams_core.settings import SearchSettings
from cams_core.simulate import plant_subtype
from tests.core.judged import SUCCESS

REPORTED = {
    "dlbcl_lenz_rchop": None,
    "lung_harvard": None,
    "breast_nki272": None,
    "breast_vantveer": 8000,
}
"""Cohorts that no setting was tuned on, and for the largest how many random genes are used."""

FACTORS = {
    "identifier_genes": (10, 40, 100, 400),
    "shift": (0.5, 1.0, 1.5, 2.0),
    "both_directions": (False, True),
    "share": (0.15, 0.25, 0.35, 0.5),
    "looseness": (0.0, 0.5),
    "outcome_genes": (5, 20, 60, 200),
    "subtypes": (1, 3),
    "cohort_wide": (False, True),
}
EFFECT = 1.2
"""Outcome genes differ inside the subtype by this many standard deviations."""
WIDE_SHARE, WIDE_EFFECT = 0.05, 0.5


@dataclass(frozen=True)
class Cell:
    factors: dict
    expression: np.ndarray
    outcome: np.ndarray
    members: np.ndarray
    identifier_genes: np.ndarray

    def unsolvable(self):
        """Why no method can be expected to find the subtype, or None."""
        if self.members.sum() < SearchSettings().smallest_subtype(len(self.members)):
            return "too small"
        told = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
        genes = self.expression[self.identifier_genes].T
        placed = cross_val_predict(told, genes, self.members, cv=5)
        return None if jaccard(placed, self.members)[0, 0] >= SUCCESS else "too faint"


def draw_cell(cohort, seed):
    """With three subtypes, which overlap at random, genes predict the outcome in one of them."""
    random = np.random.default_rng([seed, *cohort.encode()])
    factors = {name: levels[random.integers(len(levels))] for name, levels in FACTORS.items()}
    values = (
        some_genes(cohort, REPORTED[cohort], random) if REPORTED.get(cohort) else matrix(cohort)
    )
    subtype = {
        "patients": round(factors["share"] * values.shape[1]),
        "shift_in_deviations": True,
        **{k: factors[k] for k in ("identifier_genes", "shift", "both_directions", "looseness")},
    }
    planted = plant_subtype(
        values, random, outcome_genes=factors["outcome_genes"], effect=EFFECT, **subtype
    )
    values = planted.expression
    for _ in range(factors["subtypes"] - 1):
        values = plant_subtype(values, random, outcome_genes=0, **subtype).expression
    if factors["cohort_wide"]:
        values = plant_subtype(
            values,
            random,
            identifier_genes=0,
            outcome_genes=round(WIDE_SHARE * len(values)),
            effect=WIDE_EFFECT,
            everywhere=True,
            outcome=planted.outcome,
        ).expression
    return Cell(factors, values, planted.outcome, planted.members, planted.identifier_genes)
