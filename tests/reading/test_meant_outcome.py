"""The outcome is what the user meant, or the run stops and says why."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from cams.reading.columns import describe_columns
from cams.reading.dataset import Dataset
from cams.reading.frames import dataset_from_frames
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from cams.search.supplied import supplied_groups
from tests.reading.tables import cohort, expression, read, refusal, shown

N = 90
DEAD = np.arange(N) % 3 == 0
DAYS = np.random.default_rng(0).permutation(N) * 20 + 7
AGES = np.random.default_rng(1).integers(35, 85, N)


def coded(columns, **choice):
    return read_outcome(cohort(**columns), OutcomeChoice(outcome=next(iter(columns)), **choice))


def where(mask, values):
    return np.where(mask, values, np.nan)


@pytest.mark.parametrize("horizon", [None, 900])
@pytest.mark.parametrize("chosen", [0, 1])
@pytest.mark.parametrize(
    "names",
    [
        ("days_to_death", "days_to_last_follow_up"),
        ("demographic.days_to_death", "diagnoses.days_to_last_follow_up"),
        ("death_days_to", "last_contact_days_to"),
    ],
)
def test_the_two_halves_of_overall_survival_are_combined(names, chosen, horizon):
    # Some of the dead also have a last visit, from before their death.
    last_visit = np.where(DEAD, where(np.arange(N) % 2, DAYS - 5), DAYS)
    split = {"dead": DEAD, names[0]: where(DEAD, DAYS), names[1]: last_visit}
    outcome, reading = coded(split, time=names[chosen], horizon=horizon)
    whole, _ = coded({"dead": DEAD, "days": DAYS}, time="days", horizon=horizon)
    assert_array_equal(outcome.responses, whole.responses)
    assert (reading.time, reading.censor_time) == names


def test_other_halves_are_asked_for_and_combined():
    columns = {"relapse": DEAD, "relapse_day": where(DEAD, DAYS), "seen_day": DAYS + 30 * DEAD}
    assert "--censor-time" in refusal(coded, columns, time="relapse_day")
    assert_array_equal(coded(columns, time="relapse_day", censor_time="seen_day")[0].time, DAYS)


@pytest.mark.parametrize("role", ["time", "covariates", "strata"])
def test_a_loss_that_depends_on_the_outcome_stops_the_run(role):
    lost = DEAD & (np.arange(N) < 45)
    values = np.arange(N) % 2 if role == "strata" else DAYS
    columns = {"dead": DEAD, "days": where(~lost, values)}
    choice = {role: "days" if role == "time" else ["days"]}
    assert "15 of the 30 patients with the event" in refusal(coded, columns, **choice)
    assert coded(columns, **choice, allow_informative_missing=True)[1].patients == 75


def test_a_loss_that_depends_on_the_time_or_on_a_response():
    everyone = {"dead": np.arange(N) > 4, "days": DAYS, "age": where(DAYS > 500, AGES)}
    assert "with the event by time" in refusal(coded, everyone, time="days", covariates=["age"])
    response = {"ic50": DAYS, "age": everyone["age"]}
    assert "above the median" in refusal(coded, response, covariates=["age"])


def test_failed_samples_that_depend_on_the_outcome(tmp_path):
    matrix = expression(samples=N)
    matrix.iloc[:50, np.flatnonzero(DEAD)[:12]] = np.nan
    dataset_from_frames(matrix, {"dead": DEAD}).save(tmp_path)
    message = refusal(read_outcome, Dataset.load(tmp_path), OutcomeChoice(outcome="dead"))
    assert "12 of the 30" in message
    assert "--max-missing" in message


def test_a_random_loss_seldom_stops_the_run():
    dataset, random, stopped = cohort(dead=DEAD, days=DAYS), np.random.default_rng(2), 0
    for _ in range(100):
        dataset.clinical["age"] = where(random.random(N) > 0.3, AGES)
        try:
            read_outcome(dataset, OutcomeChoice(outcome="dead", time="days", covariates=["age"]))
        except ValueError:
            stopped += 1
    assert stopped <= 4  # Two tests at 0.005 each pass this 99.7% of the time.


@pytest.mark.parametrize("name", ["os", "OS.time", "survivalMonths", "days_to_death", "time", "y"])
def test_a_follow_up_time_is_no_number_to_predict(name):
    columns = {name: DAYS, "status": DEAD}
    assert "perhaps 'status'" in refusal(coded, columns)
    assert coded(columns, outcome_type="continuous")[0].kind == "continuous"


@pytest.mark.parametrize(
    "name", ["age_years", "doubling_time", "survivin", "os_risk_score", "ic50"]
)
def test_other_numbers_are(name):
    assert coded({name: DAYS, "status": DEAD})[0].kind == "continuous"


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("OS", np.arange(N) % 2, "only the values 0, 1"),
        ("t_class", np.arange(N) % 4 + 1, "by its name"),
        ("T", np.arange(N) % 4 + 1, "only the values 1, 2, 3, 4"),
        ("Age.years.", AGES, "by its name"),
        ("alter", AGES, "never come near zero"),
        ("year_of_death", 1990 + np.arange(N) % 25, "calendar years"),
        ("last_follow_up", 41000 + DAYS, "spreadsheet's dates"),
        ("last_follow_up", 20100101 + np.arange(N) % 9 * 10000, "dates"),
        ("last_follow_up", pd.date_range("2010", periods=N), "holds dates"),
        ("last_follow_up", ["5/21/1997"] * N, "holds dates"),
        ("nr", np.arange(N) + 1, "a running number"),
    ],
)
def test_a_time_must_hold_durations(name, values, cause):
    message = refusal(coded, {"dead": DEAD, name: values, "os_days": DAYS}, time=name)
    assert cause in message
    assert "such as 'os_days'" in message


def test_differences_of_dates_are_days():
    assert_array_equal(
        coded({"dead": DEAD, "t": pd.to_timedelta(DAYS, "D")}, time="t")[0].time, DAYS
    )


CAUSES = ["Died of Disease", "Living", "Died of Other Causes"]


@pytest.mark.parametrize(
    ("choice", "values"),
    [
        ({}, [1, 0, 0]),
        ({"reference": "living"}, [1, 0, 0]),
        ({"reference": "living", "others": "event"}, [1, 0, 1]),
        ({"reference": "living", "others": "drop"}, [1, 0, np.nan]),
    ],
)
def test_three_statuses(choice, values):
    columns = {"status": CAUSES * 30, "days": DAYS}
    outcome, _ = coded(columns, time="days", event=CAUSES[0], **choice)
    assert_array_equal(outcome.values, values * 30)


@pytest.mark.parametrize("labels", [[1, 0, 9], ["DOD", "alive", "dead"], ["dead", *CAUSES[1:]]])
def test_statuses_that_are_not_plain_are_asked(labels):
    columns, choice = {"status": labels * 30, "days": DAYS}, {"time": "days", "event": labels[0]}
    assert "--others" in refusal(coded, columns, **choice)
    assert "--others" in refusal(coded, columns, **choice, reference=labels[1])
    assert_array_equal(coded(columns, **choice, others="censor")[0].values, DEAD)


@pytest.mark.parametrize("values", [["yes", "no"], [1, 0], [True, False]])
@pytest.mark.parametrize(
    "name",
    ["survival", "5-year survival", "cured", "Response", "responder", "pCR", "disease free 5y"],
)
def test_yes_may_be_good_news(name, values):
    assert "unfavourable" in refusal(coded, {name: values})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("OS", [1, 0]),
        ("survival_status", [1, 0]),
        ("overall survival event", ["yes", "no"]),
        ("recurrence", ["yes", "no"]),
        ("survival", ["dead", "alive"]),
        ("status", ["1.0", "0.0"]),
        ("status", pd.Categorical(["1.0", "0.0"])),
    ],
)
def test_yes_is_plainly_the_event(name, values):
    assert_array_equal(coded({name: values})[0].values, [1, 0])


RESTATED = {
    "recoded": np.where(DEAD, "gone", "here"),
    "with a slip": np.where(DEAD ^ (np.arange(N) == 1), "gone", "here"),
    "cause": CAUSES * 30,
    "rounded": (DAYS / 30.4).round(),
    "logged": np.log(DAYS),
    "cut": np.where(DAYS > 700, "long", "short"),
    "any_death": DEAD | (np.arange(N) % 4 == 0),
}


@pytest.mark.parametrize("name", [*RESTATED, "DEAD", "Days"])
def test_nothing_may_restate_the_outcome(name):
    dataset = cohort(dead=DEAD, days=DAYS, **RESTATED)
    choice = {"outcome": "dead", "time": "days"}
    cause = "restates the outcome" if name in RESTATED else "is part of the outcome"
    assert cause in refusal(supplied_groups, dataset, OutcomeChoice(**choice), [name], {})
    for role in ("covariates", "strata"):
        assert cause in refusal(read_outcome, dataset, OutcomeChoice(**choice, **{role: [name]}))


def test_a_list_of_the_dead_is_no_group_but_a_strong_predictor_is():
    dataset = cohort(dead=DEAD, stage=np.where(DEAD & (np.arange(N) > 20), "IV", "I"))
    choice, dead = OutcomeChoice(outcome="dead"), list(np.array(dataset.sample_ids)[DEAD])
    assert "restates" in refusal(supplied_groups, dataset, choice, [], {"mine": dead})
    assert list(supplied_groups(dataset, choice, ["stage"], {})) == ["stage=I", "stage=IV"]


def test_the_year_of_entry_is_no_restatement():
    year, dead = np.repeat(range(2000, 2009), 100), np.arange(900) % 150 == 0
    days = np.where(dead, np.arange(900) * 7 % 360 + 1, (2010 - year) * 365)
    columns = {"dead": dead, "days": days, "entry": year}
    assert coded(columns, time="days", strata=["entry"])[1].patients == 900


THREE = np.repeat([1, 2, 3], 30)


@pytest.mark.parametrize(
    ("name", "values", "terms"),
    [
        ("batch", THREE, 2),
        ("Charge", THREE * 1.0, 2),
        ("plate number", np.repeat(range(1001, 1061, 4), 6), 14),
        ("dose", pd.Categorical(THREE), 2),
        ("dose", THREE, 1),
        ("grade", THREE, 1),
        ("x", AGES, 1),
        ("cluster_score", THREE / 7, 1),
    ],
)
def test_codes_are_categories(name, values, terms):
    assert coded({"dead": DEAD, name: values}, covariates=[name])[0].covariates.shape[1] == terms


def test_a_covariate_that_is_only_ticked():
    columns = {"dead": DEAD, "chemo": ["yes", "-"] * 45}
    assert "a dash means no" in refusal(coded, columns, covariates=["chemo"])


def test_one_text_cell_among_numbers_is_named():
    dataset = cohort(dead=DEAD, ic50=[*AGES[:4], "n.t.", *AGES[5:]])
    summary = describe_columns(dataset)[1]
    assert (summary.type, summary.not_numbers) == ("numeric", {"AD5": "n.t."})
    messages = [
        *dataset.reading.notes,
        refusal(read_outcome, dataset, OutcomeChoice(outcome="ic50")),
        refusal(read_outcome, dataset, OutcomeChoice(outcome="dead", time="ic50")),
        refusal(read_outcome, dataset, OutcomeChoice(outcome="dead", covariates=["ic50"])),
    ]
    assert ["sample 'AD5' has 'n.t.'" in message for message in messages] == [True] * 4


@pytest.mark.parametrize("form", ["{} years", "({})", "{}-", ">{}"])
def test_numbers_in_another_dress_are_no_categories(form):
    columns = {
        "dead": DEAD,
        "age": [form.format(age) if age > 50 else age for age in AGES // 2 * 2],
    }
    assert "must hold numbers" in refusal(coded, columns, covariates=["age"])


@pytest.mark.parametrize("combined", [False, True])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("- 1+ 2+ 3+", "- 1+ 2+ 3+"),
        ("\u2013 ++ \u2212 +++", "- ++ - +++"),
        ("- +/- - --", "- +/- - --"),
        ("- pos - pos", "- pos - pos"),
        ("null WT null het", "null WT null het"),
        ("AA Aa aa AA", "AA Aa aa AA"),
        ("low low. low high", "low low low high"),
        ("- pos neg pos", "None pos neg pos"),
        ("- old 90+ young", "None old 90+ young"),
    ],
)
def test_results_that_look_missing(tmp_path, cells, expected, combined):
    if combined and "\u2013" in cells:
        expected = expected.replace("-", "\u2013", 1).replace("-", "\u2212")
    matrix = expression(samples=4)
    clinical = pd.DataFrame({"her2": cells.split()}, pd.Index(matrix.columns, name="sample"))
    dataset = read(
        tmp_path, *([clinical.join(matrix.T)] if combined else [matrix, clinical]), encoding="utf-8"
    )
    assert " ".join(map(str, shown(dataset)["her2"])) == expected
