"""Studies with their own platforms, outcome columns and codes, and with tumours in common."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cams
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from tests.reading.tables import dropped, refusal, write
from tests.studies.cohorts import GENES, pooled, study

pytestmark = pytest.mark.filterwarnings("ignore::cams.ReadingWarning")
(A, A_CLINICAL), (B, B_CLINICAL) = study(1, 60), study(2, 40)


def test_platforms_are_matched_by_symbol_though_their_probe_numbers_collide(tmp_path):
    probes = {"a": [*GENES], "b": [gene.lower() for gene in [*GENES[:0:-1], "G5"]]}
    for name, values in {"a": A, "b": B.loc[[gene.upper() for gene in probes["b"]]]}.items():
        ids = pd.Index([f"p{number}" for number in range(219)] + [f"{name}_own"], name="probe")
        write(tmp_path, f"{name}.tsv", values.set_axis(ids))
        write(tmp_path, f"{name}_probes.tsv", pd.DataFrame({"symbol": probes[name]}, ids))
    dataset = cams.read_dataset(
        [tmp_path / "a.tsv", tmp_path / "b.tsv"],
        annotation=[tmp_path / "b_probes.tsv", tmp_path / "a_probes.tsv"],
        orientation="genes_in_rows",
    )
    assert dataset.gene_ids == GENES
    assert_allclose(dataset.values[1:], A.join(B)[1:], atol=1e-3)
    assert np.isnan(dataset.values[0, 60:]).all()


def test_ensembl_versions_do_not_keep_genes_apart():
    def versioned(values, version):
        return values.rename(index=lambda gene: f"ENSG{gene[1:]:0>11}.{version}"), None

    dataset = pooled(versioned(A, 3), versioned(B, 7))
    assert (len(dataset.gene_ids), dataset.reading.missing) == (len(GENES), 0)


def test_a_tumour_measured_again_under_another_id_counts_once_in_the_larger_study():
    random = np.random.default_rng(0)
    again = A.iloc[:, :3].sub(A.mean(axis=1) - B.mean(axis=1), axis=0)
    again = (again + random.normal(0, 0.1, again.shape)).set_axis(["X", "Y", "Z"], axis=1)
    dataset = pooled((B.join(again), None), (A, None))
    assert dropped(dataset, "another study") == ["X", "Y", "Z"]


def test_a_study_within_another_is_left_out():
    dataset = pooled((A.iloc[:, :30] + 1, None), (A, None))
    assert (dataset.studies, dataset.sample_ids) == (None, list(A.columns))


def outcome_of(second, **choice):
    dataset = pooled((A, A_CLINICAL), (B, second))
    return read_outcome(dataset, OutcomeChoice(outcome="status", time="months", **choice))[0]


@pytest.mark.parametrize(
    ("second", "by_study"),
    [
        (B_CLINICAL.replace({"status": {0: "alive", 1: "dead"}}), {}),
        (B_CLINICAL.assign(status=2 - B_CLINICAL["status"]), {"b": {"event": 1}}),
        (
            pd.DataFrame({"vital": B_CLINICAL["status"] + 1, "days": 30 * B_CLINICAL["months"]}),
            ["b:outcome=vital", "b:event=2", "b:time=days", f"b:time-factor={1 / 30}"],
        ),
    ],
)
def test_each_study_names_and_codes_its_outcome(second, by_study):
    found, expected = (
        outcome_of(second, by_study=by_study, horizon=20),
        outcome_of(B_CLINICAL, horizon=20),
    )
    assert_array_equal(found.values, expected.values)
    assert_allclose(found.time, expected.time, rtol=1e-5)


@pytest.mark.parametrize(
    ("second", "choice", "cause"),
    [
        (B_CLINICAL.assign(status=B_CLINICAL["status"] + 1), {}, "In the study 'b': It is not"),
        (
            B_CLINICAL.assign(status=B_CLINICAL["status"] + 1),
            {"event": 1, "by_study": ["b:time=months"]},
            "code 'status' differently",
        ),
        (B_CLINICAL.rename(columns={"status": "dead"}), {}, "--by-study"),
        (B_CLINICAL.assign(relapse=[0, 1] * 20), {"by_study": ["b:outcome=relapse"]}, "its time"),
        (B_CLINICAL, {"by_study": ["c:event=1"]}, "no study name 'c'"),
    ],
)
def test_no_coding_is_guessed(second, choice, cause):
    assert cause in refusal(outcome_of, second, **choice)
