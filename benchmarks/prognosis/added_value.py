"""How often the gain's interval lies above 0 for useless genes, and a signature in METABRIC.

python -m benchmarks.prognosis.added_value [RUNS]
"""

import sys

import numpy as np

from cams.model.remark.added import added_value
from cams.reading.gene_sets import read_gmt
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from cams.search.programs.scoring import signature_scores
from cams_core.outcome import Outcome
from cams_core.prognosis.added import CrossFitting, held_out_score
from cams_core.prognosis.nested import outer_folds
from cams_core.stages import one_blas_thread
from tests.needs import shared_data
from tests.public import dataset

PATIENTS, GENES = 150, 200


def null_gains(seed):
    """Fifty genes follow the covariate, which alone sets the hazard."""
    random = np.random.default_rng(seed)
    grade, values = random.normal(size=PATIENTS), random.normal(size=(GENES, PATIENTS))
    values[:50] += 0.7 * grade + 0.5 * random.normal(size=PATIENTS)
    time, end = random.exponential(np.exp(-0.6 * grade)), random.exponential(1.5, PATIENTS)
    outcome = Outcome("survival", 1.0 * (time < end), np.minimum(time, end), grade[:, None])
    folds, everyone = outer_folds(outcome, seed), np.arange(PATIENTS)
    crossing = CrossFitting(values.astype(np.float32), outcome, everyone, folds, "blend", seed)
    signature = held_out_score(values[:50].mean(axis=0), outcome, folds, False)
    return [added_value(held, outcome) for held in (crossing.held_out(crossing.fits()), signature)]


def metabric():
    data, covariates = dataset("breast_metabric489"), ["nottingham_prognostic_index", "age"]
    outcome, _ = read_outcome(
        data, OutcomeChoice(outcome="event", time="time", covariates=covariates)
    )
    lists, tested = (
        read_gmt(shared_data("cohorts/breast_signatures.gmt")),
        outcome.take(outcome.tested),
    )
    for name, scores in signature_scores(lists, data)[0].items():
        held = held_out_score(scores[outcome.tested], tested, outer_folds(tested, 0), False)
        found = added_value(held, tested, name)
        apparent = f"{found.apparent_clinical:.3f} to {found.apparent_combined:.3f}"
        print(f"{found.sentence} Apparent: {apparent}.", flush=True)


def main(runs=100):
    metabric()
    found = zip(*map(null_gains, range(runs)), strict=True)
    for name, gains in zip(("Blend", "Signature"), found, strict=True):
        claims, mean = sum(one.lower > 0 for one in gains), np.mean([one.gain for one in gains])
        print(f"{name}: above 0 in {claims} of {runs}; mean gain {mean:.3f}")


if __name__ == "__main__":
    with one_blas_thread():
        main(*map(int, sys.argv[1:]))
