"""What a cohort of more than `LARGE_COHORT` patients does differently."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cams_core.cohort import Cohort
from cams_core.inference.association import association_scorer
from cams_core.inference.specificity import Contrasts, Flips
from cams_core.kernel import to_tiles
from cams_core.lowrank import LowRank, leading_axes
from cams_core.outcome import Outcome
from cams_core.overlap import jaccard
from cams_core.prepare import prepare
from cams_core.proposers.base import Space
from cams_core.proposers.fitting import best_thresholds, by_sweeps, centred
from cams_core.proposers.modules import ModuleProposer
from cams_core.proposers.trees import TreeProposer
from cams_core.search import SubtypeSearch
from cams_core.settings import SearchSettings
from cams_core.simulate import background, plant_subtype, random_outcome
from cams_core.stages import run_stages
from tests.core import twins


def from_tiles(tiles, genes):
    return tiles.transpose(0, 2, 1).reshape(-1, tiles.shape[1])[:genes].astype(float)


@pytest.mark.parametrize(("genes", "patients"), [(300, 500), (700, 320)])
def test_leading_axes_are_the_eigenvectors(genes, patients):
    values = background(np.random.default_rng(0), genes, patients, factors=4)
    mean = np.full((patients, 1), patients**-0.5, np.float32)
    found = leading_axes(to_tiles(values), np.arange(patients), mean, 20)

    unit = twins.unit(twins.residuals(values.astype(float), mean))
    _, sizes, vectors = np.linalg.svd(unit, full_matrices=False)
    assert_allclose(found.values[:4], sizes[:4] ** 2, rtol=1e-2)
    assert_allclose(np.abs(vectors[:4] @ found.axes[:, :4]), np.eye(4), atol=0.02)
    assert found.rest == pytest.approx(np.mean(sizes[20:] ** 2), rel=0.05)


def test_a_low_rank_matrix_multiplies_like_the_whole_one():
    random = np.random.default_rng(0)
    axes, values = np.linalg.qr(random.normal(size=(9, 2)))[0], np.array([5.0, 3.0])
    whole = 2 * np.eye(9) + axes * (values - 2) @ axes.T
    matrix = LowRank(axes, values, 2)
    for other in (random.normal(size=9), random.normal(size=(9, 9))):
        assert_allclose(matrix @ other, whole @ other)
        assert_allclose(other @ matrix.power(-1, 1), other @ np.linalg.inv(whole + np.eye(9)))


@pytest.mark.parametrize("size", [40, 200, 370])
@pytest.mark.parametrize("adjusted", [False, True])
def test_both_sides_of_a_split_score_as_they_would_alone(size, adjusted):
    random = np.random.default_rng(size)
    values, members = background(random, 300, 400), random.permutation(np.arange(400) < size)
    values[3, members], values[4, ~members] = 11.3, 2.1
    terms = {"covariates": random.normal(size=(400, 2)), "strata": random.integers(2, size=400)}
    terms["strata"][np.flatnonzero(members)[:9]] = 2  # A stratum that one side lacks.
    cohort = Cohort(
        values, Outcome("binary", random_outcome(random, 400), **terms if adjusted else {})
    )
    scorer, labelings = association_scorer(
        cohort, 0, 59, random, True, cohort.design.permuted(2, random)
    )
    # Of some splits, only one side is asked for.
    others = random.random((4, 400)) < np.array([0.1, 0.4, 0.5, 0.8])[:, None]
    sides = [members, *others, ~members, np.ones(400, bool)]
    scored = scorer([None if s.all() else s for s in sides])

    for side, (scores, genes) in zip(sides, scored, strict=True):
        nuisance = cohort.design.nuisance[side]
        outcomes = twins.unit(twins.residuals(labelings.scores[:, side], nuisance))
        for score, tiles in enumerate((cohort.tiles, cohort.flattened)):
            rows = from_tiles(tiles, 300)[:, side]
            varying = np.flatnonzero(np.ptp(rows, axis=1) > 0)
            r = twins.unit(twins.residuals(rows[varying], nuisance)) @ outcomes.T
            z2 = -(side.sum() - np.linalg.matrix_rank(nuisance) - 1.5) * np.log(1 - r**2)
            expected = np.sort(z2, axis=0)[-10:].mean(axis=0)
            expected[60:] *= score  # Further labelings get the whitened score only.
            assert_allclose(scores[score], expected * labelings.enough(side), rtol=1e-4)
            assert set(genes[score]) == set(varying[np.argsort(z2[:, 0])[-10:]])


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("cautious", [False, True])
def test_flips_of_bundles_score_as_the_same_flips_of_patients(first, cautious):
    random = np.random.default_rng(3)
    outcome, members = random_outcome(random, 333), random.random((3, 333)) < [[0.3], [0.01], [0.6]]
    contrasts = Contrasts(
        Cohort(background(random, 270, 333), Outcome("binary", outcome)), cautious
    )
    flips = Flips.drawn(333, 70, random, first)
    found = contrasts.scores(members, flips, first)

    expected = contrasts.scores(members, Flips(flips.signs[:, np.arange(333) % 64]), first)
    assert [scores.any() for scores, _ in found] == [True, False, True]
    assert len(np.unique(flips.signs, axis=0)) == 71
    for (scores, genes), (plain_scores, plain_genes) in zip(found, expected, strict=True):
        assert_allclose(scores, plain_scores, rtol=1e-4)
        assert not first or (genes == plain_genes).all()


def test_a_threshold_leaves_enough_on_both_sides_of_a_tie():
    profile = np.r_[np.zeros(97), np.ones(3)]
    assert best_thresholds(profile[None] - profile.mean(), 10).sum() == 90


def test_sweeps_free_a_split_of_the_main_axis():
    random = np.random.default_rng(0)
    members, axis = np.arange(1000) < 300, twins.unit(random.normal(size=(1, 1000)))
    profile = centred(members[None]) + 20 * axis + random.normal(0, 0.1, 1000)
    profile -= profile.mean()
    whiten = LowRank(axis.T, np.array([0.05]), 1)
    start = best_thresholds(profile, 20)
    found = by_sweeps(whiten)(start, profile @ whiten.power(2), 20)
    assert jaccard(~start, members) < 0.6 < 0.95 < jaccard(~found, members)


@pytest.mark.parametrize("proposer", [ModuleProposer, TreeProposer])
def test_proposers_find_a_planted_subtype(proposer):
    random = np.random.default_rng(1)
    truth = plant_subtype(background(random, 300, 900), random, patients=200, identifier_genes=30)
    prepared = prepare(truth.expression)
    found = proposer(Space(lambda: prepared, SearchSettings())).propose(0)
    assert jaccard(found.members, truth.members).max() > 0.95


@pytest.mark.long
def test_memory_grows_no_faster_than_the_patients():
    def peak(patients):
        random = np.random.default_rng(2)
        truth = plant_subtype(
            background(random, 120, patients),
            random,
            patients=patients // 4,
            identifier_genes=20,
            outcome_genes=15,
        )
        settings = SearchSettings(max_subtypes=10, permutations=39, shuffles=1)
        search = SubtypeSearch(Cohort(truth.expression, Outcome("binary", truth.outcome)), settings)
        tracemalloc.start()
        try:
            state = run_stages(search.stages, threads=1)
            assert search.judgement(state).verdict == "subtype_specific"
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(400)  # Compiles.
    assert peak(6000) < 6 * peak(1200)
