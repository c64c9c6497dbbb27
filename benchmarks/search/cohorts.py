"""The matrices of the public cohorts, which the benchmarks plant subtypes in."""

from functools import cache

import numpy as np

from cams_core.prepare import prepare
from tests.public import dataset


@cache
def matrix(name):
    """The cohort's usable genes by patients, centred and without gaps."""
    return prepare(dataset(name).values).values


def some_genes(name, count, random):
    values = matrix(name)
    return values[np.sort(random.permutation(len(values))[:count])]
