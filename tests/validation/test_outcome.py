"""A validation tests what the search tested, or stops."""

import html
import json

import pytest
from typer.testing import CliRunner

import cams
from cams_cli import app
from cams_core.errors import InputError
from tests.validation.cohorts import cohort, model_of

OLD, THEN = cohort(1)
NEW, NOW = cohort(2)
DEATHS = NOW["status"].sum()


def recoded(clinical, alive, dead):
    return clinical.assign(status=clinical["status"].map({0: alive, 1: dead}))


def validated(model, clinical, **given):
    return cams.validate(model, NEW, clinical=clinical, **given)


def refusal(model, clinical, **given):
    with pytest.raises(InputError) as error:
        validated(model, clinical, **given)
    return str(error.value)


@pytest.fixture(scope="module")
def adjusted():
    return model_of(OLD, THEN, event=1, covariates=["age", "stage"], strata=["site"])


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ((0, 1), (0, 1)),
        ((0, 1), ("Alive", "Dead")),
        (("alive", "dead"), (0, 1)),
        (("NODM", "DM"), ("nodm", "dm")),
    ],
)
def test_an_event_that_means_the_same_is_taken_over(then, now):
    model = model_of(OLD, recoded(THEN, *then), event=then[1])
    result = validated(model, recoded(NOW, *now))
    assert (result.verdict, result.outcome.events) == ("replicated", DEATHS)


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ((0, 1), (1, 2)),
        ((1, 2), (2, 1)),
        ((1, 0), (0, 1)),
        (("dead", "alive"), ("living", "deceased")),
        (("none", "relapse"), ("alive", "dead")),
    ],
)
def test_an_event_that_may_mean_something_else_is_asked_for(then, now):
    model, clinical = model_of(OLD, recoded(THEN, *then), event=then[1]), recoded(NOW, *now)
    assert "--event" in refusal(model, clinical)
    assert validated(model, clinical, event=now[1]).outcome.events == DEATHS


def test_a_value_that_the_search_never_saw_is_not_dropped_or_censored():
    def three(clinical, third):
        status = recoded(clinical, "well", "ill")["status"]
        return clinical.assign(status=status.mask((status == "well") & (clinical.age > 70), third))

    model = model_of(OLD, three(THEN, "moved"), event="ill", others="censor")
    assert validated(model, three(NOW, "moved")).outcome.patients == len(NOW)
    assert "--event" in refusal(model, three(NOW, "very ill"))


def test_the_case_of_a_name_does_not_matter(adjusted):
    same, shouted = validated(adjusted, NOW), validated(adjusted, NOW.rename(columns=str.upper))
    assert shouted.prognosis == same.prognosis
    assert (shouted.outcome.kind, len(shouted.outcome.covariates)) == ("survival", 3)


@pytest.mark.parametrize(
    ("column", "option", "value"),
    [("months", "time", "x"), ("age", "covariates", ["x", "stage"]), ("site", "strata", ["x"])],
)
def test_a_column_under_another_name_is_asked_for(adjusted, column, option, value):
    clinical = NOW.rename(columns={column: "x"})
    assert f"--{option}" in refusal(adjusted, clinical)
    named = validated(adjusted, clinical, **{option: value})
    assert named.prognosis == validated(adjusted, NOW).prognosis
    assert "not what the search tested" not in named.sentence


def test_another_outcome_column_keeps_the_adjustment_but_not_the_times(adjusted):
    clinical = NOW.rename(columns={"status": "died"})
    assert "--time" in refusal(adjusted, clinical, outcome="died")
    named = validated(adjusted, clinical, outcome="died", time="months")
    assert named.prognosis == validated(adjusted, NOW).prognosis


def test_a_test_of_something_else_must_be_asked_for_and_says_so(adjusted):
    result = validated(adjusted, NOW[["status"]], outcome_type="binary", covariates=[], strata=[])
    assert result.prognosis.inside.measure == "auc"
    assert "unadjusted. That is not what the search tested: a survival outcome" in result.sentence
    assert validated(adjusted, NOW[["status"]], test_prognosis=False).prognosis is None


def test_categories_stay_categories_when_they_are_numbered(adjusted):
    clinical = NOW.assign(stage=NOW["stage"].map({"I": 1, "II": 2, "III": 3}))
    assert (
        validated(adjusted, clinical).prognosis.inside == validated(adjusted, NOW).prognosis.inside
    )


@pytest.mark.parametrize("outcome_type", ["auto", "survival"])
def test_a_horizon_holds_only_in_its_own_unit(outcome_type):
    model = model_of(OLD, THEN, horizon=24, outcome_type=outcome_type)
    same = validated(model, NOW)
    assert same.outcome.events == (NOW["status"] * (NOW["months"] <= 24)).sum()
    days = NOW.assign(months=30 * NOW["months"])
    assert "--horizon" in refusal(model, days)
    assert "--horizon" in refusal(model, NOW.rename(columns={"months": "t"}), time="t")
    assert validated(model, days, horizon=720).prognosis.inside == same.prognosis.inside


def test_a_number_is_not_validated_as_two_classes():
    model = model_of(OLD, THEN.assign(size=OLD.iloc[100]), outcome="size", time=None)
    assert validated(model, NOW.assign(size=NEW.iloc[100])).verdict == "replicated"
    assert "--outcome-type" in refusal(model, NOW.assign(size=NOW["status"]))


def test_a_version_1_model_is_checked_too(adjusted):
    old = adjusted.model_copy(update={"searched": None, "format_version": 1})
    assert validated(old, NOW).prognosis == validated(adjusted, NOW).prognosis
    assert validated(old, NOW).model.format_version == 2
    assert "--event" in refusal(old, recoded(NOW, 1, 2))
    timed = old.model_copy(update={"outcome": old.outcome.model_copy(update={"horizon": 24})})
    assert "--horizon" in refusal(timed, NOW)


def test_the_command_and_the_report_state_what_was_tested(adjusted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adjusted.save("model.json")
    NEW.to_csv("new.tsv", sep="\t")
    NOW.drop(columns="site").to_csv("clinical.tsv", sep="\t")
    arguments = "validate model.json new.tsv --clinical clinical.tsv --strata none --out out"
    printed = CliRunner().invoke(app, arguments.split(), catch_exceptions=False).stdout
    stated = (
        f"The outcome is 'status' (survival) in 90 patients, {DEATHS} with the event '1' and "
        f"{90 - DEATHS} without, with times from 'months', adjusted for 'age', 'stage'."
    )
    assert stated in " ".join(printed.split())
    assert stated in json.loads((tmp_path / "out/result.json").read_bytes())["sentence"]
    assert stated in html.unescape((tmp_path / "out/report.html").read_text("utf-8"))
