"""Held-out concordance of the blend, and of glmnet's lasso and ridge, on the same folds.

python -m benchmarks.prognosis.held_out CACHE [tuning]
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.prognosis.cohorts import COHORTS, HELD_BACK, REPEATS, TUNING, cohort
from cams_core.prognosis.accuracy import concordance, concordance_gain
from cams_core.prognosis.blend import fit_blend
from cams_core.prognosis.models import fit_terms
from cams_core.stages import one_blas_thread


def blend_scores(values, outcome, folds):
    scores = np.empty(len(folds))
    for fold in np.unique(folds):
        seen = folds != fold
        fitted = fit_blend(values[:, seen], outcome.take(seen), np.arange(seen.sum()), 0)
        scores[folds == fold] = fitted.scores(values, np.flatnonzero(folds == fold))
    return scores


def glmnet_scores(name, cache, repeat):
    path = cache / f"{name}.glmnet{repeat}"
    if not path.exists():
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, cache, str(repeat), name], check=True)
    return np.loadtxt(path).T


def figures(name, cache):
    """The blend's, the lasso's and the ridge's; the error of its lead over each; its seconds;
    and the calibration slope of its held-out risks, with its error."""
    values, outcome, repeats = cohort(name, cache)
    rows = []
    for repeat, folds in enumerate(repeats[:REPEATS]):
        start = time.process_time()
        own = blend_scores(values, outcome, folds)
        seconds, others = time.process_time() - start, glmnet_scores(name, cache, repeat)
        found = [concordance(scores, outcome, folds).value for scores in (own, *others)]
        errors = [concordance_gain(own, other, outcome, folds)[1] for other in others]
        slope = fit_terms(replace(outcome, strata=folds), own[None, None])
        rows.append([*found, *errors, seconds, slope.coefficients[0, 0], slope.errors[0, 0]])
    return np.mean(rows, axis=0)


def main(cache, which="all"):
    Path(cache).mkdir(exist_ok=True)
    rows = {}
    print("| Cohort | Blend | Lasso | Ridge | Lead over the better | Calibration slope | Seconds |")
    for name in TUNING if which == "tuning" else COHORTS:
        own, lasso, ridge, *errors, seconds, slope, error = rows[name] = figures(name, Path(cache))
        lead = f"{own - max(lasso, ridge):+.3f} ({errors[int(ridge > lasso)]:.3f})"
        print(f"| {name} | {own:.3f} | {lasso:.3f} | {ridge:.3f} | {lead} |", end=" ")
        print(f"{slope:.2f} ({error:.2f}) | {seconds:.1f} |")
    for label, names in {"tuning": TUNING, "held back": HELD_BACK, "all": COHORTS}.items():
        if names.keys() <= rows.keys():
            table = np.array([rows[name][:3] for name in names])
            means = table.mean(axis=0)
            leads = table[:, 0] - table[:, 1 + means[1:].argmax()]
            lead = f"{leads.mean():+.3f} ({leads.std(ddof=1) / len(leads) ** 0.5:.3f})"
            slopes, errors = np.array([rows[name][-2:] for name in names]).T
            slope = (
                f"{np.average(slopes, weights=errors**-2):.2f} ({np.sum(errors**-2) ** -0.5:.2f})"
            )
            print(f"| Mean, {label}", *(f"{m:.3f}" for m in means), lead, slope, "|", sep=" | ")


if __name__ == "__main__":
    with one_blas_thread():
        main(*sys.argv[1:])
