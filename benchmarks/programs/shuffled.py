"""How often a search claims anything at all, once a real cohort's outcome is permuted."""

import numpy as np

from benchmarks.programs.outcomes import SURVIVAL, count_by_cohort_and_kind, survival
from benchmarks.programs.scanning import FEWER
from benchmarks.search.cohorts import matrix
from benchmarks.search.runs import arguments
from cams_core.outcome import Outcome
from tests.core.judged import judge

COHORTS = list(SURVIVAL)[:6]
_states = {}


def run(cohort, kind, seed):
    """Programs and candidates do not depend on the outcome, so a cohort's runs share them."""
    real = survival(cohort)
    order = np.random.default_rng([seed, *cohort.encode(), *kind.encode()]).permutation(
        len(real.values)
    )
    values = real.time if kind == "continuous" else real.values
    outcome = Outcome(kind, values[order], real.time[order] if kind == "survival" else None)
    found = judge(matrix(cohort), outcome, earlier=_states.get(cohort), seed=seed, **FEWER)
    _states[cohort] = found.state
    rows = found.judgement.programs.interactions
    return {
        "claim": found.judgement.verdict != "none",
        "program_claim": rows.differs.any(),
        "p_differs_passes": rows.p_differs.min(initial=1) <= 0.05,
    }


if __name__ == "__main__":
    options = arguments(__doc__, 15, COHORTS)
    count_by_cohort_and_kind(options, run, ["claim", "program_claim", "p_differs_passes"])
