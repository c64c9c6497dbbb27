"""The gene-by-gene tests, and so the designs and hypotheses, against limma's committed answers."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.differential.experiments import quick

ORACLE = json.loads((Path(__file__).parents[1] / "oracles/mixture/oracle.json").read_bytes())
DESIGN = {name: ORACLE["design"][name] for name in ("treatment", "time", "subject", "age")}
COLUMNS = {"P.Value": "p", "adj.P.Val": "fdr", "logFC": "effect", "CI.L": "lower", "CI.R": "upper"}


@pytest.mark.parametrize(
    ("case", "values", "parameters"),
    [
        ("any_time", "values", {}),
        ("any_time", "values", {"reference": "drug", "between": ["DRUG", "control"]}),
        ("blocks", "values", {"block": "subject", "model": "simtac"}),
        ("covariate", "values", {"covariates": "age", "differ_at": 2.0}),
        ("covariate", "values", {"term": "age", "contrast": {"early": "drug@2 - control@2"}}),
        ("missing", "gappy", {"differ_at": [10]}),
    ],
)
def test_the_moderated_tests_match_limma(case, values, parameters):
    result = quick(
        np.array(ORACLE[values], float), DESIGN, evidence="gene", subject="none", **parameters
    )
    genes = result.genes.sort_values("gene", key=lambda ids: ids.astype(int))
    for theirs in COLUMNS.keys() & ORACLE[case].keys():
        np.testing.assert_allclose(genes[COLUMNS[theirs]], ORACLE[case][theirs], 1e-5, 1e-8)
