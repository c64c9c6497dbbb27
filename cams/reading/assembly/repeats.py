"""A tumour that is in two studies counts once, in the larger of them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from cams.reading.dataset import Dataset
from cams_core.arrays import Bools, Ints
from cams_core.same_tumours import same_tumours

IN_ANOTHER_STUDY = "the same tumour is in another study"


def surplus(pairs: Ints, studies: Ints) -> Ints:
    """Of each pair of samples, the one in the smaller study, or else in the later one."""
    standing = np.bincount(studies)[studies[pairs]] - studies[pairs] / (studies.max() + 1)
    return pairs[np.arange(len(pairs)), standing.argmin(axis=1)]


def repeated(parts: Sequence[Dataset]) -> list[Bools]:
    """Each study's surplus samples. Two studies are compared on all the genes that they share."""
    repeats = [np.zeros(len(part.sample_ids), bool) for part in parts]
    for (first, one), (second, other) in combinations(enumerate(parts), 2):
        rows = pd.Index(other.gene_ids).get_indexer(pd.Index(one.gene_ids))
        values = np.hstack([one.values[rows >= 0], other.values[rows[rows >= 0]]])
        studies = np.repeat([0, 1], [len(one.sample_ids), len(other.sample_ids)])
        ids = pd.Index(one.sample_ids + other.sample_ids).factorize()[0]
        gone = np.isin(np.arange(len(ids)), surplus(same_tumours(values, studies, ids), studies))
        repeats[first] |= gone[studies == 0]
        repeats[second] |= gone[studies == 1]
    return repeats
