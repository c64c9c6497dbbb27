"""The clinical table as a typed frame: made, stored, shown and exported."""

import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import cams
from cams.reading.columns import describe_columns
from cams.reading.frames import dataset_from_frames
from tests.reading.tables import cohort, expression, read, read_counts, shown, write


def typed_frame():
    columns = {
        "batch": pd.Categorical([3, 1, 2, 1]),
        "grade": pd.Categorical(["low", "high", None, "low"], ["low", "high"], ordered=True),
        "genotype": pd.Categorical(["AA", "Aa", "aa", "AA"]),
        "smoker": [True, False, False, True],
        "treated": pd.array([True, None, False, True]),
        "age": [50, 61, 47, 70],
        "purity": [0.1 + 0.2, np.nan, 1.0, 0.5],
        "chart": ["007", "010", "123", "045"],
        "seen": pd.to_datetime(["2020-01-02", None, "2021-03-04", "2019-05-06"]),
    }
    return pd.DataFrame(columns, pd.Index(expression(samples=4).columns, name="sample"))


def test_a_typed_frame_keeps_its_types_through_joining_and_storage(tmp_path):
    dataset = dataset_from_frames(expression(samples=4), typed_frame()[::-1])
    assert_frame_equal(dataset.clinical, typed_frame())
    dataset.save(tmp_path)
    assert_frame_equal(cams.Dataset.load(tmp_path).clinical, typed_frame())


def test_a_sample_without_a_row_leaves_booleans_and_integers_as_they_are():
    clinical = dataset_from_frames(expression(samples=4), typed_frame()[1:]).clinical
    assert (clinical["smoker"].dtype, clinical["age"].dtype) == ("boolean", "Int64")
    assert clinical.iloc[0].isna().all()


def test_a_file_is_parsed_into_numbers_categories_and_ids(tmp_path):
    table = "sample,age,os,er,chart\nAD1,50,1.50,Pos,007\nAD2,61,unknown,pos,10\nAD3,47,2,Neg,012\n"
    clinical = read(tmp_path, expression(samples=3), table).clinical
    assert list(map(str, clinical.dtypes)) == ["int64", "float64", "category", "str"]
    assert clinical.loc["AD1"].tolist() == [50, 1.5, "Pos", "007"]
    assert clinical.loc["AD2", "er"] == "Pos"


def test_measurements_that_anndata_made_categories_are_numbers_again():
    ages = pd.Categorical([*map(str, range(30, 60)), "[Not Available]"])
    assert cohort(age=ages).clinical["age"].mean() == 44.5


def test_a_dataset_without_clinical_columns_is_stored(tmp_path):
    dataset_from_frames(expression()).save(tmp_path)
    assert cams.Dataset.load(tmp_path).clinical.shape == (8, 0)


def test_version_1_shows_its_columns_as_they_were_written(tmp_path):
    dataset_from_frames(expression(samples=3)).save(tmp_path)
    (tmp_path / "clinical.arrow").unlink()
    columns = {"dose": ["10.0", "2.50", None], "chart": ["010", "9", "011"], "dead": list("010")}
    document = json.loads((tmp_path / "dataset.json").read_text())
    write(
        tmp_path, "dataset.json", json.dumps(document | {"format_version": 1, "clinical": columns})
    )
    dataset = cams.Dataset.load(tmp_path)
    assert shown(dataset) == columns
    dose, chart, _ = describe_columns(dataset)
    assert (dose.minimum, dose.maximum, chart.type, chart.minimum) == (2.5, 10, "numeric", 9)


def test_anndata_round_trip():
    dataset = dataset_from_frames(expression(samples=4), typed_frame())
    annotated = dataset.to_anndata()
    assert annotated.to_df().loc["AD2", "KRT3"] == dataset.values[3, 1]
    assert_frame_equal(dataset_from_frames(annotated).clinical, typed_frame())


def test_a_notebook_shows_the_users_text_as_text():
    page = cohort(**{"<b>": ["<script>", "x"]})._repr_html_()
    assert "60 genes, 2 samples" in page
    assert "&lt;script&gt;" in page
    assert "<b>" not in page


def test_the_library_warns_at_the_users_line(tmp_path):
    counts = read_counts().assign(AD2=np.nan)
    with pytest.warns(cams.ReadingWarning) as caught:
        cams.read_dataset(write(tmp_path, "counts.tsv", counts))
    dropped, logged = (str(warning.message) for warning in caught)
    assert "'AD2'" in dropped
    assert "log2" in logged
    assert {warning.filename for warning in caught} == {__file__}
