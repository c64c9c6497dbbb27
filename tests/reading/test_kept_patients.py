"""No patient is dropped on a guess that an ordinary file defeats."""

import numpy as np
import pytest

from cams.reading.frames import dataset_from_frames
from tests.reading.tables import cohort, dropped, expression, read, refusal


@pytest.mark.parametrize("start", ["TCGA-A2-", "A2-", ""])
def test_a_last_letter_of_an_id_is_no_tissue(start):
    samples = [f"{start}A04{letter}" for letter in "NPQRTUVW"]
    assert dataset_from_frames(expression(samples=samples)).sample_ids == samples


def test_names_that_do_say_the_tissue():
    samples = ["P1_N", "P1_T", "P2_T", "P3_N", "P4_T"]
    assert dropped(dataset_from_frames(expression(samples=samples)), "normal") == ["P1_N", "P3_N"]
    samples = ["P1-N", "P1-T", "P2", "P3", "P4"]
    assert dropped(dataset_from_frames(expression(samples=samples)), "normal") == ["P1-N"]


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("status", ["healthy", "metastasis"]),
        ("status", ["non-cancer death", "cancer death"]),
        ("disease_status", ["healthy", "died of cancer"]),
        ("histology", ["carcinoma with adjacent DCIS", "carcinoma"]),
        ("tissue", ["tumor with adjacent normal cells", "tumor"]),
        ("sample_group", ["normal", "poor"]),
        ("sample type", ["normal", "abnormal"]),
        ("class", ["Normal", "Basal tumour"]),
        ("group", ["normal weight, breast cancer", "obese, breast cancer"]),
        ("diagnosis", ["leukemia, normal cytogenetics", "leukemia"]),
    ],
)
def test_normal_that_is_said_of_something_else(column, labels):
    assert len(cohort(**{column: labels * 2}).sample_ids) == 4


@pytest.mark.parametrize(
    "label",
    ["Solid Tissue Normal", "tumor-adjacent", "lung cancer, adjacent normal", "non-tumor liver"],
)
def test_normal_that_is_said_of_the_tissue(label):
    assert dropped(cohort(source_name=[label, "HER2 tumor"]), "normal tissue") == ["AD1"]


def test_unknown_patients_are_not_one_patient(tmp_path):
    clinical = "sample,patient_id\nAD1,unknown\nAD2,unknown\nAD3,p1\n"
    assert len(read(tmp_path, expression(samples=3), clinical).sample_ids) == 3


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"donor": ["DBD", "DCD"] * 10}, "only 2 values"),
        ({"patient": [*range(2, 12)] * 2, "centre": np.repeat(["x", "y"], 10)}, "'centre'"),
    ],
)
def test_a_column_that_is_only_named_like_patients(tmp_path, columns, cause):
    # Samples that differ in a shared column pass for a designed experiment, and are all kept.
    options = {"keep_samples": "one_per_patient"} if "centre" in columns else {}
    matrix = expression(samples=20)
    clinical = matrix.T[[]].rename_axis("sample").assign(**columns)
    assert cause in refusal(read, tmp_path, matrix, clinical, **options)
    assert len(read(tmp_path, matrix, clinical, patient_column="sample").sample_ids) == 20


def test_a_sample_without_a_number_or_a_clinical_row(tmp_path):
    matrix = expression(samples=["AD1", "AD2", "AD3", "Smith"])
    assert "Smith" in read(tmp_path, matrix, "sample,os\nAD1,1\nAD2,2\nAD3,3\n").sample_ids


def test_the_table_given_last_wins_whatever_its_ids_are_called(tmp_path):
    tables = "id,os\nAD1,1\nAD2,2\n", "sample,os\nAD1,3\nAD2,4\n"
    assert read(tmp_path, expression(samples=2), *tables).clinical["os"].tolist() == [3, 4]
