"""Tables for spreadsheets."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from cams import tables as export


def written(frame, separator):
    stream = io.BytesIO()
    export.write_table(frame, stream, separator=separator)
    return list(csv.reader(io.StringIO(stream.getvalue().decode(), ""), delimiter=separator))


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_names_stay_text_and_numbers_stay_numbers(separator, dtype):
    names = ["=1+1", "+x", "-x", "@x", " =x", "a-b", 'a"b,\t\nc']
    frame = pd.DataFrame({"=gene": pd.Series(names, dtype=dtype), "t": -1.5, "n": -2})
    header, *rows = written(frame, separator)
    assert header == ["'=gene", "t", "n"]
    assert [row[0] for row in rows] == [f"'{name}" for name in names[:5]] + names[5:]
    assert rows[0][1:] == ["-1.5", "-2"]


def test_missing_values_and_booleans():
    frame = pd.DataFrame({"p": [np.nan, np.inf], "member": [True, False], "mixed": [-1, "-x"]})
    assert written(frame.assign(none=None), "\t")[1:] == [
        ["", "true", "-1", ""],
        ["", "false", "'-x", ""],
    ]


def test_numbers_round_trip_across_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "ROWS_AT_ONCE", 7)
    frame = pd.DataFrame({"p": np.random.default_rng(0).random(50) ** 40, "rank": range(50)})
    export.write_table(frame, tmp_path / "table.csv")
    np.testing.assert_array_equal(
        np.loadtxt(tmp_path / "table.csv", delimiter=",", skiprows=1), frame
    )
