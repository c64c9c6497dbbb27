"""t-statistics, trees, tree cuts and q-values against R's."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cams_core.cohort import Cohort
from cams_core.fdr.standard import null_share, standard_fdr
from cams_core.genes import gene_tests, ranked_genes
from cams_core.outcome import Outcome
from cams_core.prepare import prepare
from cams_core.proposers.base import Space
from cams_core.proposers.trees import Tree, TreeProposer
from cams_core.settings import SearchSettings
from tests.needs import ROOT

R = json.loads((ROOT / "tests/oracles/search/oracle.json").read_text())
X, Y = np.array(R["x"]), np.array(R["y"], float)


@pytest.mark.parametrize("prefix", ["", "adjusted_"])
def test_t_statistics(prefix):
    terms = {"covariates": np.array(R["age"], float)[:, None], "strata": np.array(R["batch"])}
    cohort = Cohort(X, Outcome("binary", Y, **(terms if prefix else {})))
    tests = gene_tests(cohort, cohort.group(), np.arange(len(X)))
    for name in ("effect", "t", "p"):
        assert_allclose(getattr(tests, name), R[prefix + name], rtol=1e-4, atol=1e-5)
    by_r = np.argsort(-np.abs(R[prefix + "t"]))
    assert ranked_genes(cohort, cohort.group()).tolist() == by_r.tolist()


def test_tree_and_its_cuts():
    tree = Tree(prepare(X).values)
    assert_allclose(np.sqrt(tree.squared_heights), R["heights"], rtol=1e-5)
    for count, labels in zip(R["counts"], np.array(R["cuts"]), strict=True):
        expected = {tuple(np.flatnonzero(labels == label)) for label in set(labels)}
        assert {tuple(tree.members(node)) for node in tree.cut([count])} == expected


def test_two_way_clustering_proposes_what_r_does():
    settings = SearchSettings(shuffles=1, cuts=R["counts"], min_patients=R["least"])
    found = TreeProposer(Space(lambda: prepare(X), settings)).propose(0)
    groups = {tuple(np.flatnonzero(members)) for members in found.members}
    assert len(groups) > 10
    assert groups == set(map(tuple, R["candidates"]))


def test_q_values():
    p_values = np.array(R["p_values"])
    assert null_share(p_values) == pytest.approx(R["pi0"])
    assert_allclose(standard_fdr(p_values), R["q_values"], rtol=1e-7)
