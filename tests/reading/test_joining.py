"""Clinical rows find their samples by id, in files and in memory."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cams.reading.frames import dataset_from_frames
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from tests.reading.tables import assert_holds, expression, read, refusal, shown


def table(ids, heading="sample"):
    """Each row has its place in `ids` as its value, and the rows are reversed."""
    return pd.DataFrame({"place": range(len(ids))}, pd.Index(ids, name=heading)).iloc[::-1]


@pytest.mark.parametrize(
    ("samples", "ids"),
    [
        (["007", "07", "7"], ["007", "07", "7"]),
        (["X8hr.control.1", "X8hr.control.2", "a.b"], ["8hr-control.1", "8hr-control.2", "a b"]),
        (["a-1", "a.1", "a_1"], ["a-1", "a.1", "a_1"]),
        (["01005", "01010", "43001"], ["1005", "1010", "43001"]),
        (["X01005", "X01010", "X43001"], ["01005", "01010", "43001"]),
        (["TCGA-AA-0001-01A-11R-A1", "TCGA-AA-0002-01B"], ["TCGA-AA-0001", "tcga.aa.0002"]),
        (["TCGA-AA-0001-01", "TCGA-AA-0002-01"], ["TCGA.AA.0001.01A", "TCGA.AA.0002.01A"]),
        (["GSM1_a.CEL.gz", "GSM2_b.CEL.gz"], ["GSM1", "GSM2"]),
        (["run/a1.bam", "run/a2.bam"], ["run/a1.bam", "run/a2.bam"]),
    ],
)
def test_spellings_of_one_id(tmp_path, samples, ids):
    dataset = read(tmp_path, expression(samples=samples), table(ids))
    assert shown(dataset)["place"] == [str(place) for place in range(len(ids))]


@pytest.mark.parametrize(
    ("samples", "ids"),
    [
        (["001", "007"], ["001", "7"]),
        (["b", "a.1"], ["b", "a-1", "a_1"]),
        (["TCGA-AA-0001-01", "TCGA-AA-0002-01"], ["TCGA-AA-0001-01", "TCGA-AA-0002-11"]),
    ],
)
def test_a_doubtful_likeness_is_no_match(tmp_path, samples, ids):
    dataset = read(tmp_path, expression(samples=samples), table(ids))
    assert shown(dataset)["place"] == ["0", None]
    assert any("No clinical row for 1 sample" in note for note in dataset.reading.notes)


def test_no_ids_in_common_is_never_a_join_by_position(tmp_path):
    clinical = '"","sample","os"\n"1","L1",5\n"2","L2",6\n"3","L3",7\n'
    message = refusal(read, tmp_path, expression(samples=["X1", "X2", "X3"]), clinical)
    assert "no sample ids in common" in message
    assert "'X1'" in message
    assert "'L1'" in message


def test_two_columns_that_match_differently(tmp_path):
    clinical = "sample,sample_id,os\nAD1,AD2,5\nAD2,AD1,6\n"
    assert "--id-column" in refusal(read, tmp_path, expression(samples=2), clinical)
    dataset = read(tmp_path, expression(samples=2), clinical, id_column="sample_id")
    assert shown(dataset)["os"] == ["6", "5"]


def test_a_first_column_of_numbers_does_not_win_by_its_place(tmp_path):
    clinical = "order,os,code\n1,30,3\n2,10,1\n3,20,2\n"
    assert "--id-column" in refusal(read, tmp_path, expression(samples=list("123")), clinical)


def test_a_clinical_line_that_lost_a_cell(tmp_path):
    clinical = "sample,site,dead,age\nAD1,a,0,50\nAD2,1,60\nAD3,a,0,44\n"
    assert "Line 3 of clinical0.txt ('AD2')" in refusal(read, tmp_path, expression(), clinical)


def test_patients_are_reached_through_the_sample_table(tmp_path):
    patients = "PATIENT_ID,os\n2,20\n1,10\n3,30\n"
    samples = "SAMPLE_ID,PATIENT_ID\n1,3\n2,1\n3,2\n"
    dataset = read(tmp_path, expression(samples=["1", "2", "3"]), patients, samples)
    assert shown(dataset)["os"] == ["30", "10", "20"]


def test_repeated_rows_count_only_where_they_disagree(tmp_path):
    clinical = "sample,dead,therapy\nAD1,1,a\nAD1,1,b\nAD2,0,a\nAD3,0,b\n"
    dataset = read(tmp_path, expression(samples=3), clinical)
    assert read_outcome(dataset, OutcomeChoice(outcome="dead"))[0].values.tolist() == [1, 0, 0]
    choice = OutcomeChoice(outcome="therapy", event="a")
    assert "several rows for 'AD1'" in refusal(read_outcome, dataset, choice)


def test_a_clinical_table_with_samples_in_columns(tmp_path):
    dataset = read(tmp_path, expression(samples=3), "id,AD3,AD1,AD2\nos,3,1,2\nsex,F,M,F\n")
    assert shown(dataset) == {"os": ["1", "2", "3"], "sex": ["M", "F", "F"]}


def test_a_minus_beside_a_plus_is_a_value(tmp_path):
    dataset = read(tmp_path, expression(samples=2), "sample,er,age\nAD1,-,-999\nAD2,+,50\n")
    assert shown(dataset) == {"er": ["-", "+"], "age": [None, "50"]}


def test_orientation_is_asked_when_nothing_shows_it(tmp_path):
    frame = pd.DataFrame(expression(3, 4).to_numpy(), list("abc"), list("pqrs"))
    assert "--orientation" in refusal(read, tmp_path, frame)
    assert_holds(read(tmp_path, frame, orientation="samples_in_rows"), frame.T)
    assert_holds(read(tmp_path, frame, table(list("abc"))), frame.T)
    assert_holds(read(tmp_path, frame, table(list("pqrs"))), frame)


def test_numbered_genes_are_not_taken_for_numbered_patients(tmp_path):
    frame = expression().set_axis(pd.Index(range(60), name="ID_REF"))
    assert "no sample ids in common" in refusal(read, tmp_path, frame, table(range(50)))


SHUFFLED = pd.Series([3, 1, 2], ["AD3", "AD1", "AD2"], name="os")


@pytest.mark.parametrize(
    "clinical",
    [
        SHUFFLED,
        SHUFFLED.to_frame(),
        SHUFFLED.rename_axis("whatever").reset_index(),
        {"os": SHUFFLED, "other": [7, 8, 9]},
        {"os": SHUFFLED.to_dict()},
        {"os": np.array([1.0, 2.0, 3.0])},
        pd.DataFrame({"os": [1, 2, 3]}),
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_frames_join_by_id_or_else_in_order(clinical, turned):
    frame = expression(samples=3)
    dataset = dataset_from_frames(frame.T if turned else frame, clinical)
    assert_holds(dataset, frame)
    assert shown(dataset)["os"] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("clinical", "cause"),
    [
        ([0, 1], "2 values for 3 samples"),
        (pd.Series([0, 1, 1], list("abc")), "no sample ids in common"),
        (pd.DataFrame({"sample": list("abc"), "os": [1, 2, 3]}), "no sample ids in common"),
        (np.eye(3), "one value per sample"),
    ],
)
def test_frames_that_do_not_fit(clinical, cause):
    assert cause in refusal(dataset_from_frames, expression(samples=3), clinical)


def test_a_bare_array_takes_a_series_in_order_and_is_left_alone():
    values = (2 ** expression(samples=3)).to_numpy(np.float32)
    before = values.copy()
    dataset = dataset_from_frames(values, SHUFFLED)
    assert (dataset.sample_ids, shown(dataset)["os"]) == (["AD3", "AD1", "AD2"], ["3", "1", "2"])
    assert dataset.reading.scale == "linear"
    np.testing.assert_array_equal(values, before)


def test_default_labels_align_as_in_pandas():
    frame = pd.DataFrame(expression(samples=3).to_numpy())
    assert shown(dataset_from_frames(frame, pd.Series([7, 5, 6], [2, 0, 1]))) == {
        "outcome": ["5", "6", "7"]
    }


def test_a_word_in_a_data_frame_is_located():
    frame = expression().astype(object)
    frame.iloc[4, 2] = "high"
    assert "row 'KRT4', column 'AD3'" in refusal(dataset_from_frames, frame)


def test_an_object_with_the_attributes_of_anndata():
    frame = expression(samples=3)
    data = SimpleNamespace(
        X=frame.T.to_numpy(),
        obs=pd.DataFrame({"os": np.float32([84.1, 2, np.nan])}, frame.columns),
        var=pd.DataFrame(index=frame.index),
        obs_names=frame.columns,
        var_names=frame.index,
    )
    dataset = dataset_from_frames(data)
    assert_holds(dataset, frame)
    assert shown(dataset) == {"os": ["84.1", "2", None]}
