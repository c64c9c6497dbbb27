"""A technical difference is no finding, in a search or in an experiment."""

import numpy as np
import pandas as pd
import pytest

import cams
from tests.reading.tables import expression, refusal, write

SEARCH = {"permutations": 99, "n01_permutations": 5, "max_subtypes": 10, "follow_up": False}
SAMPLER = {"chains": 2, "burn_in": 20, "sweeps": 40, "draws": 20, "extensions": 0}
BATCH = np.repeat([1, 2, 3], 20)


@pytest.fixture(params=["codes", "matrices"])
def shifted(request, tmp_path):
    """The second batch has other expression and more relapses, and no gene has an effect."""
    shift = np.random.default_rng(1).normal(size=120)
    matrix = expression(120, 60) + np.outer(shift, BATCH == 2)
    relapse = np.arange(60) % 20 < np.where(BATCH == 2, 17, 4)
    clinical = pd.DataFrame({"relapse": relapse * 1, "batch": BATCH}, matrix.columns)
    table = write(tmp_path, "clinical.tsv", clinical.rename_axis("sample"))
    if request.param == "codes":
        return cams.read_dataset(write(tmp_path, "x.tsv", matrix), table), {"covariates": ["batch"]}
    parts = [write(tmp_path, f"{n}.tsv", matrix.loc[:, n == BATCH]) for n in (1, 2, 3)]
    return cams.read_dataset(parts, table), {}


def test_a_search(shifted):
    dataset, adjustment = shifted
    result = cams.find_subtypes(dataset, "relapse", **adjustment, **SEARCH, threads=1)
    assert result.verdict == "none"
    if dataset.studies is not None:
        members = [result.members(name) for name in result.subtypes["subtype_id"]]
        assert np.abs(np.corrcoef(BATCH == 2, members)[0, 1:]).max() < 0.5


def test_an_experiment(shifted):
    dataset, adjustment = shifted
    result = cams.differential_expression(
        dataset, treatment="relapse", **adjustment, **SAMPLER, threads=1
    )
    assert result.genes["called"].sum() <= 2
    if dataset.studies is not None:
        assert "--one-study" in refusal(cams.differential_expression, dataset, treatment="batch")
