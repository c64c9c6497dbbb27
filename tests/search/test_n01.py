"""A group's gene list depends on its patients and their outcome, and on nothing else."""

import numpy as np
from pandas.testing import assert_frame_equal

import cams
from cams_core.simulate import background


def test_another_seed_or_more_groups_leave_the_cohorts_genes_as_they_are():
    random = np.random.default_rng(0)
    values = background(random, 600, 80)
    axis = np.linalg.svd(values - values.mean(axis=1, keepdims=True))[2][0]
    outcome = axis + random.normal(0, 0.15, 80) > 0
    options = {"proposers": [], "permutations": 19, "follow_up": False, "threads": 1}
    halves, thirds = np.arange(80) % 2, np.arange(80) % 3
    first = cams.find_subtypes(values, outcome, groups=halves, **options)
    second = cams.find_subtypes(values, outcome, groups=thirds, seed=1, **options)
    assert (first.gene_table("cohort")["fdr"] < 0.1).sum() > 20
    assert_frame_equal(first.gene_table("cohort"), second.gene_table("cohort"))
