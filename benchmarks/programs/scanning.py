"""The program tests without the gene-level ones, which take far longer."""

import numpy as np

from cams_core.cohort import Cohort
from cams_core.programs.association import program_association
from cams_core.programs.claims import judge
from cams_core.programs.scan import Multipliers, Scanned, cohort_model, scan_split
from cams_core.programs.structure import find_structure
from cams_core.settings import SearchSettings

FEWER = {"permutations": 99, "shuffles": 1, "max_subtypes": 30}
"""For whole searches: fewer candidates beside the splits, so that hundreds of runs are possible."""


def structure_of(values, seed=0):
    least = SearchSettings().smallest_side(values.shape[1])
    return find_structure(values, None, seed, least=least)


def scan(structure, outcome):
    whole = cohort_model(structure, outcome)
    draws, splits = Multipliers(0, whole), range(len(structure.splits))
    return Scanned.stacked([scan_split(structure, s, outcome, whole, draws) for s in splits])


def claims(structure, outcome, any_signal=None):
    """By default the overall test counts as passed only if the program score alone ensures it.

    That test takes the best of five scores, so this understates a whole search's power.
    """
    if any_signal is None:
        cohort, scores = Cohort(structure.components, outcome), structure.programs.scores
        labelings = cohort.design.observed + cohort.design.permuted(499, np.random.default_rng(0))
        sides = structure.splits.members.reshape(-1, scores.shape[1])
        best = np.max([program_association(cohort, scores, s, labelings)[0] for s in sides], axis=0)
        any_signal = (best >= best[0]).mean() <= 0.05 / 5
    return judge(structure, scan(structure, outcome), any_signal, 0.05)
