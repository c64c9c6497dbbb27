"""The public cohorts that the benchmarks plant subtypes in. They are kept beside the checkout."""

from functools import cache
from pathlib import Path

import numpy as np

from cams.reading.read import read_dataset
from cams_core.prepare import prepare

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data" / "cohorts"


@cache
def dataset(name):
    return read_dataset(FOLDER / f"{name}_expr.tsv.gz", FOLDER / f"{name}_clinical.tsv")


@cache
def matrix(name):
    """The cohort's usable genes by patients, centred and without gaps."""
    return prepare(dataset(name).values).values


def some_genes(name, count, random):
    values = matrix(name)
    return values[np.sort(random.permutation(len(values))[:count])]
