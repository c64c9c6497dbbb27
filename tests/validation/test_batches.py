"""A patient's answer is the same alone and in any batch."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import cams
from cams_cli import app
from cams_core.errors import InputError
from tests.public import dataset
from tests.validation.cohorts import GENES, cohort, model_of, risks

OLD, THEN = cohort(1)
NEW, NOW = cohort(2)


def elsewhere(expression, offsets):
    random = np.random.default_rng(0)
    return expression * random.uniform(0.9, 1.1, (GENES, 1)) + random.normal(0, offsets, (GENES, 1))


def assert_independent(model, expression, **options):
    together = cams.predict(model, expression, **options).set_index("sample")
    poor = together.index[together["risk_group"] == "poor"]
    assert 10 <= len(poor) < len(together)
    for batch in (poor, together.index[::-7], together.index[:1], poor[-1:]):
        again = cams.predict(model, expression[batch], **options).set_index("sample")
        pd.testing.assert_frame_equal(again, together.loc[batch], check_dtype=False, rtol=1e-6)
    return together


@pytest.fixture(scope="module")
def model():
    return model_of(OLD, THEN)


def test_under_a_batch_effect(model):
    assert_independent(model, elsewhere(NEW, 0.3))
    with pytest.raises(InputError, match="depend on the others"):
        cams.predict(model, NEW, scaling="cohort")


def test_a_patient_who_cannot_be_placed_costs_the_others_nothing(study):
    model, values = study.result.model(1), study.new.iloc[:, :12].copy()
    expected = cams.predict(model, values)
    values.iloc[:, 0] = np.random.default_rng(0).permutation(values.iloc[:, 0])
    values.loc[[gene.gene for gene in model.markers[:-3]], values.columns[1]] = np.nan
    placed = cams.predict(model, values)
    assert placed[["member", "risk", "confidence"]][:2].isna().all(axis=None)
    assert placed["member"][2:].tolist() == expected["member"][2:].tolist()
    assert_allclose(placed["risk"][2:], expected["risk"][2:])
    for column in range(2):
        with pytest.raises(InputError):
            cams.predict(model, values.iloc[:, column])


def counts(expression, seed):
    random = np.random.default_rng([seed, 1])  # The bare seed would repeat the cohort's risks.
    depths = random.lognormal(0, 0.5, expression.shape[1])
    return (2 ** (expression - 2) * depths).apply(random.poisson)


def test_counts_are_normalised_one_patient_at_a_time():
    old, new = counts(OLD, 1), counts(NEW, 2)
    assert_independent(model_of(old, THEN), new)
    model = model_of(old, THEN, cohort_model="lasso")
    alone = assert_independent(model, new)["risk"]
    together = cams.validate(model, new).patients["risk"]
    assert np.corrcoef(np.log(alone), np.log(together))[0, 1] > 0.99


def test_a_zero_in_one_patient_does_not_change_the_logarithms_of_another():
    model, new = model_of(2 ** (OLD - 4), THEN), 2 ** (NEW - 4)
    new.iloc[0, 5] = 0
    assert_independent(model, new, scale="linear")


def test_a_validation_calibrates_once_and_exports_that_model(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = elsewhere(NEW, 3)
    with pytest.raises(InputError, match="reference cohort"):
        cams.predict(model, other)
    model.save("model.json")
    other.to_csv("other.tsv", sep="\t")
    other.iloc[:, 7:8].to_csv("one.tsv", sep="\t")

    def command(line):
        return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout

    command("validate model.json other.tsv --out validation")
    patients = pd.read_csv("validation/patients.tsv", sep="\t")
    exported = cams.load_model("validation/models/cohort.json")
    assert exported.calibration.patients == 90
    together = assert_independent(exported, other)
    assert_allclose(together["risk"], patients["risk"], 1e-5)
    assert np.corrcoef(np.log(together["risk"]), np.log(risks(model, NEW)))[0, 1] > 0.99
    one = pd.read_csv(io.StringIO(command("predict validation one.tsv")), sep="\t")
    assert one["risk"][0] == pytest.approx(patients["risk"][7])
    poor = other.loc[:, together["risk_group"] == "poor"]
    assert cams.validate(exported, poor).model == exported


@pytest.mark.slow
def test_in_the_lymphoma_pair():
    model, new = model_of(dataset("dlbcl_lenz_chop"), time="survtime"), dataset("dlbcl_lenz_rchop")
    expression = pd.DataFrame(np.array(new.values), new.gene_ids, new.sample_ids)
    result = cams.validate(model, new)
    assert (result.verdict, result.scaling, result.outcome.events) == ("replicated", "cohort", 60)
    assert_independent(model, expression)
    risks = assert_independent(result.model, expression)["risk"].to_numpy()
    answered = np.isfinite(risks)
    assert answered.sum() >= len(risks) - 1  # One array lies at the edge of the cohort's scale.
    assert_allclose(risks[answered], result.patients["risk"][answered])


def test_studies_on_two_scales_are_not_validated_as_one(model, tmp_path):
    paths = tmp_path / "here.tsv", tmp_path / "there.tsv"
    NEW.to_csv(paths[0], sep="\t")
    cohort(3)[0].to_csv(paths[1], sep="\t")
    assert len(cams.validate(model, cams.read_dataset(paths)).patients) == 180
    elsewhere(cohort(3)[0], 1).to_csv(paths[1], sep="\t")
    with pytest.raises(InputError, match="one matrix at a time"):
        cams.validate(model, cams.read_dataset(paths))


def test_a_model_of_pooled_studies_needs_a_reference_cohort(tmp_path):
    other, clinical = cohort(3)
    files = {"a": OLD, "b": elsewhere(other, 3), "clinical": pd.concat([THEN, clinical])}
    for name, table in files.items():
        table.to_csv(tmp_path / f"{name}.tsv", sep="\t")
    *studies, table = (tmp_path / f"{name}.tsv" for name in files)
    model, ratios = model_of(cams.read_dataset(studies, table)), NEW.sub(NEW.mean(axis=1), axis=0)
    with pytest.raises(InputError, match="reference cohort"):
        cams.predict(model, ratios)
    result = cams.validate(model, ratios, clinical=NOW)
    assert result.verdict == "replicated"
    assert_independent(result.model, ratios)


def test_log_ratios_on_a_narrower_scale_are_refused():
    old, new = (values.sub(values.mean(axis=1), axis=0) for values in (OLD, NEW))
    model = model_of(old, THEN)
    assert np.isfinite(risks(model, new)).all()
    with pytest.raises(InputError, match="reference cohort"):
        cams.predict(model, new / 6)
