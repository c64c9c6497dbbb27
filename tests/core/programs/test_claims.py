"""What is claimed, on a cohort whose programs and splits are given."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from cams_core.outcome import Outcome
from cams_core.programs.axes import standardised
from cams_core.programs.claims import detectable_difference, judge
from cams_core.programs.scan import Multipliers, Scanned, cohort_model, scan_split
from cams_core.programs.structure import Programs, Splits, Structure

PATIENTS = 300
SCORES = standardised(np.random.default_rng(0).standard_normal((3, PATIENTS)))
INSIDE = np.arange(PATIENTS) < 120
OTHER = np.arange(PATIENTS) % 2 == 0


def structure(*splits, scores=SCORES, supplied=False):
    count, programs = len(splits), len(scores)
    ones = np.ones(programs)
    return Structure(
        Programs(np.arange(programs), ones, ones.astype(int), ones == supplied, ones, scores),
        Splits(
            np.array(splits, np.int8),
            np.full((count, 2), "a"),
            np.full(count, supplied),
            *np.ones((2, count)),
        ),
        scores,
    )


def scan(given, predictor, seed):
    noise = np.random.default_rng([1, seed]).standard_normal(PATIENTS)
    outcome = Outcome("continuous", predictor + noise)
    whole = cohort_model(given, outcome)
    draws = Multipliers(seed, whole)
    parts = [scan_split(given, s, outcome, whole, draws) for s in range(len(given.splits))]
    return whole, Scanned.stacked(parts)


def claims(given, predictor, seed=0, any_signal=True):
    return judge(given, scan(given, predictor, seed)[1], any_signal, 0.05)


def claimed(rows):
    return [(rows.split[r], rows.side[r], rows.program[r]) for r in np.flatnonzero(rows.differs)]


def test_only_the_side_where_the_program_predicts_is_claimed():
    rows = claims(structure(INSIDE, OTHER), -SCORES[1] * INSIDE)
    assert claimed(rows) == [(0, 1, 1)]
    assert rows.specific[0]
    assert abs(rows.effect_inside[0] + 1) < 3 * rows.error_inside[0]


def test_opposite_effects_are_two_findings():
    rows = claims(structure(INSIDE), 0.7 * SCORES[0] * np.where(INSIDE, 1, -1))
    assert sorted(claimed(rows)) == [(0, 0, 0), (0, 1, 0)]
    assert len(rows.leaders) == 2


def test_like_splits_tell_one_story():
    near = INSIDE ^ (np.arange(PATIENTS) % 20 == 0)
    rows = claims(structure(INSIDE, near), SCORES[0] * INSIDE)
    assert rows.finding[rows.differs].tolist() == [1, 1]


def test_only_blind_claims_wait_for_the_overall_test():
    predictor = SCORES[0] * INSIDE
    assert not claimed(claims(structure(INSIDE), predictor, any_signal=False))
    assert claimed(claims(structure(INSIDE, supplied=True), predictor, any_signal=False))


@pytest.mark.parametrize("supplied", [False, True])
def test_a_bent_dose_response_is_no_subtype(supplied):
    high = SCORES[0] > 0
    rows = claims(structure(high, supplied=supplied), 2 * SCORES[0] * high)
    assert not claimed(rows)
    assert (0 in rows.program) == supplied


def test_a_bend_that_a_split_partly_follows_is_not_specific():
    blurred = SCORES[0] + SCORES[2] > 0
    rows = claims(structure(blurred, supplied=True), 0.5 * (SCORES[0] + 1) ** 2)
    assert (0, 1, 0) in claimed(rows)
    assert not rows.specific[rows.program == 0].any()


def test_a_stand_in_differs_but_is_not_specific():
    """The second program follows the first inside only, and only the first predicts."""
    scores = SCORES.copy()
    scores[1] = standardised(np.where(INSIDE, scores[0], scores[1])[None])[0]
    rows = claims(structure(INSIDE, scores=scores, supplied=True), scores[0])
    assert claimed(rows) == [(0, 1, 1)]
    assert not rows.specific.any()


def test_p_values_are_uniform_under_one_common_effect():
    given = structure(INSIDE, OTHER)
    smallest = [claims(given, 0.3 * SCORES[0], seed).p_differs.min() for seed in range(60)]
    assert stats.kstest(smallest, "uniform").pvalue > 0.001


def test_the_detectable_difference_is_found_four_times_in_five():
    given = structure(INSIDE, scores=SCORES[:1], supplied=True)
    stated = [detectable_difference(given, *scan(given, 0, s), 0.05, 0) for s in range(80, 90)]
    difference = np.median(stated)
    found = [claims(given, difference * SCORES[0] * INSIDE, s).differs.any() for s in range(80)]
    assert stats.binomtest(int(sum(found)), len(found), 0.8).pvalue > 0.001


def test_shared_multipliers_keep_the_tests_correlations():
    random = np.random.default_rng(0)
    shares = np.tril(np.ones((4, 4))) @ (1 + random.normal(size=(4, 9000)))
    shares = (shares / np.linalg.norm(shares, axis=1, keepdims=True)).astype(np.float32)
    whole = SimpleNamespace(wide=SimpleNamespace(features=np.zeros((20, 9000))))
    z = Multipliers(0, whole).z(shares)
    # 1,999 draws give a covariance a standard error of up to 0.032.
    assert np.abs(np.cov(z) - shares @ shares.T).max() < 0.1
