"""The peers: the paper's procedure, and consensus clustering and UnPaSt followed by limma.

UnPaSt needs older libraries than CAMS, so it runs from its own environment: set UNPAST to its
command. R needs ConsensusClusterPlus and limma.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.search.grid import SUCCESS
from cams_core.cohort import Cohort
from cams_core.fdr.corrected import published_curves
from cams_core.fdr.n01 import POOL, can_count, pooled_p_values, z_histograms
from cams_core.labelings import Labelings
from cams_core.outcome import Outcome
from cams_core.outcome_families import Binary
from cams_core.overlap import jaccard
from cams_core.search import SubtypeSearch
from cams_core.settings import SearchSettings
from cams_core.stages import run_stages

ALPHA = 0.05
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def _unpast_groups(folder, values):
    """Its biclusters and their complements. Its settings are the defaults."""
    frame = pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0)
    frame.to_csv(folder / "expression.tsv", sep="\t", float_format="%.4f")
    command = [os.environ["UNPAST"], "--exprs", "expression.tsv", "-o", "unpast", "--seed", "1"]
    subprocess.run(command, cwd=folder, env=ONE_THREAD, check=True, capture_output=True)
    found = pd.read_csv(folder / "unpast" / "biclusters.tsv", sep="\t", comment="#")
    groups = [frame.columns.isin(samples.split()) for samples in found.get("samples", [])]
    return np.array([*groups, *(~group for group in groups)], int).reshape(-1, frame.shape[1])


def cluster_then_limma(method, cell):
    """The method's success, the same without its 5% threshold, and its alarm on a shuffle."""
    values = cell.expression - cell.expression.mean(axis=1, keepdims=True)
    shuffled = np.random.default_rng(0).permutation(cell.outcome)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        values.astype(float).tofile(folder / "expression.bin")
        np.savetxt(folder / "outcome.txt", [cell.outcome, shuffled], "%d")
        if method == "unpast":
            np.savetxt(folder / "groups.txt", _unpast_groups(folder, values), "%d")
        script = ["Rscript", Path(__file__).with_suffix(".R"), folder, method]
        lines = subprocess.check_output(script, env=ONE_THREAD, text=True).splitlines()
    (p, *members), (shuffled_p, *_), *groups = map(str.split, lines)

    def planted(group):
        return jaccard(np.array(group) == "1", cell.members)[0, 0] > SUCCESS

    on_top = planted(members)
    return {
        method: on_top and float(p) <= ALPHA,
        f"{method}, any p": on_top,
        f"{method}, proposed": any(planted(group) for group in groups),
        f"{method}, false alarm": float(shuffled_p) <= ALPHA,
    }


def paper_procedure(cell):
    """The subtype with the smallest p-value of N01, called if no shuffle's best N01 reaches its."""
    cohort = Cohort(cell.expression, Outcome("binary", cell.outcome))
    search = SubtypeSearch(cohort, SearchSettings(preset="paper"))
    state = run_stages(search.stages[:1], 1)
    members = search.candidates(state).members
    right = jaccard(members, cell.members)[:, 0] > SUCCESS
    if not right.any():
        return {"paper": False, "paper, any p": False}
    counts = run_stages(search.stages[-1:], 1, earlier=state)["n01"]["counts"][:-1]
    kept = np.flatnonzero(np.isfinite(counts[:, 0]))
    order = np.lexsort((-counts[kept, 0], pooled_p_values(counts[kept])))
    if not right[kept[order[:1]]].any():
        return {"paper": False, "paper, any p": False}

    random = np.random.default_rng(0)
    shuffles = cohort.design.permuted(round(1 / ALPHA) - 1, random)
    for group in map(cohort.group, members):
        if can_count(cohort, group):
            inside = [array[:, group.patients] for array in (shuffles.scores, shuffles.events)]
            pool = cohort.design.take(group.patients).permuted(POOL, random)
            both = z_histograms(cohort, group, Labelings(Binary(), *inside) + pool)[0]
            null = published_curves(both[:-POOL], both[-POOL:]).n01
            if null.max() >= counts[kept[order[0]], 0]:
                return {"paper": False, "paper, any p": True}
    return {"paper": True, "paper, any p": True}
