"""P-values, verdicts and families."""

from itertools import combinations

import numpy as np
import pytest

from cams_core.cohort import Cohort
from cams_core.inference.association import association_scores
from cams_core.inference.p_values import min_p, tail_share
from cams_core.inference.verdicts import analysis_verdict, subtype_verdicts
from cams_core.labelings import Labelings
from cams_core.outcome import Outcome
from cams_core.outcome_families import Binary
from cams_core.overlap import follow_leaders
from cams_core.settings import SearchSettings
from cams_core.simulate import background, random_outcome
from tests.core.judged import judge, search_subtypes


def test_ties_within_rounding_count_against_the_observed_score():
    null = np.array([5.0, 5.0 - 1e-6, 4.0, 1.0])
    assert tail_share(null, np.array([5.0, 4.5, 0.0])).tolist() == [0.5, 0.5, 1.0]


@pytest.mark.parametrize("seed", range(5))
def test_min_p_holds_its_size_whichever_labeling_is_the_observed_one(seed):
    null = np.random.default_rng(seed).integers(30, size=(4, 100)).astype(float)
    p_values = min_p(null, null)
    smallest = np.min([[(row >= x).mean() for x in row] for row in null], axis=0)
    assert p_values.tolist() == [(smallest <= p).mean() for p in smallest]
    assert all((p_values <= level).mean() <= level for level in np.arange(1, 101) / 100)


def test_p_values_agree_with_enumerating_every_outcome():
    random = np.random.default_rng(0)
    outcome, values = np.arange(14.0) % 2, background(random, 40, 14)
    values[:6] += 0.5 * outcome
    groups = {"a": np.arange(14) < 12, "b": np.arange(14) >= 2}
    labels = np.array([np.isin(np.arange(14), c) for c in combinations(range(14), 7)], float)
    every = Labelings(Binary(), *2 * [np.vstack([outcome, labels])])
    cohort = Cohort(values, Outcome("binary", outcome))
    a, b, whole = (
        association_scores(cohort, cohort.group(members), every)[0].round(4)
        for members in (*groups.values(), None)
    )
    scores = np.vstack([np.maximum(a, b), whole])
    smallest = np.min([(row[1:] >= row[:, None]).mean(axis=1) for row in scores], axis=0)
    exact = (smallest[1:] <= smallest[0]).mean()

    settings = SearchSettings(proposers=[], permutations=9999, stop_early=False)
    found = search_subtypes(values, cohort.outcome, settings, groups)

    assert 0.01 < exact < 0.9
    assert found.p_any == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 9999))


def test_permutations_stay_within_strata():
    random = np.random.default_rng(0)
    strata, outcome = np.arange(40) // 10, (random.random(40) < np.arange(40) / 40).astype(float)
    design = Cohort(np.zeros((5, 40)), Outcome("binary", outcome, strata=strata)).design
    events = design.permuted(50, random).events
    assert (events.reshape(50, 4, 10).sum(axis=2) == outcome.reshape(4, 10).sum(axis=1)).all()
    assert len(np.unique(events, axis=0)) == 50


@pytest.mark.parametrize(
    ("p_any", "p_cohort", "p_association", "p_specific", "inside", "expected"),
    [
        (0.01, 0.01, 0.05, 0.05, True, "subtype_specific"),
        (0.01, 0.01, 0.01, 0.01, False, "cohort_wide"),
        (0.01, 0.01, 0.20, 0.01, True, "cohort_wide"),
        (0.01, 0.20, 0.01, 0.06, True, "subtype_associated"),
        (0.06, 0.03, 0.03, 0.01, True, "none"),
    ],
)
def test_verdicts(p_any, p_cohort, p_association, p_specific, inside, expected):
    arrays = (np.array([value]) for value in (p_association, p_specific, inside))
    verdicts = subtype_verdicts(p_any, *arrays, 0.05)
    assert analysis_verdict(p_any, p_cohort, verdicts, 0.05) == expected


def test_each_subtype_joins_the_first_close_leader():
    random = np.random.default_rng(0)
    groups = (random.random((40, 30)) < 0.5)[random.integers(40, size=1200)]
    groups ^= random.random(groups.shape) < 0.1
    leaders, expected = [], []
    for index, group in enumerate(groups):
        shared, either = (groups[leaders] & group).sum(1), (groups[leaders] | group).sum(1)
        close = np.flatnonzero(10 * shared >= 7 * either)
        expected.append(leaders[close[0]] if len(close) else index)
        leaders += [index] * (not len(close))
    assert follow_leaders(groups, 0.7).tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_markers_that_a_class_stretches_lend_the_others_no_interaction(seed):
    """Genes come in tight modules of ten, and the group is the high side of the first."""
    random = np.random.default_rng(seed)
    levels, outcome = random.standard_normal((125, 700)), random_outcome(random, 700)
    values = levels.repeat(10, axis=0) + random.normal(0, 0.3, (1250, 700))
    values[:3] *= 1 + outcome
    values[10::10] += outcome
    groups = {"high": levels[0] > 0, "low": levels[0] <= 0}

    found = judge(values, outcome, groups, proposers=[], programs=False, permutations=99)

    assert found.judgement.verdict == "cohort_wide"
    assert (found.judgement.p_specific > 0.05).all()
