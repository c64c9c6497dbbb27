"""The float32 kernel against its plain twins, on random shapes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cams_core.cohort import Cohort
from cams_core.fdr.n01 import z_histograms
from cams_core.inference.association import association_scores
from cams_core.inference.specificity import Contrasts, Flips
from cams_core.kernel import TILE, histograms
from cams_core.labelings import Labelings
from cams_core.outcome import Outcome
from cams_core.outcome_families import Binary
from cams_core.ranks import normal_scores
from cams_core.simulate import background, random_outcome
from tests.core import twins


def random_case(seed, genes=None):
    random = np.random.default_rng(seed)
    patients = int(random.integers(50, 90))
    values = background(random, genes or int(random.integers(200, 1500)), patients)
    members = random.permutation(np.arange(patients) < random.integers(24, patients - 22))
    return random, values, random_outcome(random, patients), members


@pytest.mark.parametrize(("seed", "genes"), [(0, None), (1, None), (2, 256), (3, 7), (4, 20)])
@pytest.mark.parametrize("adjusted", [False, True])
def test_association_scores(seed, genes, adjusted):
    random, values, outcome, members = random_case(seed, genes)
    values[3, members] = 11.3  # Constant in the group only: not a test.
    terms = {}
    if adjusted:
        terms = {"covariates": random.normal(size=(len(outcome), 2))}
        terms["strata"] = random.integers(3, size=len(outcome))
    cohort = Cohort(values, Outcome("binary", outcome, **terms))
    labelings = cohort.design.observed + cohort.design.permuted(37, random)

    scores, genes = association_scores(cohort, cohort.group(members), labelings)

    expected = twins.association(
        values[:, members].astype(float),
        labelings.scores[:, members],
        cohort.design.nuisance[members],
    )
    assert_allclose(scores, expected * labelings.enough(np.flatnonzero(members)), rtol=1e-3)
    assert 3 not in genes


def test_a_labeling_with_under_five_of_a_class_scores_zero():
    _, values, outcome, members = random_case(0)
    cohort = Cohort(values, Outcome("binary", outcome))
    labels = np.zeros((2, len(outcome)))
    labels[0, np.flatnonzero(members)[:4]] = labels[1, np.flatnonzero(members)[:5]] = 1
    scores, _ = association_scores(
        cohort, cohort.group(members), Labelings(Binary(), labels, labels)
    )
    assert (scores[:, 0] == 0).all()
    assert (scores[:, 1] > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_contrast_scores(seed):
    random, values, outcome, members = random_case(seed)
    signs = np.vstack([np.ones(len(outcome)), random.choice([-1, 1], (20, len(outcome)))])
    contrasts = Contrasts(Cohort(values, Outcome("binary", outcome)))
    expected = twins.flipped_contrasts(values.astype(float), outcome, members, signs)

    for scores, _ in contrasts.scores([members, ~members], Flips(signs), True):
        assert_allclose(scores, expected, rtol=1e-3)
    assert_allclose(contrasts.scores([members], Flips(signs), False)[0][0], expected[1:], rtol=1e-3)


@pytest.mark.parametrize("size", [4, 6, 12, 45])
def test_histograms(size):
    random = np.random.default_rng(size)
    values, outcome = background(random, 3000, 60), np.arange(60.0) % 2
    values[:40] += np.outer(np.linspace(-30, 30, 40), outcome)  # Reach the end bins.
    values[50:55, :size] = 2.5
    cohort = Cohort(values, Outcome("binary", outcome))
    group = cohort.group(np.arange(60) < size)
    design = cohort.design.take(group.patients)
    labelings = design.observed + design.permuted(5, random)

    counts, _ = z_histograms(cohort, group, labelings)

    for found, labels in zip(counts, labelings.events, strict=True):
        expected = twins.histogram(twins.z_values(values[:, :size].astype(float), labels))
        assert found.sum() == 2995
        # Only a gene within float32 rounding of an edge may change bins; with four patients r is
        # that close to 1 for the shifted genes.
        assert np.abs(np.cumsum(found - expected)).max() <= (2 if size > 4 else 20)


def test_a_correlation_that_rounding_took_beyond_one_falls_in_an_end_bin():
    product, scale = np.zeros((TILE, 1), np.float32), np.ones(TILE, np.float32)
    product[:3, 0] = -1.05, 1.05, 1.5
    counts, _ = histograms([(product, scale)], 1, np.float32([-0.5, 0.5]))
    assert counts.tolist() == [[1, TILE - 3, 2]]


def test_normal_scores_share_ranks_between_ties():
    rows = np.random.default_rng(0).integers(6, size=(20, 31)).astype(float)
    assert_allclose(normal_scores(rows), stats.norm.ppf((stats.rankdata(rows, axis=1) - 0.5) / 31))
