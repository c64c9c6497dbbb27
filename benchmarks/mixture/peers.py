"""limma and mclust, run in R. Their answers are cached by the content of their input."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SCRIPT = Path(__file__).with_name("peers.R")
CACHE = Path.home() / ".cache" / "cams" / "peers"


def _run(peer, values, design, number):
    key = hashlib.sha256(SCRIPT.read_bytes() + values.tobytes() + design.tobytes()).hexdigest()
    answer = CACHE / f"{peer}-{number}-{key[:24]}.txt"
    if not answer.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            files = [f"{folder}/values", f"{folder}/design"]
            np.savetxt(files[0], values)
            np.savetxt(files[1], design)
            subprocess.run(["Rscript", SCRIPT, peer, *files, str(number), answer], check=True)
    return np.loadtxt(answer)


def indicators(labels):
    return np.eye(len(set(labels)))[pd.factorize(np.asarray(labels))[0]]


def limma(values, treatments, times=None, subjects=None):
    """P-values and FDRs for a difference at any time or, given subjects, in change over time."""
    fixed = by_time = indicators(times if times is not None else [0] * len(treatments))
    if subjects is not None:
        by_time = by_time[:, 1:]
        fixed = np.hstack([indicators(subjects), by_time])
    tested = np.hstack([by_time * column[:, None] for column in indicators(treatments).T[1:]])
    return _run("limma", values, np.hstack([fixed, tested]), tested.shape[1]).T


def mclust(experiment):
    """Given the true number of clusters and each group's difference from the first."""
    design = indicators(np.char.add(experiment.treatments, experiment.times))
    design[:, 0] = 1
    return _run("mclust", experiment.values, design, experiment.clusters.max() + 1)
