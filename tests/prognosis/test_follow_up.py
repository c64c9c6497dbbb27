"""What a search adds by default, and on request."""

import json
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cams
from cams.search.clinical import clinical_associations
from cams.search.enrichment import GeneSets
from cams_core.errors import InputError
from tests.prognosis.cohorts import QUICK


def search(study, outcome="relapse", clinical=None, **parameters):
    clinical = study.old_clinical if clinical is None else clinical
    return cams.find_subtypes(study.old, outcome, clinical=clinical, **QUICK | parameters)


def test_the_planted_subtype_has_an_honest_auc_above_the_whole_cohorts(study):
    honest = study.result.follow_up.honest
    assert honest.subtype.measure == "auc"
    assert 0.5 < honest.subtype.low < honest.subtype.value
    assert honest.subtype.value > max(0.9, honest.whole_cohort.value - 0.01)
    assert honest.subtype.pairs == honest.whole_cohort.pairs
    assert honest.coverage == pytest.approx((study.old_clinical["inside"] == "yes").mean(), abs=0.1)


def test_the_leading_family_is_the_planted_one(study):
    family = study.result.follow_up.families[0]
    inside = study.old_clinical["inside"] == "yes"
    assert (pd.Series(family.consensus) >= 0.5).tolist() == inside.tolist()
    assert family.stability > 0.95
    assert {marker.gene for marker in family.markers} <= set(study.truth["identifier"])
    assert [row.column for row in family.clinical if row.mirrors] == ["inside"]
    assert {row.column for row in family.clinical} == set(study.old_clinical)
    assert ["'inside'" in warning for warning in family.warnings] == [True]
    for name in ("identifier", "outcome"):
        best = next(row for row in family.enrichment if row.genes_tested == name)
        assert (best.gene_set, best.background) == (name, 600)
        assert best.q < 1e-6
    assert study.result.families["subtypes"].sum() == len(study.result.subtypes)


def test_the_papers_prognosis_is_labelled_and_complete(study):
    prognosis = study.result.prognosis(1)
    assert "same data" in prognosis.caveat
    assert prognosis.signature[0].gene in study.truth["outcome"]
    assert prognosis.folds_agreeing >= 4
    risks = pd.DataFrame(map(dict, prognosis.risks)).set_index("sample")
    assert risks.index.tolist() == study.result.patients(1)
    assert risks["outcome"].tolist() == study.old_clinical["relapse"][risks.index].tolist()
    assert ((risks["risk"] >= 0.5) == (risks["group"] == "poor")).all()
    area = np.trapezoid(prognosis.roc.true_positive_rate, prognosis.roc.false_positive_rate)
    assert area == pytest.approx(prognosis.same_data.value)
    for curve in prognosis.survival.curves:
        times = risks["time"][risks["group"] == curve.group]
        assert curve.at_risk == [(times >= tick).sum() for tick in prognosis.survival.ticks]
    assert prognosis.survival.log_rank_p < 1e-4


def test_on_request_gives_what_the_stages_gave(study):
    bare = copy(study.result)
    bare.follow_up, bare.models = None, []
    assert bare.prognosis(1) == study.result.prognosis(1)
    assert bare.model(1) == study.result.model(1)


def test_threads_change_nothing_and_the_follow_up_leaves_the_search_alone(study):
    assert search(study, threads=1, **study.chosen).follow_up == study.result.follow_up
    bare = search(study, follow_up=False, **study.chosen)
    assert bare.follow_up is None
    assert bare.subtypes.iloc[:, 1:].equals(study.result.subtypes.iloc[:, 1:])


@pytest.mark.parametrize(
    ("parameters", "model"),
    [
        ({"time": "months", "covariates": ["age"], "strata": ["sex"]}, "cox"),
        ({"outcome": "response"}, "linear"),
    ],
)
def test_other_outcomes_get_their_own_model_and_a_concordance(study, parameters, model):
    result = search(study, **parameters)
    prognosis = result.prognosis(1)
    assert (prognosis.model, prognosis.same_data.measure) == (model, "concordance")
    assert prognosis.roc is None
    assert (prognosis.survival is None) == (model == "linear")
    assert result.follow_up.honest.subtype.value > 0.65
    assert cams.validate(result, study.new, clinical=study.new_clinical).verdict == "replicated"


def test_a_subtype_with_too_few_events_says_so_and_still_places_patients(study, tmp_path):
    clinical = study.old_clinical.copy()
    members = clinical.index[clinical["inside"] == "yes"]
    clinical.loc[members, "relapse"] = (np.arange(len(members)) < 2).astype(int)
    result = search(study, clinical=clinical, proposers=[], patient_groups={"a": list(members)})
    assert "2 events" in result.prognosis(1).unavailable
    assert result.follow_up.honest.subtype is None
    assert result.follow_up.honest.fold_ranks == [None] * 5
    placed = cams.predict(result, study.new)
    assert placed["member"].tolist() == study.inside.tolist()
    assert placed["risk"].isna().all()
    cams.save_result(result, tmp_path)
    assert cams.load_result(tmp_path).follow_up == result.follow_up


@pytest.mark.parametrize("time", [None, "months"])
def test_a_covariate_that_equals_the_outcome_is_refused(study, time):
    clinical = study.old_clinical.assign(copy=study.old_clinical["relapse"])
    with pytest.raises(InputError, match="outcome"):
        search(study, clinical=clinical, time=time, covariates=["copy"])


def test_times_may_be_zero_or_missing_but_not_negative(study):
    clinical = study.old_clinical.copy()
    first, second = clinical.index[clinical["inside"] == "yes"][:2]
    clinical.loc[[first, second], "months"] = [0, np.nan]
    prognosis = search(study, clinical=clinical, time="months").prognosis(1)
    times = {risk.sample: risk.time for risk in prognosis.risks}
    assert times[first] == 0
    assert second not in times
    clinical.loc[first, "months"] = -1
    with pytest.raises(InputError, match="negative"):
        search(study, clinical=clinical, time="months")


def test_the_folder_holds_the_follow_up(study, tmp_path):
    cams.save_result(study.result, tmp_path)
    stored = json.loads((tmp_path / "result.json").read_bytes())["follow_up"]
    assert stored == study.result.follow_up.model_dump(mode="json")
    loaded = cams.load_result(tmp_path)
    assert loaded.model(2) == study.result.model(2)
    assert loaded.prognosis(9) == study.result.prognosis(9)
    signature = pd.read_csv(tmp_path / "signature.tsv", sep="\t")
    top = signature[signature["subtype_id"] == study.result.subtype_id(0)]
    assert top["gene"].tolist() == [gene.gene for gene in study.result.prognosis(1).signature]


def test_batches_are_seen_whatever_their_coding(study):
    members = np.arange(100) < 40
    plates = np.random.default_rng(0).permutation(25).repeat(4)
    columns = {
        "plate number": plates,
        "plate name": [f"plate {plate}" for plate in plates],
        "purity": np.arange(100) / 100,
        "site": np.arange(100) % 4,
        "barcode": [f"b{number}" for number in range(100)],
        "constant": ["x"] * 100,
        "known inside only": ["a", "b"] * 20 + [None] * 60,
    }
    dataset = replace(study.result.dataset, clinical=pd.DataFrame(columns))
    rows = {row.column: row for row in clinical_associations(dataset, members)}
    assert {n for n, row in rows.items() if row.mirrors} == {"plate number", "plate name", "purity"}
    assert [name for name, row in rows.items() if row.test is None] == list(columns)[-3:]
    assert [(level.inside, level.outside) for level in rows["site"].levels] == [(10, 15)] * 4


def test_enrichment_counts_measured_genes_once_each():
    ids, symbols = ["1_at", "2_at", "3_at", "4_at", "5_at"], ["TP53", "TP53", "MYC", None, "EGFR"]
    sets = GeneSets({"a": ["tp53", "4_at", "UNMEASURED"], "b": ["NONE"]}, ids, symbols)
    (row,) = sets.enrichment(["1_at", "2_at", "4_at"], "identifier")
    assert (row.overlap, row.set_size, row.list_size, row.background) == (2, 2, 2, 4)
    assert row.p == pytest.approx(1 / 6)
    with pytest.raises(InputError, match="annotation"):
        GeneSets({"b": ["NONE"]}, ids, symbols)


def test_ranked_tests_find_a_subtypes_sets_with_their_direction(study):
    result, inside = study.result, study.result.mask(1)
    tests = result.gene_set_tests(1).set_index(["contrast", "gene_set"])
    markers = result.identifier_genes(1)
    raised = study.old.loc[markers, inside].mean(axis=None) > study.old.loc[markers].mean(axis=None)
    assert tests.loc[("subtype - others", "identifier"), "fdr"] < 0.01
    assert tests.loc[("subtype - others", "identifier"), "direction"] == (
        "up" if raised else "down"
    )
    t = result.gene_table(1).set_index("gene")["t"]
    sets = {
        "up": t.nlargest(15).index,
        "down": t.nsmallest(15).index,
        "flat": t.abs().nsmallest(15).index,
    }
    by_outcome = result.gene_set_tests(1, sets).query("contrast != 'subtype - others'")
    by_outcome = by_outcome.set_index("gene_set")
    assert by_outcome["auc"][["up", "down"]].tolist() == [1, 0] and by_outcome["p"]["flat"] > 0.5
    whole = result.gene_set_tests("cohort")
    assert set(whole["contrast"]) == {"link with the outcome"}
    assert tests["note"].str.startswith("Descriptive").all() and whole["note"].isna().all()
