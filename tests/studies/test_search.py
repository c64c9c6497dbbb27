"""A search of several studies."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cams
from cams_core.studies import follows_studies
from tests.reading.tables import refusal
from tests.studies.cohorts import GENES, in_one_matrix, pooled, search, study

pytestmark = pytest.mark.filterwarnings("ignore::cams.ReadingWarning")


@pytest.fixture(scope="module")
def studies():
    """The second lacks half of `growth`."""
    first, (second, clinical), third = study(1, 210), study(2, 200), study(3, 200)
    return first, (second.drop(GENES[20:25]), clinical), third


@pytest.fixture(scope="module")
def result(studies):
    return search(pooled(*studies))


def test_a_gene_that_one_study_lacks_counts_in_the_others(studies, result):
    scores = result.program_scores()["growth"]
    for values, _ in studies:
        own = values.reindex(GENES[20:30]).dropna().T
        mean = ((own - own.mean()) / own.std()).mean(axis=1)
        assert_allclose(scores[mean.index], (mean - mean.mean()) / mean.std(), atol=1e-3)
    assert result.gene_table("er=Positive").set_index("gene").loc["G20", "t"] > 3


def test_each_finding_is_followed_through_the_studies(result):
    across = result.summary.across_studies[0]
    assert (across.program, across.group) == ("growth", "er=Positive")
    replicates = result.by_study.groupby("program")["replicates"].sum()
    assert replicates.to_dict() == {"growth": 3, "stroma": 0}
    assert all(own.without.lower < np.exp(0.9) < own.without.upper for own in across.studies)
    table = result.figures()["studies_1"].table
    assert table["study"].unique().tolist() == ["a", "b", "c", "Pooled"]
    assert "heterogeneity p" in result.page()


def test_a_column_of_studies_gives_the_same_and_counts_a_tumour_once(studies, result, tmp_path):
    expression, clinical = in_one_matrix(*studies)
    first, last = expression.iloc[:, :210], expression.iloc[:, 410:]
    expression["again"] = first["C1P0"] - first.mean(axis=1) + last.mean(axis=1)
    clinical.loc["again"] = clinical.loc["C1P0"].to_dict() | {"site": "c"}
    found = search(expression, clinical=clinical, study="site")
    numbers = result.by_study.columns[1:]
    pd.testing.assert_frame_equal(found.by_study[numbers], result.by_study[numbers], rtol=1e-3)

    # A server keeps the dataset as it was read, without studies.
    found.save(tmp_path / "result")
    expression.rename_axis("gene").to_csv(tmp_path / "all.tsv", sep="\t")
    clinical.to_csv(tmp_path / "clinical.tsv", sep="\t")
    cams.read_dataset(tmp_path / "all.tsv", tmp_path / "clinical.tsv").save(tmp_path / "as_read")
    opened = cams.SearchResult.load(tmp_path / "result", tmp_path / "as_read")
    assert opened.dataset.studies.equals(found.dataset.studies)
    assert len(pd.read_csv(tmp_path / "result/studies.tsv", sep="\t")) == len(found.by_study)


def test_a_program_that_predicts_in_one_study_is_no_finding_about_its_commoner_group():
    def with_share(frames, positive):
        values, clinical = frames
        er = np.where(np.arange(len(clinical)) < positive * len(clinical), "Positive", "Negative")
        return values, clinical.assign(er=er)

    everywhere, nowhere = study(1, 400, inside=1.2, outside=1.2), study(2, 400, inside=0)
    found = search(pooled(with_share(everywhere, 0.8), with_share(nowhere, 0.2)))
    assert found.summary.hypotheses[0].p_differs < 0.05
    assert not found.summary.findings
    assert "Within studies" in found.summary.hypotheses[0].sentence
    apart = pooled(with_share(everywhere, 0.95), with_share(nowhere, 0.05))
    assert "merely follows the studies" in refusal(search, apart)


def test_which_groups_follow_the_studies():
    studies, place = np.repeat([0, 1, 2], [100, 100, 20]), np.arange(220)
    groups = np.array([studies == 0, place >= 210, place < 12, place % 3 == 0, place % 20 == 0])
    for side in (groups, ~groups):
        assert follows_studies(side, studies).tolist() == [True, True, True, False, False]


def test_what_cannot_be_pooled_is_refused(studies):
    expression, clinical = in_one_matrix(*studies)
    assert "cannot name the studies" in refusal(
        search, expression, clinical=clinical, study="months"
    )
    assert "already has studies" in refusal(search, pooled(*studies), study="er")
    values, own = studies[2]
    recoded = pooled(studies[0], (values, own.replace({"Positive": "pos", "Negative": "neg"})))
    assert "code 'er' differently" in refusal(search, recoded)
