"""A finding's model carries its interaction, and a validation tests that one in new patients."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import cams
from cams_core.outcome import Outcome
from cams_core.programs.replication import contrast
from tests.prognosis.test_commands import command

GENES = [f"G{number}" for number in range(220)]
SIGNATURES = {"growth": GENES[20:30], "stroma": GENES[30:40]}


def cohort(seed, inside=0.9, outside=0.0, patients=300):
    """Twenty genes mark er, and `growth` has these log hazard ratios."""
    random = np.random.default_rng(seed)
    er, (growth, stroma) = random.random(patients) < 0.55, random.normal(size=(2, patients))
    values = np.linspace(4, 12, len(GENES))[:, None] + random.normal(0, 0.5, (len(GENES), patients))
    values[:20] += 1.5 * er
    values[20:30] += growth
    values[30:40] += stroma
    death = random.exponential(30 * np.exp(-np.where(er, inside, outside) * growth))
    samples = pd.Index([f"C{seed}P{number}" for number in range(patients)], name="sample")
    clinical = {
        "status": (death < 60).astype(int),
        "months": np.minimum(death, 60),
        "er": np.where(er, "Positive", "Negative"),
    }
    return pd.DataFrame(values, GENES, samples), pd.DataFrame(clinical, samples)


def searched(expression, clinical, **settings):
    return cams.find_subtypes(
        expression,
        "status",
        clinical=clinical,
        time="months",
        groups="er",
        signatures=SIGNATURES,
        **{"proposers": [], "programs": False, "permutations": 99, "n01_permutations": 2},
        **{"threads": 1, "follow_up": False} | settings,
    )


@pytest.fixture(scope="module")
def search():
    return searched(*cohort(0), follow_up=True, leading_families=1)


@pytest.fixture(scope="module")
def model(search):
    return search.model("er=Positive")


def validated(model, expression, clinical, **options):
    return cams.validate(model, expression, clinical=clinical, **options)


def test_the_model_carries_the_finding_and_no_patient(search, model):
    (finding,) = search.summary.findings
    carried = model.interaction
    assert [gene.gene for gene in carried.genes] == SIGNATURES["growth"]
    assert np.exp(carried.inside.estimate) == pytest.approx(finding.effect_inside)
    assert (carried.direction, carried.group.outside) == (1, ["Negative"])
    assert "C0P" not in model.model_dump_json()
    assert search.model("er=Positive", "stroma").interaction.verdict == "none"
    assert search.model("cohort").interaction is None
    with pytest.raises(cams.InputError, match="Did you mean 'growth'"):
        search.model("er=Positive", "growht")


def test_it_replicates_on_another_platform(model):
    expression, clinical = cohort(1)
    random = np.random.default_rng(0)
    other = expression.mul(random.uniform(0.5, 2, 220), axis=0).add(
        random.normal(0, 2, 220), axis=0
    )
    other = other.drop(GENES[20:24]).rename(index=str.lower)
    found = validated(model, other, clinical.drop(columns="er"))
    tested = found.interaction
    assert (found.verdict, tested.placed_by, tested.genes_missing) == ("replicated", "genes", 4)
    assert tested.difference.lower < np.exp(0.9) < tested.difference.upper
    assert found.sentence.startswith("The interaction of 'growth' with er=Positive replicates")
    assert found.figures()["interaction"].table["cohort"].nunique() == 2


@pytest.mark.parametrize(
    ("effects", "verdict", "words"),
    [((0.9, 0.9), "not_replicated", "80% power"), ((0, 0.9), "contradicted", "other way round")],
)
def test_a_risk_that_predicts_does_not_replicate_an_interaction(model, effects, verdict, words):
    found = validated(model, *cohort(2, *effects))
    assert found.verdict == verdict
    assert words in found.sentence
    assert words in found.page()


def test_the_column_places_patients_even_without_the_markers(model):
    expression, clinical = cohort(3)
    clinical.loc[clinical.index[:7], "er"] = "Indeterminate"
    kept = expression.drop([gene.gene for gene in model.markers if gene.gene in GENES[:20]])
    found = validated(model, kept, clinical.rename(columns=str.upper))
    assert (found.verdict, found.interaction.placed_by) == ("replicated", "column")
    assert found.patients["member"].isna().sum() == 7
    assert found.interaction.patients_inside == (clinical["er"] == "Positive").sum()


def test_codes_count_only_if_the_genes_confirm_them():
    def coded(seed, positive, negative):
        expression, clinical = cohort(seed)
        return expression, clinical.replace({"Positive": positive, "Negative": negative})

    model = searched(*coded(0, "1", "2")).model("er=1")
    assert validated(model, *coded(1, "1", "2")).interaction.placed_by == "column"
    swapped = validated(model, *coded(1, "2", "1"))
    assert (swapped.verdict, swapped.interaction.placed_by) == ("replicated", "genes")
    assert validated(model, *coded(1, "2", "1"), place_by="column").verdict == "contradicted"
    with pytest.raises(cams.InputError, match="no column 'er' with both"):
        validated(model, *coded(1, "yes", "no"), place_by="column")


def test_what_cannot_be_tested_is_never_replicated(model):
    expression, clinical = cohort(4)
    for found, why in [
        (validated(model, expression.drop(GENES[20:28]), clinical), "20% of its weight"),
        (validated(model, *cohort(0)), "the search's own"),
        (validated(model, *cohort(4, patients=14)), "each side needs"),
        (validated(model, expression, None), "no outcome"),
    ]:
        assert why in found.interaction.untested
        assert found.verdict in ("subtype_only", "placed")


def test_the_command_takes_the_folders_model_or_another_program(search, tmp_path):
    search.save(tmp_path / "search")
    name = search.summary.findings[0].subtype_id
    assert cams.load_model(tmp_path / "search/models" / f"{name}.json").carries("growth")
    for table, file in zip(cohort(5), ("new.tsv", "clinical.tsv"), strict=True):
        table.rename_axis(table.index.name or "gene").to_csv(tmp_path / file, sep="\t")
    files = tmp_path / "search", tmp_path / "new.tsv", "--clinical", tmp_path / "clinical.tsv"
    command("validate", *files, "--subtype", name, "--program", "stroma", out=tmp_path / "out")
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert result["interaction"]["program"] == "stroma"
    assert "The search itself did not claim" in result["sentence"]


def test_one_slope_for_all_replicates_in_five_per_cent():
    random, runs, replicated = np.random.default_rng(0), 300, 0
    for _ in range(runs):
        sides, score = (random.random(200) < 0.7).astype(int), random.normal(size=200)
        time = random.exponential(np.exp(-0.5 * score - 0.7 * sides))
        outcome = Outcome("survival", (time < 1) * 1.0, np.minimum(time, 1))
        replicated += contrast(outcome, score, sides).verdict(1) == "replicated"
    assert binomtest(replicated, runs, 0.05).pvalue > 0.01
