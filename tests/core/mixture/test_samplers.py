"""The samplers against exact enumeration, and their fast parts against plain twins."""

from functools import cache

import numpy as np
import pytest
from scipy import integrate, special

from cams_core.compiling import loop
from cams_core.mixture import vectorised
from cams_core.mixture.convergence import diagnose
from cams_core.mixture.mass import MASS_RATE, draw_masses, log_count_prior
from cams_core.mixture.settings import MixtureSettings
from tests.core.mixture.exact import SAMPLERS, Problem

PROBLEMS = {
    "bemma": lambda: Problem(5, MixtureSettings()),
    "slides": lambda: Problem(5, MixtureSettings(point_mass=False)),
    "missing": lambda: Problem(5, MixtureSettings(), missing=True),
    "simtac": lambda: Problem(4, MixtureSettings(model="simtac")),
    "shared noise": lambda: Problem(5, MixtureSettings(), missing=True, correlation=0.4),
}


@cache
def problem(name):
    return PROBLEMS[name]()


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("name", PROBLEMS)
def test_a_sampler_draws_from_the_enumerated_posterior(name, sampler):
    # With a quarter of the partitions of six genes, a quarter of the draws meet the same bound.
    distance, probability_error = problem(name).errors(SAMPLERS[sampler], 50_000)
    assert distance < 0.015
    assert probability_error < 0.015


def test_the_polynomials_match_the_c_library():
    log1p, exp = loop(vectorised.log1p), loop(vectorised.exp)
    for x in np.geomspace(1e-12, 1e30, 500, dtype=np.float32):
        assert log1p(x) == pytest.approx(np.log1p(float(x)), rel=1e-6)
    for x in np.linspace(-69, 69, 500, dtype=np.float32):
        assert exp(x) == pytest.approx(np.exp(float(x)), rel=1e-5)
    assert exp(np.float32(-np.inf)) == 0


def test_the_choice_follows_the_weights_across_blocks():
    logs = np.random.default_rng(0).normal(-300, 1, 96).astype(np.float32)
    logs[[1, 40, 95]] = -np.inf
    uniforms = (np.arange(20_000) + 0.5) / 20_000
    choose = loop(vectorised.choose)
    chosen = [choose(logs.copy(), 96, 70, uniform) for uniform in uniforms]
    shares = np.bincount(chosen, minlength=96) / len(uniforms)
    np.testing.assert_allclose(shares, special.softmax(logs), atol=1e-4)
    assert not shares[[1, 40, 95]].any()


@pytest.mark.parametrize(("genes", "count"), [(6, 1), (6, 5), (1200, 30), (10_000, 6000)])
def test_the_mass_is_integrated_and_drawn_as_by_a_dense_grid(genes, count):
    logs = np.linspace(-25, 12, 400_001)
    mass = np.exp(logs)
    density = (count + 1) * logs - MASS_RATE * mass + special.betaln(mass, genes)
    mean = integrate.trapezoid(special.softmax(density) * mass)
    assert np.exp(np.diff(log_count_prior(genes))[count]) == pytest.approx(mean, rel=1e-4)
    drawn = draw_masses(np.full(40_000, count), genes, np.random.default_rng(0))
    assert drawn.mean() == pytest.approx(mean, rel=0.03)


def test_diagnostics_know_an_autoregression_and_chains_that_disagree():
    from scipy.signal import lfilter

    trace = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(4, 50_000)))
    r_hat, size = diagnose(trace)
    assert r_hat < 1.01
    assert size == pytest.approx(trace.size * 0.1 / 1.9, rel=0.1)
    assert diagnose(trace + np.arange(4)[:, None])[0] > 1.1
    assert diagnose(np.ones((2, 100))) == (1, 200)
    assert 100 < diagnose(np.ones((2, 100)) * [[1], [2]])[0] < np.inf
