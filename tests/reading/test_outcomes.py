"""Clinical columns as outcomes, covariates and strata."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cams.reading.columns import describe_columns
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from tests.reading.tables import cohort, refusal

NAN = np.nan


def coded(columns, **choice):
    return read_outcome(cohort(**columns), OutcomeChoice(outcome=next(iter(columns)), **choice))


@pytest.mark.parametrize(
    "values",
    [
        ["1:DECEASED", "0:LIVING", "[Not Available]", "1:DECEASED"],
        ["1:Recurred/Progressed", "0:DiseaseFree", "", "1:Recurred/Progressed"],
        ["Yes", "no", "unknown", "yes "],
        ["TRUE", "FALSE", "NA", "true"],
        [True, False, None, True],
        ["1", "0", "NaN", "1.0"],
        ["Dead", "Alive", None, "dead"],
        ["relapse", "no relapse", None, "relapse"],
    ],
)
def test_plain_events(values):
    outcome, reading = coded({"status": values})
    assert_array_equal(outcome.values, [1, 0, NAN, 1])
    assert (reading.events, reading.non_events, reading.missing) == (2, 1, 1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("status", [1, 2]),
        ("censored", [1, 0]),
        ("CNSR", [1, 0]),
        ("alive", ["yes", "no"]),
        ("relapse_free", [True, False]),
        ("class", ["DM", "NODM"]),
        ("sex", ["F", "M"]),
        ("status", ["1:LIVING", "0:other"]),
    ],
)
def test_doubtful_events_are_asked(name, values):
    message = refusal(coded, {name: values})
    assert "--event" in message
    assert all(repr(str(value)) in message for value in values)
    assert_array_equal(coded({name: values}, event=values[1])[0].values, [0, 1])


@pytest.mark.parametrize("event", [1, True, "1", "deceased", "1:deceased"])
def test_ways_to_name_the_event(event):
    assert coded({"os": ["0:LIVING", "1:DECEASED"]}, event=event)[1].event == "1:DECEASED"


def test_two_of_several_values():
    columns = {"response": ["CR", "PD", "SD", "PD"]}
    assert "--reference" in refusal(coded, columns, event="PD")
    assert_array_equal(coded(columns, event="PD", reference="cr")[0].values, [0, 1, NAN, 1])


def test_continuous():
    outcome, _ = coded({"ic50": np.arange(12) / 2})
    assert outcome.kind == "continuous"
    assert_array_equal(outcome.values, np.arange(12) / 2)
    assert "continuous" in refusal(coded, {"stage": [1, 2, 3, 4]})


FOLLOWED = {"dead": [1, 1, 0, 0, 1, 0, 1], "years": [2, 8, 3, 9, 0, 5, None]}


def test_survival_keeps_time_zero_and_leaves_out_missing_times():
    outcome, reading = coded(FOLLOWED, time="years")
    assert (outcome.kind, reading.patients, reading.events) == ("survival", 6, 3)
    assert_array_equal(outcome.time, [2, 8, 3, 9, 0, 5, NAN])
    assert coded(FOLLOWED, time="years", outcome_type="binary")[1].patients == 7


def test_horizon():
    outcome, _ = coded(FOLLOWED, time="years", horizon=5)
    assert outcome.kind == "binary"
    assert_array_equal(outcome.values, [1, 0, NAN, 0, 1, 0, NAN])
    outcome, _ = coded(FOLLOWED, time="years", horizon=5, outcome_type="survival")
    assert_array_equal(outcome.values, [1, 0, 0, 0, 1, 0, NAN])
    assert_array_equal(outcome.time, [2, 5, 3, 5, 0, 5, NAN])


def test_covariates_and_strata():
    columns = {
        "dead": [1, 0, 0, 1, 1, 0, 1, 0],
        "age": [50, 61, 47, 70, 66, 52, 58, None],
        "stage": ["I", "II", "I", "ii", "I", "III", "I", "I"],
        "months": [600, 732, 564, 840, 792, 624, 696, 5],
        "batch": list("aabbaabb"),
    }
    outcome, reading = coded(columns, covariates=["Age", "stage", "months"], strata=["batch"])
    assert reading.covariates == ["age", "stage=II", "stage=III"]
    assert_array_equal(outcome.covariates[3], [70, 1, 0])
    assert_array_equal(outcome.strata, [0, 0, 1, 1, 0, 0, 1, 1])
    assert outcome.tested.tolist() == [True] * 7 + [False]


@pytest.mark.parametrize(
    ("columns", "choice", "cause"),
    [
        ({"dead": [1, 1, None]}, {}, "only one value, '1'"),
        ({"dead": [1, 0]}, {"event": "2"}, "no value '2'"),
        ({"sex": ["F", "M"]}, {"event": False}, "no value 'False'"),
        ({"dead": [1, 0], "os": [1, 2]}, {"time": "oss"}, "no column 'oss'"),
        ({"dead": [1, 0], "os": [1, -2]}, {"time": "os"}, "negative for 1 sample: 'AD2'"),
        ({"dead": [1, 0], "os": [1, ">60"]}, {"time": "os"}, "sample 'AD2' has '>60'"),
        ({"dead": [1, 0], "os": [0, 0]}, {"time": "os"}, "zero or missing"),
        ({"dead": [1, 0], "os": [5, 9]}, {"time": "os", "horizon": 2}, "fewer than two classes"),
        ({"dead": [1, 0]}, {"horizon": 2}, "--time"),
        ({"dead": [1, 0]}, {"covariates": ["dead"]}, "part of the outcome"),
        ({"dead": [1, 0, 1, 0], "x": list("abab")}, {"covariates": ["x"]}, "follows exactly"),
        ({"dead": [1, 0, 1, 0], "x": list("abab")}, {"strata": ["x"]}, "within any stratum"),
        ({"KRT1": [1, 0]}, {}, "predict itself"),
    ],
)
def test_refusals(columns, choice, cause):
    assert cause in refusal(coded, columns, **choice)


def test_columns_are_described():
    dataset = cohort(dead=["Yes", "no", "yes", None], age=[50, 9, 100, 50], site=list("abca"))
    dead, age, site = describe_columns(dataset)
    assert (dead.type, dead.event, dead.missing) == ("binary", "Yes", 1)
    assert (age.type, age.minimum, age.maximum) == ("numeric", 9, 100)
    assert [(level.value, level.count) for level in site.levels] == [("a", 2), ("b", 1), ("c", 1)]
