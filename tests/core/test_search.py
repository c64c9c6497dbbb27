"""The whole search on planted truths, on noise and on awkward shapes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.flat import flattened
from cams_core.inference.specificity import Contrasts, Flips
from cams_core.outcome import Outcome
from cams_core.overlap import jaccard
from cams_core.prepare import prepare
from cams_core.search import SubtypeSearch
from cams_core.settings import SearchSettings
from cams_core.simulate import background, plant_subtype, random_outcome
from cams_core.stages import run_stages
from tests.core.cohort_wide import SCENARIOS
from tests.core.judged import judge, search_subtypes
from tests.needs import long_but

QUICK = {"permutations": 99, "shuffles": 1, "max_subtypes": 60}


def planted(seed, **changes):
    random = np.random.default_rng(seed)
    subtype = {"identifier_genes": 60, "shift_in_deviations": True, "outcome_genes": 25}
    return plant_subtype(
        background(random, 1000, 110), random, **subtype | {"effect": 1.6} | changes
    )


def search(expression, outcome, threads=1, **settings):
    chosen = SearchSettings(**QUICK | settings)
    return search_subtypes(expression, Outcome("binary", outcome), chosen, threads=threads)


@pytest.mark.parametrize("proposer", ["modules", "trees", "spectral"])
def test_each_proposer_recovers_a_plain_subtype_and_its_complement_is_not_specific(proposer):
    truth = planted(0, identifier_genes=150, shift=3)
    found = judge(truth.expression, truth.outcome, proposers=[proposer], **QUICK)
    assert found.on_top(truth.members)
    assert found.specific(truth.members)
    assert jaccard(found.members, ~truth.members).max() > 0.9
    assert not found.specific(~truth.members)


@pytest.mark.parametrize(
    "subtype",
    [
        {"identifier_genes": 12, "both_directions": True},
        {"identifier_genes": 60, "shift": 1.0, "both_directions": True},
        {"identifier_genes": 200, "looseness": 0.5},
    ],
    ids=["few genes", "faint", "broad and loose"],
)
def test_the_default_finds_harder_subtypes(subtype):
    truth = planted(1, **subtype)
    assert judge(truth.expression, truth.outcome, **QUICK).on_top(truth.members)


def test_the_identifier_and_score_genes_are_the_planted_ones():
    truth = planted(2)
    found = search(truth.expression, truth.outcome)
    assert found.verdict == "subtype_specific"
    assert np.isin(found.subtypes.identifier(0), truth.identifier_genes).mean() > 0.9
    behind = [found.evidence(0).score_genes[name] for name in ("plain", "whitened", "contrast")]
    assert np.isin(behind, truth.outcome_genes).mean() > 0.9
    assert 15 <= found.evidence(0).n01 <= 35


def test_threads_never_change_a_result():
    truth = planted(3)
    one, three = (search(truth.expression, truth.outcome, n, permutations=620) for n in (1, 3))
    assert [len(null) for null in (*one.null.values(), *one.cohort_null.values())] == 7 * [621]
    for name, array in flattened(one).items():
        assert_array_equal(array, flattened(three)[name], name)


def test_the_specificity_p_value_is_near_uniform_without_a_subtype():
    """The mean of 40 uniform p-values has a standard error of 0.046."""
    p_values = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        values, outcome = SCENARIOS["balanced"](background(random, 300, 100), random)
        contrasts = Contrasts(Cohort(values, Outcome("binary", outcome)))
        signs = np.vstack([np.ones(100), random.choice([-1, 1], (49, 100))])
        groups = random.random((10, 100)) < 0.4
        best = np.max(
            [scores for scores, _ in contrasts.scores(groups, Flips(signs), True)], axis=0
        )
        p_values.append(np.mean(best >= best[0]))
    assert 0.4 < np.mean(p_values) < 0.75


def test_a_groups_permutations_do_not_depend_on_its_place():
    truth = planted(3)
    cohort, settings = Cohort(truth.expression, Outcome("binary", truth.outcome)), {"proposers": []}

    def counts(groups):
        search = SubtypeSearch(cohort, SearchSettings(**QUICK | settings), groups)
        return run_stages(search.stages, 1)["n01"]["counts"]

    alone = counts({"planted": truth.members})
    assert alone[:, 1:].any(axis=1).all()
    assert_array_equal(alone, counts({"rest": ~truth.members, "planted": truth.members})[1:])


def test_candidates_do_not_depend_on_the_outcome_or_on_who_has_one():
    truth = planted(4)
    other = random_outcome(np.random.default_rng(0), 110)
    other[:20] = np.nan
    first, second = (judge(truth.expression, y, **QUICK) for y in (truth.outcome, other))
    assert_array_equal(first.members, second.members)


@pytest.mark.slow
def test_shuffled_outcomes_rarely_raise_an_alarm():
    """At a true rate of 5%, more than 7 of 60 has a chance of 1%."""
    random = np.random.default_rng(0)
    values, candidates, p_values = background(random, 400, 60), None, []
    for seed in range(60):
        outcome = random_outcome(random, 60)
        found = judge(values, outcome, earlier=candidates, seed=seed, **QUICK)
        candidates = found.state
        p_values.append(found.judgement.p_any)
        assert (found.judgement.verdict == "none") == (p_values[-1] > 0.05)
    assert (np.array(p_values) <= 0.05).sum() <= 7
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.12)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", long_but(SCENARIOS, "variances"))
def test_a_cohort_wide_signal_is_not_specific(scenario):
    """At a true rate of 5%, more than 2 of 8 has a chance of 0.6%."""
    verdicts = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        values = plant_subtype(background(random, 800, 100), random, identifier_genes=80, effect=0)
        expression, outcome = SCENARIOS[scenario](prepare(values.expression).values, random)
        verdicts.append(judge(expression, outcome, **QUICK).judgement.verdict)
    assert verdicts.count("subtype_specific") <= 2
    assert verdicts.count("cohort_wide") >= 4


@pytest.mark.long
def test_stopping_early_keeps_the_verdict_and_reports_the_count():
    random = np.random.default_rng(0)
    values = background(random, 300, 60)
    stopped = 0
    for outcome in (random_outcome(random, 60) for _ in range(4)):
        early, full = (search(values, outcome, permutations=299, stop_early=s) for s in (1, 0))
        used = len(early.null["plain"])
        assert used == (100 if early.p_any >= 0.2 else used)
        for score in ("plain", "whitened"):
            assert_array_equal(early.null[score], full.null[score][:used])
            assert_array_equal(early.cohort_null[score], full.cohort_null[score][:used])
        assert (early.verdict, len(full.null["plain"])) == (full.verdict, 300)
        stopped += used == 100
    assert stopped


@pytest.mark.parametrize(("genes", "patients"), [(5, 20), (9, 300), (60, 40), (257, 21), (600, 24)])
@pytest.mark.parametrize("proposers", [["modules", "trees"], ["spectral"]])
def test_small_and_degenerate_matrices_give_finite_results(genes, patients, proposers):
    random = np.random.default_rng(genes)
    values = background(random, genes, patients).round()
    values[0, : patients // 2] = values[0, 0] + 9
    values[:, 1] = values[:, 2]
    found = search(
        values + np.arange(patients) % 2, random_outcome(random, patients), proposers=proposers
    )
    for evidence in (found.in_subtypes, found.in_cohort):
        assert np.isfinite([evidence.scores["plain"], evidence.scores["whitened"]]).all()
        assert np.all((evidence.p_association > 0) & (evidence.p_association <= 1))


def test_no_candidates_leaves_the_cohort_test():
    truth = planted(5, everywhere=True, identifier_genes=0)
    found = search(truth.expression, truth.outcome, proposers=["trees"], cuts=[1], min_patients=55)
    assert len(found.subtypes) == 0
    assert found.verdict == "cohort_wide"


def test_preparing_drops_constant_and_sparse_genes_and_fills_gaps():
    values = np.tile(np.arange(10.0), (8, 1))
    values[0], values[1, :3], values[2, :2], values[3] = 4.2, np.nan, np.nan, np.nan
    prepared = prepare(values)
    assert (prepared.constant, prepared.sparse) == (1, 2)
    assert prepared.genes.tolist() == [2, 4, 5, 6, 7]
    assert prepared.values[0].tolist() == [0, 0, *(np.arange(2, 10) - 5.5)]
    with pytest.raises(InputError, match="Only 4 of the 7 genes"):
        prepare(values[:7])
    with pytest.raises(InputError, match="not on a log scale"):
        prepare(values * 1e30)


def test_survival_with_one_follow_up_time_is_tested():
    truth = planted(6)
    outcome = Outcome("survival", truth.outcome, np.full(110, 5.0))
    found = search_subtypes(truth.expression, outcome, SearchSettings(**QUICK), threads=1)
    assert found.verdict == "subtype_specific"


def test_the_paper_preset_fills_only_what_is_not_given():
    settings = SearchSettings(preset="paper", shuffles=3)
    assert (settings.shuffles, settings.chunks, settings.cuts) == (3, 10, list(range(2, 11)))
    assert (settings.proposers, settings.max_subtypes) == (["trees"], None)
    assert (settings.smallest_subtype(44), SearchSettings().smallest_subtype(44)) == (20, 11)
