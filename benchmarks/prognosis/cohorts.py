"""The public survival cohorts, and the folds on which every prognostic model is judged."""

from pathlib import Path

import numpy as np

from cams_core.outcome import Outcome
from cams_core.prepare import prepare
from cams_core.prognosis.folds import outcome_folds
from tests.public import dataset

GENES, REPEATS = 2000, 2

# Cohorts that share patients stand together. Such groups were dealt in turn, by name.
TUNING = {
    "breast_chemo614": ("status", "time"),
    "breast_gse3143": ("event", "time"),
    "breast_nki272": ("event_death", "survival.death."),
    "breast_nki295": ("event", "time"),
    "chemores_lung_miRNA": ("delta", "y"),
    "dlbcl_lenz_rchop": ("status", "survtime"),
    "lung_harvard": ("dead", "surv.time"),
}
HELD_BACK = {
    "breast_gse1992": ("event", "time"),
    "breast_gse4335": ("event", "time"),
    "breast_metabric489": ("event", "time"),
    "breast_scanb400": ("event", "time"),
    "dlbcl_lenz_chop": ("status", "survtime"),
    "lung_beer": ("status", "os"),
    "lung_michigan": ("death", "TIME..months."),
}
COHORTS = TUNING | HELD_BACK


def cohort(name, cache: Path):
    """The most variable genes by patients, the outcome, and folds as repeats by patients.

    R reads the same two files.
    """
    matrix, table = cache / f"{name}.f32", cache / f"{name}.tsv"
    if not table.exists():
        data = dataset(name)
        event, time = data.clinical[list(COHORTS[name])].astype(float).to_numpy().T
        known = np.isfinite(event + time)
        values = prepare(data.values[:, known]).values
        values[np.sort(np.argsort(-values.std(axis=1))[:GENES])].tofile(matrix)
        outcome = Outcome("survival", event[known], time[known])
        folds = [outcome_folds(np.random.default_rng(seed), outcome) for seed in range(REPEATS)]
        np.savetxt(table, np.column_stack([outcome.values, outcome.time, *folds]))
    event, time, *folds = np.loadtxt(table).T
    values = np.fromfile(matrix, np.float32).reshape(-1, len(time))
    return values, Outcome("survival", event, time), np.array(folds, int)
