"""The FDR estimates, N01 and its p-value."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from cams_core.cohort import Cohort
from cams_core.fdr.bins import Curves
from cams_core.fdr.corrected import corrected_curves, fit_mixture
from cams_core.fdr.n01 import count_n01, pooled_p_values
from cams_core.fdr.standard import standard_fdr
from cams_core.fdr.svd import poisson_fit
from cams_core.outcome import Outcome
from cams_core.simulate import background, paper_model
from tests.core import twins
from tests.core.paper_fdr import means


@pytest.mark.parametrize("spread", [0.6, 0.8, 0.95, 1.0, 1.08, 1.3])
def test_curve_matches_its_twin_on_both_null_branches(spread):
    random = np.random.default_rng(0)
    z = np.r_[random.normal(0, spread, 9900), random.normal(4.5, 1, 100)]
    counts = twins.histogram(z)
    pool = np.array([twins.histogram(random.normal(0, s, 10_000)) for s in np.linspace(0.5, 1.5)])

    curves = corrected_curves(counts[None], pool)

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
    return Cohort(values, Outcome("binary", outcome))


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
