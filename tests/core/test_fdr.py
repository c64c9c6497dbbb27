"""The FDR estimates, N01 and its p-value."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from cams_core.cohort import Cohort
from cams_core.fdr.bins import CENTRES, Curves, normal_tails
from cams_core.fdr.corrected import (
    central_width,
    corrected_curves,
    fit_mixture,
    published_curves,
)
from cams_core.fdr.n01 import count_n01, pooled_p_values, z_histograms
from cams_core.fdr.shape import NullShape, null_shape
from cams_core.fdr.standard import standard_fdr
from cams_core.fdr.svd import poisson_fit
from cams_core.outcome import Outcome
from cams_core.simulate import background, paper_model
from tests.core import twins
from tests.core.paper_fdr import means
from tests.public import dataset


@pytest.mark.parametrize("spread", [0.6, 0.8, 0.95, 1.0, 1.08, 1.3])
def test_curve_matches_its_twin_on_both_null_branches(spread):
    random = np.random.default_rng(0)
    z = np.r_[random.normal(0, spread, 9900), random.normal(4.5, 1, 100)]
    counts = twins.histogram(z)
    pool = np.array([twins.histogram(random.normal(0, s, 10_000)) for s in np.linspace(0.5, 1.5)])

    curves = published_curves(counts[None], pool)

    assert_allclose(np.ravel(fit_mixture(counts[None])), twins.fit(counts), atol=1e-8)
    expected = twins.fdr_curve(counts, pool)
    assert_allclose(curves.fdr[0], expected, atol=1e-8)
    bins = np.minimum(np.sort(np.abs(z))[::-1] * 10, 79).astype(int)
    by_gene = Curves(counts, curves.null_tails[0], curves.null_share[0]).fdr_by_rank()
    assert (by_gene <= expected[bins] + 1e-8).all()
    assert (by_gene >= expected[np.minimum(bins + 1, 79)] - 1e-8).all()
    last_of_bin = np.flatnonzero(np.diff(bins))
    assert_allclose(by_gene[last_of_bin], expected[bins[last_of_bin]], atol=1e-8)
    assert curves.n01[0] == (by_gene < 0.1).sum() > 0
    assert (curves.null_tails > 0).all()


@pytest.mark.parametrize("spread", [0.6, 1.3, 2.0])
def test_the_null_follows_the_centre_up_to_what_permutations_reach(spread):
    random = np.random.default_rng(0)
    z = np.r_[random.normal(0, spread, 99_000), random.normal(7, 0.3, 1000)]
    counts = twins.histogram(z)[None]
    assert central_width(counts)[0] == pytest.approx(spread, rel=0.02)
    curves = corrected_curves(counts, NullShape(1.5, np.ones(8)))
    assert_allclose(curves.null_tails[0], normal_tails(np.array(min(spread, 1.5))), atol=0.01)
    # A histogram 2 wide holds 2 * (2 * Phi(0.6745 * 1.5 / 2) - 1) of a null that is 1.5 wide.
    assert curves.null_share[0] == pytest.approx(0.99 * (0.774 if spread == 2 else 1), abs=0.015)


@pytest.mark.parametrize(("patients", "factors"), [(30, 12), (150, 2), (80, 0), (1200, 12)])
def test_one_permutation_in_twenty_is_wider_than_the_widest_null(patients, factors):
    random = np.random.default_rng(0)
    cohort = cohort_of(background(random, 1000, patients, factors), np.arange(patients) % 3 == 0)
    group = cohort.group()
    counts = z_histograms(cohort, group, cohort.design.permuted(2000, random))[0]
    widest = null_shape(cohort, group).widest
    assert widest == pytest.approx(np.quantile(np.sqrt(counts @ CENTRES**2 / 1000), 0.95), abs=0.02)


def test_a_narrow_null_keeps_the_tails_of_genes_off_the_main_axis():
    """Half of the genes follow one factor, and the outcomes all miss it."""
    random = np.random.default_rng(0)
    values, factor = random.standard_normal((4000, 80)), np.repeat([-1.5, 1.5], 40)
    values[:2000] += factor
    cohort = Cohort(values, Outcome("binary", np.arange(80.0) % 2))
    group, balanced = cohort.group(), replace(cohort.design, strata=factor > 0)
    counts = z_histograms(cohort, group, balanced.permuted(200, random))[0]
    shape = null_shape(cohort, group)
    assert np.mean(corrected_curves(counts, shape).n01 > 0) < 0.15
    assert np.mean(corrected_curves(counts, replace(shape, deviations=np.ones(8))).n01 > 0) > 0.9


def test_the_gene_list_of_a_broad_signal_does_not_depend_on_the_seed():
    data = dataset("breast_nki272")
    cohort = cohort_of(data.values, data.clinical["Distant_metastasis_as_first_event.MCR."])

    def over_seeds(**options):
        randoms = map(np.random.default_rng, range(10))
        return [count_n01(cohort, cohort.group(), 5, r, **options).counts[0] for r in randoms]

    published, (default,) = over_seeds(published=True), set(over_seeds())
    assert np.std(published) > 0.1 * np.mean(published)
    assert 38 < default < 150  # The range of the paper's null over seeds.


@pytest.mark.parametrize("mu", [0, 2, 4])
def test_estimates_follow_the_true_false_proportion(mu):
    """The long version holds 0.04 over 50 runs; 8 runs add two standard errors of 0.015."""
    mean = means(mu, 8)
    assert_allclose(mean["corrected"], mean["true"], atol=0.07)
    if mu < 4:  # The paper gives up this estimate where the null is very narrow.
        assert_allclose(mean["svd"], mean["true"], atol=0.1)
    if mu:
        assert (mean["standard"] > mean["true"] + 0.15).all()


def test_poisson_fit_maximises_the_likelihood():
    random = np.random.default_rng(0)
    shapes = random.uniform(0.5, 2, (40, 2))
    counts = random.poisson(shapes @ [30, 12])
    best = optimize.minimize(
        lambda beta: -stats.poisson.logpmf(counts, shapes @ beta).sum(), [20, 20], method="Powell"
    )
    assert_allclose(poisson_fit(counts, shapes), best.x, rtol=5e-3)


def test_pooled_p_values_by_hand():
    # z: (1.5, -.5, -.5, -.5), zeros, and (-.87, -.87, .87, .87); nine permuted values in the pool.
    counts = np.array([[8, 0, 0, 0], [3, 3, 3, 3], [0, 0, 2, 2]])
    assert_allclose(pooled_p_values(counts), [1 / 10, 6 / 10, 10 / 10])


def cohort_of(values, outcome):
    return Cohort(values, Outcome("binary", np.asarray(outcome, float)))


def test_ratio_is_the_share_of_small_p_values_over_their_expectation():
    random = np.random.default_rng(0)
    truth = paper_model(random, mu=2, genes=3000)
    cohort = cohort_of(truth.expression, truth.outcome)
    p_values = 2 * stats.norm.sf(np.abs(twins.z_values(truth.expression, truth.outcome)))
    ratio = count_n01(cohort, cohort.group(), 5, random).ratio
    assert ratio == pytest.approx((p_values <= 0.2).mean() / 0.2, abs=2e-3)
    assert ratio < 1


def test_few_genes_use_the_standard_estimate():
    random = np.random.default_rng(0)
    truth = paper_model(random, mu=2, genes=499, true_genes=40)
    cohort = cohort_of(truth.expression, truth.outcome)
    p_values = 2 * stats.norm.sf(np.abs(twins.z_values(truth.expression, truth.outcome)))
    found = count_n01(cohort, cohort.group(), 5, random)
    assert found.counts[0] == (standard_fdr(p_values) < 0.1).sum() > 10


def test_n01_is_left_out_for_a_lone_event_and_by_the_papers_filter():
    random = np.random.default_rng(0)
    outcome = (np.arange(60) >= 29).astype(float)
    cohort = cohort_of(background(random, 2000, 60, factors=0), outcome)
    assert count_n01(cohort, cohort.group(np.arange(60) < 30), 5, random) is None
    assert count_n01(cohort, cohort.group(np.arange(60) < 31), 5, random) is not None
    assert count_n01(cohort, cohort.group(), 5, random, skip=True) is None
