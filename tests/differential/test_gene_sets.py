"""Ranked tests of gene sets, in a designed experiment and in a subtype."""

import numpy as np
import pytest

import cams
from cams_core.gene_sets import ranked_sets
from tests.differential.test_counts import ORACLE, as_in_the_oracle


def test_the_ranked_test_is_cameras_if_all_is_noise(monkeypatch):
    monkeypatch.setattr("cams_core.gene_sets.noise_share", lambda *_: 1.0)
    sets = ORACLE["sets"] | {"unmeasured": ["TP53"], "everything": range(150)}
    result = as_in_the_oracle(gene_sets=sets)
    ours, theirs = result.gene_sets.set_index("gene_set").loc[[*ORACLE["sets"]]], ORACLE["camera"]
    assert len(result.gene_sets) == 5 and "1 gene set had no measured gene." in result.summary.notes
    assert ours["size"].tolist() == theirs["NGenes"]
    assert ours["direction"].str.capitalize().tolist() == theirs["Direction"]
    for name, column in {"Correlation": "correlation", "PValue": "p", "FDR": "fdr"}.items():
        np.testing.assert_allclose(ours[column], np.array(theirs[name], float), 1e-4, 1e-6)


def test_correlated_sets_keep_the_level_and_are_found_among_strong_effects():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(400, 25, 21)) + 0.5 * rng.normal(size=(400, 1, 21))
    statistics, residuals = noise[..., 0].ravel(), noise[..., 1:].reshape(-1, 20)
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True)
    sets = np.arange(10_000).reshape(400, 25)
    assert 0.02 < np.mean(ranked_sets(statistics, sets, [(residuals, 20)]).p < 0.05) < 0.08
    assert np.mean(ranked_sets(statistics, sets, [(0 * residuals, 20)]).p < 0.05) > 0.25
    statistics = statistics + rng.normal(0, 6, 10_000)
    statistics[:1000] += 6
    p = ranked_sets(statistics, sets, [(residuals, 20)]).p
    assert np.mean(p[:40] < 0.01) > 0.8 and np.mean(p[40:] < 0.05) < 0.08


def test_noise_that_a_set_shares_between_subjects_is_allowed_for():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(10), 4)
    values = rng.normal(size=(100, 20, 40)) + 0.5 * rng.normal(size=(100, 1, 10))[..., subjects]
    design = {"arm": np.where(subjects < 5, "A", "B"), "hour": [*"0123"] * 10, "subject": subjects}
    result = cams.differential_expression(
        values.reshape(-1, 40),
        design,
        treatment="arm",
        time="hour",
        contrast="B - A",
        scale="log",
        clusters=False,
        gene_sets={f"set {n}": range(20 * n, 20 * n + 20) for n in range(100)},
    )
    assert len(result.gene_sets) == 100 and np.mean(result.gene_sets["p"] < 0.05) < 0.1


def test_sets_that_match_no_gene_are_refused():
    with pytest.raises(cams.InputError, match="No gene of the gene sets"):
        as_in_the_oracle(gene_sets={"other species": ["Trp53"]})
