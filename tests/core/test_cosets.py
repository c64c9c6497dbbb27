"""Cosets are permutations, are scored rightly, and keep the level of a test."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cams_core.cohort import Cohort
from cams_core.convolution import coset_products
from cams_core.cosets import MOVES, PER_COSET, Cosets, Orbits
from cams_core.kernel import correlations
from cams_core.outcome import Outcome
from cams_core.simulate import background
from tests.core import twins

STRATA = {
    "none": np.zeros(383, int),
    "uneven": np.repeat(range(6), [130, 1, 67, 2, 23, 160]),
    "pairs": np.arange(384) // 2,
}


@pytest.mark.parametrize("name", STRATA)
def test_moves_are_a_group_that_keeps_patients_in_their_strata(name):
    strata = np.random.default_rng(0).permutation(STRATA[name])
    moved = Orbits(strata, np.random.default_rng(1)).moved(np.arange(MOVES))

    assert (np.sort(moved) == moved[0]).all()
    assert (strata[moved] == strata).all()
    for move in range(MOVES):
        assert (moved[:, moved[move]] == moved[np.arange(MOVES) ^ move]).all()
    assert ((moved[1:] == moved[0]).mean(axis=1) < (0.7 if name == "pairs" else 0.2)).all()


@pytest.mark.parametrize(("name", "covariates"), [("none", 0), ("uneven", 2), ("pairs", 0)])
def test_products_are_the_correlations_with_each_labeling(name, covariates):
    random, strata = np.random.default_rng(2), STRATA[name]
    values, members = background(random, 275, len(strata)), strata != 2
    members[0] = False
    values[7, members] = 3.3
    terms = random.normal(size=(len(strata), covariates)) if covariates else None
    outcome = Outcome("continuous", random.normal(size=len(strata)), None, terms, strata)
    cohort = Cohort(values, outcome)
    group = cohort.group(members)
    design = cohort.design.take(group.patients)
    cosets = Cosets.drawn(design, Orbits(design.strata, random), 101, MOVES, random, observed=True)

    found = correlations(coset_products(cohort.tiles, 275, group.patients, group.basis, cosets))

    labelings, varying = cosets.labelings().scores, np.arange(275) != 7
    genes, outcomes = (
        twins.unit(twins.residuals(rows, design.nuisance))
        for rows in (values[varying][:, members].astype(float), labelings)
    )
    assert (labelings[0] == design.scores).all()
    assert_allclose(found[:275][varying], genes @ outcomes.T, atol=2e-5)
    assert np.isnan(found[7]).all()
    assert np.isnan(found[275:]).all()


def test_the_outcome_has_a_uniform_rank_although_the_file_is_sorted_by_it():
    random, ranks = np.random.default_rng(3), []
    design = Cohort(np.zeros((5, 320)), Outcome("binary", 1.0 * (np.arange(320) < 90))).design
    for _ in range(1000):
        orbits = Orbits(design.strata, random)
        labelings = Cosets.drawn(design, orbits, 100, PER_COSET, random, True).labelings()
        largest = np.abs(labelings.scores @ random.exponential(size=(320, 4))).max(axis=1)
        ranks.append((largest > largest[0]).sum())
    assert stats.chisquare(np.bincount(np.array(ranks) // 5)).pvalue > 0.001
