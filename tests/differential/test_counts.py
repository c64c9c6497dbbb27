"""The mean-variance trend, in the genes' own tests and in the mixture."""

import json
from pathlib import Path

import numpy as np
import pytest

import cams
from tests.differential.counts import simulate_counts
from tests.differential.experiments import QUICK
from tests.differential.scoring import analyse

ORACLE = json.loads((Path(__file__).parents[1] / "oracles/differential/oracle.json").read_bytes())


def as_in_the_oracle(**options):
    design = {"group": ["AB"[level] for level in ORACLE["group"]], "age": ORACLE["age"]}
    settings = {"treatment": "group", "covariates": "age", "scale": "log", "clusters": False}
    return cams.differential_expression(np.array(ORACLE["values"]), design, **settings | options)


def in_order(result):
    return result.genes.set_index(result.genes["gene"].astype(int)).sort_index()


def test_the_trend_is_limmas():
    """limma's prior also spends three of the 149 degrees of freedom on the spline."""
    genes, theirs = in_order(as_in_the_oracle(trend=True)), ORACLE["trend"]
    np.testing.assert_allclose(np.log(genes["p"]), np.log(theirs["P.Value"]), rtol=0.03)
    np.testing.assert_allclose(genes["lower"], theirs["CI.L"], atol=0.02)
    flat = in_order(as_in_the_oracle())
    assert not np.allclose(np.log(flat["p"]), np.log(theirs["P.Value"]), rtol=0.1)


def test_counts_get_the_trend_so_that_null_genes_of_any_depth_keep_their_level():
    counts, treatments, truth = simulate_counts(seed=0, genes=8000)
    with pytest.warns(cams.ReadingWarning):
        result = cams.differential_expression(
            counts, {"group": treatments}, treatment="group", clusters=False
        )
    genes = in_order(result)
    depth = counts[genes.index].mean(axis=1)
    for part in (depth < np.quantile(depth, 0.2), depth > np.quantile(depth, 0.8)):
        assert 0.03 < np.mean(genes["p"][part & ~truth[genes.index]] < 0.05) < 0.07
    assert result.effect_label == "log2 fold change" and "trend" in result.summary.test


def test_the_mixture_pools_genes_in_units_of_their_trend_and_reports_in_the_datas():
    rng = np.random.default_rng(0)
    means = rng.uniform(0, 100, 300)
    noise = np.exp(-means / 50)
    effects = 4 * noise * (np.arange(300) < 60)
    values = means[:, None] + noise[:, None] * rng.normal(size=(300, 8))
    values[:, 4:] += effects[:, None]
    options = QUICK | {"trend": True, "evidence": "mixture", "burn_in": 50}
    genes = analyse(values, list("AAAABBBB"), **options)[1]
    assert genes["called"][:60].mean() > 0.9 and genes["called"][60:].mean() < 0.03
    assert np.median(np.abs(genes["effect"][:60] / effects[:60] - 1)) < 0.1
    assert genes["effect"].between(genes["lower"], genes["upper"])[:60].mean() > 0.95
    assert np.median(np.abs(genes["squared_effect"][:60] / effects[:60] ** 2 - 1)) < 0.2
