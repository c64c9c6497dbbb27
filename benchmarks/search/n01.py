"""N01 in real cohorts, with the default null and the paper's: its noise and its false discoveries.

The groups are each cohort, and the patients on either side of its first two principal components.
"""

import time

import numpy as np
import pandas as pd

from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from cams_core.cohort import Cohort
from cams_core.fdr.n01 import count_n01
from cams_core.stages import one_blas_thread
from tests.public import dataset

OUTCOMES = {
    "breast_nki272": {"outcome": "Distant_metastasis_as_first_event.MCR."},
    "breast_chemo614": {"outcome": "status", "time": "time"},
    "breast_gse4335": {"outcome": "event", "time": "time"},
    # No setting was chosen on these.
    "breast_nki295": {"outcome": "event", "time": "time"},
    "breast_gse1992": {"outcome": "event", "time": "time"},
    "breast_gse3143": {"outcome": "event", "time": "time"},
    "breast_vantveer": {"outcome": "class", "event": "DM"},
    "chemores_lung_miRNA": {"outcome": "delta", "event": "1"},
    "dlbcl_lenz_rchop": {"outcome": "status", "time": "survtime"},
}


def measure(name):
    data = dataset(name)
    cohort = Cohort(data.values, read_outcome(data, OutcomeChoice(**OUTCOMES[name]))[0])
    values = cohort.prepared.values
    axes = np.linalg.eigh(values.T @ values)[1].T[-2:]
    count_n01(cohort, cohort.group(), 2, np.random.default_rng(0))  # Loads the kernels.
    for members in (None, *(axes > 0), *(axes <= 0)):
        group = cohort.group(members)
        for null in ("default", "paper"):
            start, randoms = time.process_time(), map(np.random.default_rng, range(10))
            counts = [
                count_n01(cohort, group, 50, r, published=null == "paper").counts for r in randoms
            ]
            observed, permuted = np.split(np.array(counts), [1], axis=1)
            yield {
                "cohort": name,
                "null": null,
                "cohort's N01": observed.mean() if members is None else np.nan,
                "CV": observed.std(ddof=1) / observed.mean() if observed.mean() > 20 else np.nan,
                "permuted: any gene": np.mean(permuted > 0),
                "permuted: over 20": np.mean(permuted > 20),
                "permuted: mean": permuted.mean(),
                "ms": 100 * (time.process_time() - start),
            }


if __name__ == "__main__":
    with one_blas_thread():
        table = pd.DataFrame(row for name in OUTCOMES for row in measure(name))
    summary = dict.fromkeys(table.columns[2:], "mean") | {"CV": "max"}
    for keys in (["cohort", "null"], "null"):
        print(table.groupby(keys, sort=False).agg(summary).round(3).to_string())
