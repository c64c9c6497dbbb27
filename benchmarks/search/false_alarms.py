"""How often real cohorts with shuffled outcomes get a verdict other than `none`, by default."""

import numpy as np

from benchmarks.search.runs import arguments, recorded
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from tests.core.judged import judge
from tests.public import dataset

OUTCOMES = {
    "leukemia_all": OutcomeChoice(outcome="relapse"),
    "lung_michigan": OutcomeChoice(outcome="death"),
    "lung_harvard": OutcomeChoice(outcome="dead"),
    "chemores_lung_miRNA": OutcomeChoice(outcome="delta", event="1"),
}
_candidates = {}


def run(cohort, seed):
    """Candidates do not depend on the outcome, so a cohort's runs share them."""
    outcome = read_outcome(dataset(cohort), OUTCOMES[cohort])[0].values.copy()
    known = np.isfinite(outcome)
    outcome[known] = np.random.default_rng([seed, *cohort.encode()]).permutation(outcome[known])
    found = judge(dataset(cohort).values, outcome, earlier=_candidates.get(cohort), seed=seed)
    _candidates[cohort] = found.state
    return {"alarm": found.judgement.verdict != "none", "p_any": found.judgement.p_any}


if __name__ == "__main__":
    options = arguments(__doc__, 50, OUTCOMES)
    keys = [{"cohort": c, "seed": seed} for c in options.only for seed in range(options.runs)]
    table = recorded(options.record, keys, run)
    print(table.groupby("cohort").agg({"alarm": "sum", "seed": "count", "p_any": "mean"}))
    print(f"{table['alarm'].sum()} false alarms in {len(table)} runs")
