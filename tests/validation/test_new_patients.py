"""Placing new patients, and judging replication."""

import json

import numpy as np
import pandas as pd
import pytest

import cams
from cams_core.errors import InputError
from cams_core.simulate import background


@pytest.fixture
def model(study):
    return study.result.model(1)


def test_a_saved_model_is_small_and_gives_the_fitted_risks(study, model, tmp_path):
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 40_000
    assert "P0" not in (tmp_path / "model.json").read_text()
    placed = cams.predict(cams.load_model(tmp_path / "model.json"), study.old).set_index("sample")
    members = study.result.patients(1)
    assert placed.index[placed["member"]].tolist() == members
    # A logistic model's fitted risks add up to its events.
    events = study.old_clinical["relapse"][members].sum()
    assert placed["risk"][members].sum() == pytest.approx(events, abs=0.05)


def test_one_patient_gets_the_answer_that_they_get_in_a_cohort(study, model):
    together = cams.predict(model, study.new)
    assert together["member"].tolist() == study.inside.tolist()
    assert together["confidence"].min() > 0.8
    assert together["risk_group"].notna().tolist() == study.inside.tolist()
    for index in range(6):
        (alone,) = cams.predict(model, study.new.iloc[::-1, index]).itertuples()
        assert alone.member == study.inside[index]
        assert alone.risk == pytest.approx(together["risk"][index])


@pytest.mark.parametrize("side", [True, False])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (0.301, 1)])
def test_a_cohort_all_on_one_side_is_not_split(study, model, side, factor, shift):
    placed = cams.predict(model, study.new.loc[:, study.inside == side] * factor + shift)
    assert (placed["member"] == side).all()


def test_one_patient_is_aligned_after_a_change_of_units(study, model):
    for index in range(6):
        result = cams.validate(model, study.new.iloc[:, index] * 0.301 + 2)
        assert (result.scaling, result.verdict) == ("aligned", "placed")
        assert result.patients["member"][0] == study.inside[index]


def test_another_platform_needs_a_cohort(study, model):
    random = np.random.default_rng(0)
    other = study.new * random.uniform(0.5, 1.5, (600, 1)) + random.normal(0, 2, (600, 1))
    result = cams.validate(model, other, clinical=study.new_clinical)
    assert (result.scaling, result.verdict) == ("cohort", "replicated")
    assert result.patients["member"].tolist() == study.inside.tolist()
    with pytest.raises(InputError, match="not on the model's scale"):
        cams.predict(model, other.iloc[:, :2])
    with pytest.raises(InputError, match="at least 10"):
        cams.validate(model, other.iloc[:, :2], scaling="cohort")


def test_missing_genes_are_counted_and_too_many_are_refused(study, model):
    markers = [gene.gene for gene in model.markers]
    placed = cams.predict(model, study.new.drop(markers[::3]))
    assert placed.attrs["genes"]["markers_missing"] == len(markers[::3])
    assert placed["member"].tolist() == study.inside.tolist()
    assert placed["confidence"].mean() < cams.predict(model, study.new)["confidence"].mean()
    with pytest.raises(InputError, match="Too few of the model's genes"):
        cams.predict(model, study.new.drop(markers[:-3]))
    with pytest.raises(InputError, match="new data have ids such as 'xG0'"):
        cams.predict(model, study.new.rename(index="x{}".format))
    unrated = cams.predict(model, study.new.drop([gene.gene for gene in model.signature]))
    assert unrated["risk"].isna().all()


def test_a_cohort_without_the_subtype_does_not_replicate(study, model):
    verdicts = [
        cams.validate(model, pd.DataFrame(background(random, 600, 60), study.new.index)).verdict
        for random in map(np.random.default_rng, range(20))
    ]
    assert verdicts.count("not_replicated") >= 17


def test_the_same_tissue_on_another_platform_does_not_replicate_without_members(study, model):
    others = study.new.loc[:, ~study.inside] + np.random.default_rng(2).normal(0, 2, (600, 1))
    result = cams.validate(model, others)
    assert (result.scaling, result.verdict) == ("cohort", "not_replicated")


def test_a_shuffled_outcome_does_not_replicate(study, model):
    random, relapse = np.random.default_rng(1), study.new_clinical["relapse"].to_numpy()
    verdicts = [
        cams.validate(model, study.new, random.permutation(relapse)).verdict for _ in range(20)
    ]
    assert verdicts.count("subtype_only") >= 18


def test_discovery_patients_under_new_names_are_no_evidence(study):
    renamed = study.old.rename(columns="x{}".format)
    normalised_anew = renamed.sub(renamed.mean(axis=1), axis=0).round(2)
    for source, values in [(study.result.model(1), renamed), (study.result, normalised_anew)]:
        result = cams.validate(source, values, study.old_clinical["relapse"].to_numpy())
        assert result.verdict == "placed"
        assert any("100 samples" in note for note in result.notes)
    same_names = study.new.set_axis(study.old.columns[:80], axis=1)
    result = cams.validate(study.result, same_names, study.new_clinical["relapse"].to_numpy())
    assert result.verdict == "replicated"


def test_the_whole_cohort_has_a_model_too(study):
    result = cams.validate(study.result, study.new, clinical=study.new_clinical, subtype="cohort")
    assert result.patients["member"].all()
    assert result.prognosis.inside.patients == 80


def test_files_that_are_no_readable_model_are_refused(model, tmp_path):
    path, document = tmp_path / "model.json", model.model_dump(mode="json")
    for content, message in [
        (json.dumps(document | {"format_version": 3}), "newer release"),
        (json.dumps(document | {"scale": None}), "scale"),
        ("gene\tP1", "not a subtype model"),
    ]:
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            cams.load_model(path)
