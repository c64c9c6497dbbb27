"""Outcomes drawn from one model of the whole cohort, fitted to its real survival.

No subtype is then specific. A program's effect may truly differ all the same, so each claim is
set against the difference in many more outcomes. Seeds take the lasso and ridge in turn. The two
large cohorts get the program tests alone, and METABRIC also ER and the signatures as hypotheses.
"""

from functools import cache

import numpy as np
from sklearn.linear_model import RidgeCV

from benchmarks.programs.known import with_hypotheses
from benchmarks.programs.outcomes import (
    SURVIVAL,
    count_by_cohort_and_kind,
    draw_outcome,
    survival,
)
from benchmarks.programs.scanning import FEWER, claims, structure_of
from benchmarks.search.cohorts import matrix
from benchmarks.search.runs import arguments
from cams_core.flat import rebuilt
from cams_core.prognosis.fitting import tune
from cams_core.prognosis.lasso import Lasso
from cams_core.programs.axes import standardised
from cams_core.programs.interaction import effects
from cams_core.programs.structure import Structure
from tests.core.judged import judge

NEGLIGIBLE = 0.1
"""As a difference of log ratios, or of slopes in units of the noise."""
LARGE = {
    "breast_chemo614": lambda: structure_of(matrix("breast_chemo614")),
    "breast_metabric489": lambda: structure_of(matrix("breast_metabric489")),
    "hypotheses": with_hypotheses,
}
COHORTS = [*list(SURVIVAL)[:6], *LARGE]
_states = {}


@cache
def predictor(cohort, sparse):
    values, real = matrix(cohort), survival(cohort)
    tested = np.flatnonzero(real.tested)
    if sparse:
        fitted = tune(Lasso(values, real, tested), 0).signature
        return fitted.scores(values, np.arange(values.shape[1]))
    # Martingale residuals over the event rate are one Newton step towards the log hazard.
    step = real.take(tested).scores() / real.values[tested].mean()
    z = standardised(values).T
    ridge = RidgeCV(len(values) * 2.0 ** np.arange(-2, 8)).fit(z[tested], step)
    return ridge.predict(z).astype(float)


@cache
def large_structure(name):
    return LARGE[name]()


def wrong_claims(structure, rows, kind, log_risk, random):
    """Claims whose true difference is negligible or has the other sign."""
    copies = -(-40_000 // len(log_risk))
    many, wrong = draw_outcome(kind, np.tile(log_risk, copies), random), 0
    for split in np.unique(rows.split[rows.differs]):
        own = rows.differs & (rows.split == split)
        scores = np.tile(structure.programs.scores[rows.program[own]], copies)
        sides = np.tile(structure.splits.members[split], copies)
        outside, inside = (effects(many.take(s), scores[:, s]).estimates for s in sides)
        claimed = np.sign(rows.z[own]) * (2 * rows.side[own] - 1)
        wrong += np.count_nonzero((inside - outside) * claimed < NEGLIGIBLE)
    return wrong


def run(cohort, kind, seed):
    random = np.random.default_rng([seed, *cohort.encode(), *kind.encode()])
    log_risk = predictor("breast_metabric489" if cohort == "hypotheses" else cohort, seed % 2)
    outcome = draw_outcome(kind, log_risk, random)
    if cohort in LARGE:
        structure = large_structure(cohort)
        rows = claims(structure, outcome, any_signal=True)
        specific = rows.specific.any()
    else:
        found = judge(matrix(cohort), outcome, earlier=_states.get(cohort), seed=seed, **FEWER)
        _states[cohort], rows = found.state, found.judgement.programs.interactions
        structure = rebuilt(Structure, found.state["programs"])
        specific = found.judgement.verdict == "subtype_specific"
    return {
        "specific": specific,
        "by_a_program": rows.specific.any(),
        "differs": rows.differs.any(),
        "wrongly": wrong_claims(structure, rows, kind, log_risk, random) > 0,
    }


if __name__ == "__main__":
    options = arguments(__doc__, 6, COHORTS)
    count_by_cohort_and_kind(options, run, ["specific", "by_a_program", "differs", "wrongly"])
