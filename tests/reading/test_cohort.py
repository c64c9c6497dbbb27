"""What may become a gene or a patient, and what may not."""

import numpy as np
import pandas as pd
import pytest

from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from tests.reading.tables import (
    assert_holds,
    dropped,
    expression,
    read,
    read_counts,
    refusal,
    shown,
)


def described(**columns):
    samples = [f"AD{n + 1}" for n in range(len(next(iter(columns.values()))))]
    return expression(samples=samples), pd.DataFrame(columns, pd.Index(samples, name="sample"))


@pytest.mark.parametrize("name", ["Entrez_Gene_Id", "Length", "tx_len", "exonic bases"])
@pytest.mark.parametrize("make", [expression, read_counts])
@pytest.mark.parametrize("place", [0, 8])
def test_annotation_never_becomes_a_patient(tmp_path, name, make, place):
    matrix = make()
    annotated = matrix.copy()
    annotated.insert(place, name, np.random.default_rng(1).integers(200, 9000, len(matrix)))
    assert_holds(read(tmp_path, annotated, scale="log"), matrix)


def test_a_sample_named_like_annotation_is_kept_if_the_clinical_table_has_it(tmp_path):
    matrix = expression(samples=["GC", "AB", "CD"])
    assert_holds(read(tmp_path, matrix, "sample,os\nGC,1\nAB,2\nCD,3\n"), matrix)


def test_a_sample_without_a_number_is_kept(tmp_path):
    counts = read_counts(samples=["WT", "KO1", "KO2", "KO3"])
    assert_holds(read(tmp_path, counts, scale="log"), counts)


def test_a_sample_whose_column_is_text_does_not_vanish(tmp_path):
    matrix, clinical = described(dead=[0, 1, 0, 1])
    assert "'AD2' has text" in refusal(read, tmp_path, matrix.assign(AD2="####"), clinical)


def test_a_long_table(tmp_path):
    assert_holds(read(tmp_path, expression().stack().rename("value").to_frame()), expression())


def test_ignored_columns(tmp_path):
    assert_holds(read(tmp_path, expression(), ignore_columns=["AD8"]), expression().iloc[:, :7])
    assert "no column 'AD9'" in refusal(read, tmp_path, expression(), ignore_columns=["AD9"])


@pytest.mark.parametrize("name", ["__no_feature", "no_feature", "N_unmapped", "Total", ""])
def test_summary_rows_never_become_genes(tmp_path, name):
    counts = read_counts()
    with_total = pd.concat([counts, counts.sum().to_frame(name).T]).rename_axis("gene")
    np.testing.assert_array_equal(read(tmp_path, with_total).values, read(tmp_path, counts).values)


def test_the_outcome_in_a_combined_table_is_no_gene(tmp_path):
    matrix = expression(samples=4)
    combined = matrix.T.rename_axis("patient").assign(relapse=[1, 0, 0, 1], site=list("abab"))
    dataset = read(tmp_path, combined)
    assert_holds(dataset, matrix)
    assert shown(dataset) == {"site": list("abab"), "relapse": list("1001")}


def test_repeated_gene_names_stay_apart(tmp_path):
    names = pd.Index(["TP53", "TP53#2", "TP53", "", "nan"], name="Hugo_Symbol")
    matrix = expression(5).set_axis(names)
    matrix.insert(0, "Entrez_Gene_Id", [1, 2, 3, 4, 5])
    dataset = read(tmp_path, matrix)
    assert dataset.gene_ids == ["TP53", "TP53#2", "TP53#3", "4", "nan"]
    assert dataset.symbols[2] == "TP53"


def test_failed_samples_are_dropped(tmp_path):
    matrix = expression()
    matrix.iloc[:40, 1], matrix.iloc[:25, 2], matrix.iloc[:, 3] = np.nan, np.nan, 0
    matrix.iloc[0, 4] = -np.inf
    dataset = read(tmp_path, matrix)
    assert_holds(dataset, matrix.drop(columns=["AD2", "AD4"]).replace(-np.inf, np.nan))
    assert "AD2" in read(tmp_path, matrix, max_missing=0.7).sample_ids


@pytest.mark.parametrize("seed", range(5))
def test_one_primary_tumour_per_barcode_in_any_order(tmp_path, seed):
    ends = ["1-11A", "1-01B", "1-01A", "1-06A", "2-11A", "3-06A", "4-02A", "4-01A"]
    samples = np.random.default_rng(seed).permutation([f"TCGA-AA-000{end}" for end in ends])
    matrix = expression(samples=list(samples))
    kept = [sample for sample in samples if sample[-5:] in ("1-01A", "3-06A", "4-01A")]
    assert_holds(read(tmp_path, matrix), matrix[kept])
    assert_holds(read(tmp_path, matrix, keep_samples="all"), matrix)


@pytest.mark.parametrize(
    ("column", "values", "normal"),
    [
        ("tissue", ["Tumor", "adjacent non-tumor", "Tumor"], ["AD2"]),
        ("disease state:ch1", ["RCC", "normal", "RCC"], ["AD2"]),
        ("type", ["T", "N", "T"], ["AD2"]),
        ("group", ["lung cancer", "Healthy", "lung cancer"], ["AD2"]),
        ("sample_type", ["Normal", "Normal", "Normal"], []),
        ("pam50", ["Basal", "Normal", "LumA"], []),
        ("type", ["Basal", "Normal", "LumA"], []),
        ("disease state", ["AML, normal karyotype", "AML, t(8;21)", "AML, inv(16)"], []),
    ],
)
def test_normal_tissue(tmp_path, column, values, normal):
    assert dropped(read(tmp_path, *described(**{column: values})), "normal tissue") == normal


def test_normal_tissue_by_name(tmp_path):
    assert read(tmp_path, expression(samples=["7N", "7T", "8T"])).sample_ids == ["7T", "8T"]


def test_a_patient_column_keeps_the_earliest_sample(tmp_path):
    tables = described(patient_id=list("aabcd"), timepoint=["day 30", "day 2", "0", "0", "0"])
    assert dropped(read(tmp_path, *tables), "further sample") == ["AD1"]


def test_copies_and_repeated_ids_count_once(tmp_path):
    matrix = expression(samples=["AD1", "AD2", "AD1", "AD3"]).assign(AD4=lambda m: m["AD2"])
    assert read(tmp_path, matrix).sample_ids == ["AD1", "AD2", "AD3"]


def test_a_time_course_keeps_its_arrays_but_is_no_cohort(tmp_path):
    tables = described(subject=list("aabbcc"), hours=[0, 2] * 3, high=[0, 1, 1, 0, 0, 1])
    dataset = read(tmp_path, *tables)
    assert_holds(dataset, tables[0])
    assert "may count twice" in refusal(read_outcome, dataset, OutcomeChoice(outcome="high"))
    assert read_outcome(dataset, OutcomeChoice(outcome="high", strata=["subject"]))[1].patients == 6
    assert read(tmp_path, *tables, keep_samples="one_per_patient").sample_ids == [
        "AD1",
        "AD3",
        "AD5",
    ]
