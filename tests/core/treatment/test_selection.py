"""The correction for selection, on normal scores whose means are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import truncnorm

from cams_core.programs.interaction import Effects
from cams_core.treatment.selection import corrected_effects, plausible_means, winning_thresholds


def correlated(random, tests, draws):
    return 0.6 * random.standard_normal(draws) + 0.8 * random.standard_normal((tests, draws))


def test_thresholds_give_the_chance_of_winning():
    random, bonus = np.random.default_rng(0), np.linspace(1, -1, 8)
    thresholds = winning_thresholds(correlated(random, 8, 20_000), bonus, 2)
    z = correlated(random, 8, 200_000)
    wins = np.argmax(z**2 + bonus[:, None], axis=0) == 2
    for level in (1.5, 2, 2.5):
        near = np.abs(np.abs(z[2]) - level) < 0.1
        assert (thresholds <= level).mean() == pytest.approx(wins[near].mean(), abs=0.03)


def test_one_threshold_gives_the_truncated_normal():
    means, confidence = plausible_means(3.6, np.array([3.0]))
    assert confidence[0] == pytest.approx(truncnorm.sf(3.6, 3, np.inf))
    for level in (0.2, 0.5, 0.975):
        mean = means[np.searchsorted(confidence.cumsum(), level)]
        assert truncnorm.sf(3.6, 3 - mean, np.inf, loc=mean) == pytest.approx(level, abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_clear_winner_keeps_its_estimate_and_a_bare_one_gets_the_common_effect(sign):
    errors, threshold = np.array([0.3, 0.4]), np.array([3.0])
    clear = np.array([0.1, 0.1 + sign * 4.5])
    found = corrected_effects(sign * 9, threshold, clear, errors, 0.5)
    assert_allclose(found, Effects(clear, errors).intervals(), atol=0.01)
    bare = np.array([0.1, 0.1 + sign * 1.5])
    found = corrected_effects(sign * 3.0001, threshold, bare, errors, 0.5)
    assert_allclose(found[0], np.average(bare, weights=errors**-2), atol=0.01)


def test_among_claims_most_of_the_bias_goes_and_intervals_cover():
    random, errors, truth = np.random.default_rng(0), np.array([0.3, 0.4]), np.array([0, 1.0])
    drawn = truth + errors * random.standard_normal((2000, 2))
    claims = drawn[np.diff(drawn)[:, 0] / 0.5 > 3][:60]
    found = np.array(
        [corrected_effects(np.diff(e)[0] / 0.5, np.array([3.0]), e, errors, 0.5) for e in claims]
    )[..., 1]
    assert abs(found[:, 0].mean() - 1) < (claims[:, 1].mean() - 1) / 3
    assert ((found[:, 1] <= 1) & (found[:, 2] >= 1)).mean() >= 0.9
