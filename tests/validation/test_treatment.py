"""A treatment's interaction, carried by a model to a second trial."""

import numpy as np
import pandas as pd
import pytest

import cams
from tests.search.test_treatment import CLINICAL, EXPRESSION, LISTS, search, trial

NEW, NEW_CLINICAL, _ = trial(1)


@pytest.fixture(scope="module")
def found():
    # Failed hypotheses beside it, so that the claim need not be the first subtype.
    return search(groups=["site", "er"])


@pytest.fixture(scope="module")
def model(found):
    exported = found.model(found.benefiting)
    return type(exported).model_validate_json(exported.model_dump_json())


def test_by_default_the_claim_is_tested(found):
    result = cams.validate(found, NEW, clinical=NEW_CLINICAL)
    assert result.subtype_id == found.treatment.lead.subtype.subtype_id
    assert (result.verdict, result.treatment.placed_by) == ("replicated", "column")
    assert result.treatment.inside.upper < result.treatment.outside.lower
    assert "arm=placebo" in result.outcome.covariates
    assert "only if the treatment was randomised" in result.sentence
    assert 'data-name="treatment"' in result.page()


def test_the_model_places_patients_by_their_genes(model, found):
    assert model.dependence.inside.value == found.treatment.lead.corrected_inside.value
    placed = cams.predict(model, NEW)["member"].to_numpy()
    assert (placed == (NEW_CLINICAL["er"] == "Positive")).mean() > 0.9


def test_arms_the_other_way_round_contradict_it(model):
    coded = NEW_CLINICAL.assign(arm=np.where(NEW_CLINICAL["arm"] == "drug", 1, 2))
    with pytest.raises(cams.InputError, match="which value of 'arm' is the control"):
        cams.validate(model, NEW, clinical=coded)
    result = cams.validate(model, NEW, clinical=coded.drop(columns="er"), control=1)
    assert (result.verdict, result.treatment.placed_by) == ("contradicted", "genes")


def test_a_control_that_the_user_had_to_name_is_not_inferred_later(model):
    arms = model.treatment.model_copy(update={"control": "yes", "treated": "no"})
    coded = NEW_CLINICAL.assign(arm=np.where(NEW_CLINICAL["arm"] == "drug", "no", "yes"))
    with pytest.raises(cams.InputError, match="In the search it was 'yes'"):
        cams.validate(model.model_copy(update={"treatment": arms}), NEW, clinical=coded)


@pytest.mark.parametrize(
    ("expression", "clinical", "reason"),
    [
        (NEW, NEW_CLINICAL.drop(columns="arm"), "no column 'arm'"),
        (NEW, NEW_CLINICAL.assign(arm="placebo"), "only one value"),
        (EXPRESSION, CLINICAL, "search's own"),
    ],
)
def test_without_a_second_trial_nothing_replicates(model, expression, clinical, reason):
    result = cams.validate(model, expression, clinical=clinical)
    assert result.verdict != "replicated" and reason in result.treatment.untested


def test_a_program_is_carried_by_the_whole_cohorts_model():
    found = search(outcome="response", signatures=LISTS)
    result = cams.validate(found, NEW, clinical=NEW_CLINICAL)
    assert (result.subtype_id, result.verdict) == ("cohort", "replicated")
    planted = pd.Series(NEW.loc[LISTS["planted"]].mean().to_numpy())
    assert result.patients["treatment_program"].corr(planted) > 0.95
