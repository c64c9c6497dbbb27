"""Leave-one-out prognosis against glmnet, and the follow-up's share of an analysis, on one core.

python -m benchmarks.prognosis.speed [glmnet] [share]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.prognosis.analyses import analyse, as_dataset, run_stage
from cams.jobs.kind import Inputs
from cams.search.parameters import SearchParameters
from cams.search.plan import SearchPlan
from cams_core.outcome import Outcome
from cams_core.prognosis.fitting import PENALTIES, left_out_scores, tune
from cams_core.prognosis.lasso import Lasso
from cams_core.prognosis.lasso import Path as LassoPath
from cams_core.simulate import background, plant_subtype
from cams_core.stages import one_blas_thread
from tests.public import dataset

GENES = 41_000
FOLLOW_UP = ("nested", "families", "cohort_model")


def planted(genes, patients, seed=1):
    random = np.random.default_rng(seed)
    return plant_subtype(background(random, genes, patients), random, identifier_genes=genes // 30)


def against_glmnet(patients=60):
    """Both fit every fold at every penalty, to the same tolerance."""
    random = np.random.default_rng(2)
    cohort = plant_subtype(background(random, GENES, patients), random, patients=patients, effect=1)
    values, outcome = cohort.expression, Outcome("binary", cohort.outcome)
    everyone = np.arange(patients)
    lasso = Lasso(values, outcome, everyone)
    tune(lasso, 0)  # Loads the kernels.
    penalties = LassoPath(lasso, np.ones((1, patients), bool)).entry * PENALTIES

    start = time.process_time()
    path = LassoPath(Lasso(values, outcome, everyone), everyone[:, None] != everyone)
    for penalty in penalties:
        path.step(penalty)
    scores = left_out_scores(values, path.lasso, list(map(path.signature, everyone)))
    ours = time.process_time() - start
    theirs = _glmnet(values, cohort.outcome, penalties)
    gap = np.abs(1 / (1 + np.exp(-scores)) - theirs["probability"]).max()
    print(
        f"{patients} folds by {len(penalties)} penalties at {GENES:,} genes: CAMS {ours:.2f} s, "
        f"glmnet {theirs['seconds']:.2f} s, ratio {ours / theirs['seconds']:.3f}. "
        f"Probabilities differ by at most {gap:.4f}."
    )


def _glmnet(values, outcome, penalties):
    with tempfile.TemporaryDirectory() as folder:
        for name, array in (("x", values), ("y", outcome), ("penalties", penalties)):
            np.asarray(array, float).tofile(Path(folder) / name)
        command = ["Rscript", Path(__file__).with_name("glmnet.R"), folder]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def share_of_analysis():
    small, large = planted(3000, 120), planted(GENES, 123)
    cases = {
        "Simulated, 3,000 x 120": (as_dataset(small.expression, y=small.outcome), {"outcome": "y"}),
        "dlbcl_lenz_rchop, survival": (
            dataset("dlbcl_lenz_rchop"),
            {"outcome": "status", "time": "survtime"},
        ),
        "lung_beer, nothing found": (dataset("lung_beer"), {"outcome": "status"}),
        "Simulated, 41,000 x 123": (
            as_dataset(large.expression, y=large.outcome),
            {"outcome": "y"},
        ),
    }
    analyse(as_dataset(small.expression[:600], y=small.outcome), outcome="y")  # Loads the kernels.
    print("| Cohort | Verdict | Search | Honest figure | Families | Added |")
    for name, (data, parameters) in cases.items():
        plan, state, seconds = SearchPlan(Inputs(data), SearchParameters(**parameters)), {}, {}
        for stage in plan.stages:
            start = time.process_time()
            run_stage(stage, state)
            seconds[stage.name] = time.process_time() - start
        honest, families, model = (seconds.pop(stage) for stage in FOLLOW_UP)
        families += model
        search = sum(seconds.values())
        print(
            f"| {name} | {state['ranking']['findings.verdict']} | {search:.2f} s | {honest:.2f} s "
            f"| {families:.2f} s | {(honest + families) / search:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    parts = {"glmnet": against_glmnet, "share": share_of_analysis}
    with one_blas_thread():
        for part in sys.argv[1:] or parts:
            parts[part]()
