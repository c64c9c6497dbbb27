"""Programs and splits are found without an outcome, and are the same from seed to seed."""

import numpy as np
import pytest

from cams_core.programs.axes import correlations
from cams_core.programs.structure import SuppliedSplit, find_structure
from cams_core.proposers.fitting import best_thresholds
from cams_core.simulate import background, plant_program


@pytest.fixture(scope="module")
def truth():
    random = np.random.default_rng(0)
    return plant_program(background(random, 400, 160), random, share=0.35)[0]


def structure(values, seed=0, studies=None, **given):
    return find_structure(values - values.mean(1, keepdims=True), studies, seed, least=20, **given)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_planted_program_and_subtype_are_found(truth, seed):
    found = structure(truth.expression, seed)
    programs = found.programs
    shared = [
        np.isin(truth.outcome_genes, programs.genes[programs.span(index)]).mean()
        for index in range(len(programs))
    ]
    assert max(shared) > 0.8
    assert programs.stability[np.argmax(shared)] > 0.8
    assert np.abs(correlations(found.splits.sides[found.splits.main[:1]], [truth.members])) > 0.95


def test_a_few_genes_that_switch_do_not_divide_every_cluster(truth):
    """As the sex chromosomes' genes do in a cohort of both sexes."""
    values, sex = truth.expression.copy(), np.arange(160) % 2
    values[:10] += 6 * sex
    splits = structure(values, programs=False).splits
    alike = np.abs(correlations(splits.sides, [sex, truth.members]))
    assert alike.max(axis=0).min() > 0.95
    assert np.count_nonzero(alike[:, 0] > 0.4) == 1


def test_studies_do_not_become_splits(truth):
    studies, random = np.arange(160) % 2, np.random.default_rng(1)
    values = truth.expression * (1 + studies) + 3 * random.standard_normal((400, 1)) * studies
    found = structure(values, studies=studies)
    assert np.abs(correlations(found.splits.sides, [studies])).max() < 0.3
    assert np.abs(correlations(found.splits.sides, [truth.members])).max() > 0.9


def test_a_supplied_split_is_not_found_again(truth):
    given = SuppliedSplit("a", "b", truth.members.astype(int))
    splits = structure(truth.expression, supplied=[given]).splits
    assert (np.abs(correlations(splits.sides, [truth.members])) > 0.9999).sum() == 1


def test_a_threshold_is_the_best_of_all_cuts():
    random = np.random.default_rng(0)
    for _ in range(20):
        scores = random.standard_normal(30) ** 3
        cuts = [scores >= cut for cut in np.sort(scores)[5:26]]
        within = [scores[c].var() * c.sum() + scores[~c].var() * (~c).sum() for c in cuts]
        assert np.array_equal(
            ~best_thresholds(scores[None] - scores.mean(), 5)[0], cuts[np.argmin(within)]
        )


@pytest.mark.parametrize("shape", [(5, 40), (60, 12), (6, 300)])
def test_tiny_and_tied_matrices(shape):
    values = np.random.default_rng(0).integers(0, 3, shape).astype(np.float32)
    values[1] = values[0]
    found = structure(values)
    assert np.isfinite(found.programs.scores).all()
    assert (found.splits.members.sum(axis=2) >= 20).all()
