"""Small studies, each on a scale of its own, in which `growth` predicts where er is Positive."""

import numpy as np
import pandas as pd

import cams
from cams.reading.frames import dataset_from_frames
from cams.reading.options import DEFAULTS
from tests.validation.test_interaction import GENES, SIGNATURES, cohort


def study(seed, patients=120, **effects):
    expression, clinical = cohort(seed, patients=patients, **effects)
    random = np.random.default_rng(seed)
    stretch, shift = random.uniform(0.7, 1.4, len(GENES)), random.normal(0, 0.7, len(GENES))
    centred = expression.sub(expression.mean(axis=1), axis=0)
    return expression + centred.mul(stretch - 1, axis=0).add(shift, axis=0), clinical


def pooled(*studies):
    parts = [dataset_from_frames(*frames, DEFAULTS) for frames in studies]
    return cams.pool_studies(dict(zip("abcd", parts, strict=False)))


def in_one_matrix(*studies):
    tables = [own.assign(site=name) for name, (_, own) in zip("abcd", studies, strict=False)]
    return pd.concat([values for values, _ in studies], axis=1), pd.concat(tables)


QUICK = {
    "time": "months",
    "groups": ["er"],
    "signatures": SIGNATURES,
    **{"proposers": [], "programs": False, "permutations": 99, "n01_permutations": 2},
    "follow_up": False,
}


def search(expression, **settings):
    return cams.find_subtypes(expression, "status", threads=1, **QUICK | settings)
