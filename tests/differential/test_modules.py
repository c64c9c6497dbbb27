"""A subtype's outcome genes, grouped into modules."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import cams
from cams_core.errors import InputError


@pytest.fixture(scope="module", params=["binary", "continuous", "survival"])
def search(request):
    """Within 40 of 90 patients, two modules of 20 genes rise alike with the outcome."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 90))
    outcome = np.arange(90) % 2
    values[40:100, :40] += 3
    values[:40, :40] += 3 * (outcome[:40] - 0.5) + np.repeat(rng.normal(size=(2, 40)), 20, axis=0)
    if request.param == "continuous":
        outcome = outcome + rng.normal(0, 0.1, 90)
    groups = np.where(np.arange(90) < 40, "inside", "outside")
    options = {"groups": groups, "proposers": [], "permutations": 99, "follow_up": False}
    if request.param == "survival":  # Everyone dies, so only the times tell.
        clinical = {"died": np.ones(90, int), "months": rng.uniform(1, 9, 90) + 10 * (1 - outcome)}
        clinical["died"][-1] = 0
        return cams.find_subtypes(values, "died", clinical=clinical, time="months", **options)
    return cams.find_subtypes(values, outcome, **options)


def test_modules_follow_co_expression_and_claim_no_significance(search):
    agreement = (search.findings.subtypes.members == (np.arange(90) < 40)).sum(axis=1)
    rank = int(agreement.argmax()) + 1
    result = cams.subtype_modules(search, rank, chains=2, burn_in=50, sweeps=200, extensions=0)
    genes = result.genes
    assert set(genes["gene"]) == set(search.outcome_genes(rank)["gene"])
    assert result.summary.counts.samples == search.subtypes["patients_tested"][rank - 1]
    planted = genes[genes["gene"].astype(int) < 40]
    assert len(planted) >= 10 and (planted["effect"] > 0).all()
    assert adjusted_rand_score(planted["gene"].astype(int) // 20, planted["cluster"]) > 0.8
    assert result.verdict == "modules" and not genes["called"].any()
    assert genes[["fdr", "p", "gene_fdr", "probability"]].isna().all(axis=None)


def test_a_subtype_takes_no_design(search):
    with pytest.raises(InputError, match="'treatment' has no place"):
        cams.subtype_modules(search, 1, treatment="sex")
    with pytest.raises(InputError, match="no subtype"):
        cams.subtype_modules(search, "x-1")
