"""Several matrices: each is a study."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cams
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from tests.reading.tables import dropped, expression, read_counts, refusal, write


def table(matrix, **columns):
    return pd.DataFrame(columns, pd.Index(matrix.columns, name="sample"))


def together(folder, matrices, tables=(), **options):
    """Files without telling names, unless `tables` is a mapping."""
    named = tables if isinstance(tables, dict) else {f"t{n}": own for n, own in enumerate(tables)}
    return cams.read_dataset(
        [write(folder, f"{name}.tsv", own) for name, own in zip("abc", matrices, strict=False)],
        [write(folder, f"{name}.txt", own) for name, own in named.items()],
        **options,
    )


FIRST, SECOND = expression(300, 12), expression(300, 12, seed=1)
OTHERS = SECOND.add_prefix("B")


def test_each_study_is_read_as_it_would_be_alone(tmp_path):
    matrices = FIRST, read_counts(280, 14, seed=1)[::-1], 2 ** expression(300, 10, seed=2)
    dataset = together(tmp_path, matrices)
    assert [study.scale for study in dataset.reading.studies] == ["log", "counts", "linear"]
    frame = pd.DataFrame(dataset.values, dataset.gene_ids)
    for name in "abc":
        alone = cams.read_dataset(tmp_path / f"{name}.tsv")
        assert_array_equal(frame.loc[alone.gene_ids, list(dataset.studies == name)], alone.values)
    dataset.save(tmp_path / "stored")
    assert cams.Dataset.load(tmp_path / "stored").studies.equals(dataset.studies)


def test_genes_are_standardised_within_studies_for_clustering(tmp_path):
    dataset = together(tmp_path, [FIRST, 2 * SECOND[1:] - 8])
    first, second = np.hsplit(dataset.comparable_values, 2)
    assert_allclose(first[0], FIRST.iloc[0], rtol=1e-6)
    assert np.isnan(second[0]).all()
    assert_allclose(first[1:].mean(axis=1), second[1:].mean(axis=1), atol=1e-5)
    pooled = (FIRST[1:].var(axis=1) + 4 * SECOND[1:].var(axis=1)) / 2
    for part in (first, second):
        assert_allclose(part[1:].var(axis=1, ddof=1), pooled, rtol=1e-4)


@pytest.mark.parametrize("arrangement", ["in order", "by name", "by ids"])
def test_patients_with_one_id_stay_apart_and_get_their_own_rows(tmp_path, arrangement):
    second = SECOND.rename(columns={"AD12": "AD13"}) if arrangement == "by ids" else SECOND
    own, other = table(FIRST, Mark=1, patient=range(12)), table(second, mark=2, patient=range(12))
    tables = {
        "in order": [own, other],
        "by name": {"b_clinical": other, "a_clinical": own},
        "by ids": [other, own],
    }
    dataset = together(tmp_path, [FIRST, second], tables[arrangement])
    assert dataset.clinical["Mark"].tolist() == [1] * 12 + [2] * 12
    assert dataset.sample_ids[::12] == ["a:AD1", "b:AD1"]


def test_one_table_serves_all_unless_ids_repeat(tmp_path):
    samples = pd.concat([table(FIRST, patient=range(12)), table(OTHERS, patient=range(11, 23))])
    patients = pd.DataFrame({"age": range(40, 63)}).rename_axis("patient")
    dataset = together(tmp_path, [FIRST, OTHERS], [patients, samples])
    assert dataset.clinical["age"].tolist() == list(range(40, 63))
    assert dropped(dataset, "further sample") == ["BAD1"]
    assert "its own clinical table" in refusal(together, tmp_path, [FIRST, SECOND], [samples])


def test_a_tumour_in_two_studies_counts_once(tmp_path):
    first, second = expression(300, 30), expression(300, 30, seed=1)
    second["AD3"] += first["AD3"] - first.mean(axis=1) - (second["AD3"] - second.mean(axis=1)) * 0.7
    second["AD5"] = first["AD9"]
    dataset = together(tmp_path, [first, second])
    assert dropped(dataset, "another study") == ["b:AD3"]
    assert dropped(dataset, "a copy") == ["b:AD5"]


def outcome_of(folder, first, second, **choice):
    dataset = together(folder, [FIRST, OTHERS], [table(FIRST, **first), table(OTHERS, **second)])
    return read_outcome(dataset, OutcomeChoice(outcome="dead", **choice))


def test_studies_are_strata(tmp_path):
    outcome, reading = outcome_of(tmp_path, {"dead": [0, 1] * 6}, {"dead": [1, 1, 0] * 4})
    assert_array_equal(outcome.strata, np.repeat([0, 1], 12))
    assert reading.strata == ["a", "b"]


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"dead": 0}, {"dead": 1}, "--one-study"),
        ({"dead": [0, 1] * 6}, {"death": [0, 1] * 6}, "'b' has no values in 'dead'"),
        ({"dead": [0, 1] * 6}, {"dead": [1, 2] * 6}, "code 'dead' differently"),
    ],
)
def test_outcomes_that_studies_do_not_share(tmp_path, first, second, cause):
    assert cause in refusal(outcome_of, tmp_path, first, second, event=1, reference=0)


def test_studies_may_differ_in_both_their_events_and_their_gaps(tmp_path):
    first, second = expression(samples=60), expression(samples=60, seed=1)
    ages = np.random.default_rng(0).integers(40, 80, 60)
    tables = [
        table(first, dead=np.arange(60) < 54, age=np.where(np.arange(60) % 3, np.nan, ages)),
        table(second, dead=np.arange(60) < 6, age=ages),
    ]
    dataset = together(tmp_path, [first, second], tables)
    assert (
        read_outcome(dataset, OutcomeChoice(outcome="dead", covariates=["age"]))[1].patients == 80
    )


def test_times_need_one_unit(tmp_path):
    months, dead = np.arange(12) * 5 + 3, [0, 1] * 6
    columns = {"dead": dead, "time": months}, {"dead": dead, "time": months * 30}

    def times(**second):
        by_study = {"b": second} if second else {}
        return outcome_of(tmp_path, *columns, time="time", by_study=by_study)[0].time

    assert "different units" in refusal(times)
    assert "different units" in refusal(times, time_factor=30)
    assert_array_equal(times(time_factor=1 / 30).round(9), [*months, *months])
    assert_array_equal(times(time_factor=1), [*months, *months * 30])


def test_parts_of_one_study(tmp_path):
    dataset = together(tmp_path, [FIRST, OTHERS], one_study=True)
    assert dataset.studies is None
    assert_array_equal(dataset.values, FIRST.join(OTHERS).astype("float32"))


def test_other_platforms_are_refused(tmp_path):
    assert "0 genes in common" in refusal(
        together, tmp_path, [FIRST, OTHERS.add_prefix("probe", axis=0)]
    )
