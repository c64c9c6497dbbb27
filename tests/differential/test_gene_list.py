"""The gene list: its wording, its legend, and having it without the chains or before them."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cams
from cams.differential.documents import DifferentialGene
from cams.jobs.folder import superseding
from cams_cli import app
from tests.differential.experiments import QUICK, files, frames, quick

OF_THE_MIXTURE = ["cluster", "squared_effect", "standardised_size", "mixture_probability"]


def two_groups(**options):
    values = np.random.default_rng(0).normal(8, 0.2, (60, 8))
    values[:5, 4:] += 3
    values[5:8, 4:] -= 3
    design = {"treatment": ["control"] * 4 + ["drug"] * 4}
    return quick(values, design, time=None, clusters=False, fdr=0.001, **options)


def test_it_says_which_group_is_higher_and_log2_only_where_that_is_known():
    result = two_groups()
    higher = result.genes.set_index("gene")["higher"]
    assert [*higher[[*"01234567"]]] == ["drug"] * 5 + ["control"] * 3
    assert "Higher in drug (up): 5. Higher in control (down): 3." in result.sentence
    assert result.directions[["up", "down"]].to_numpy().tolist() == [[5, 3]]
    assert "moderated t-test" in result.page() and "log2" not in result.effect_label
    volcano = two_groups(log2=True).figures()["volcano"]
    assert volcano.table["called"].sum() == 8
    assert "log2 fold change" in str(volcano.spec) and "Higher in drug (5)" in str(volcano.spec)
    turned = two_groups(contrast="loss = control - drug")
    assert turned.genes["higher"].equals(result.genes["higher"]) and turned.summary.counts.up == 3


@pytest.mark.parametrize("evidence", ["gene", "mixture"])
def test_a_gene_is_not_said_to_differ_in_a_group_that_it_lacks(evidence):
    values = np.random.default_rng(0).normal(8, 0.2, (40, 12))
    values[0] = [np.nan] * 4 + [5, 5.1, np.nan, np.nan, 9, 9.1, np.nan, np.nan]
    design = {"treatment": np.repeat(["Control", "Cold", "Heat"], 4)}
    result = quick(values, design, time=None, evidence=evidence, fdr=0.001)
    gene, page = result.gene("0"), result.page("0", app=True)
    assert gene.called and (gene.lacks, gene.contrast, gene.higher) == ("Control", None, None)
    assert "no values in Control" in page and "Heat differ" not in page
    assert "none of the 40 genes shows" in result.sentence and "1 other gene" in result.sentence
    assert "no values in Control" in result.page()


def test_the_early_list_is_the_final_one_and_that_without_clusters():
    values, design = frames()
    shared = values + np.outer(np.linspace(-3, 3, 80), np.random.default_rng(0).normal(size=18))
    events = []
    whole = quick(
        shared, design, on_gene_list=events.append, progress=lambda share, _: events.append(share)
    )
    (early,) = (event for event in events if not isinstance(event, float))
    assert events[events.index(early) - 1] < 0.5 and early.summary.early
    assert early.genes.equals(quick(shared, design, clusters=False).genes)
    assert early.genes.drop(columns=OF_THE_MIXTURE).equals(whole.genes.drop(columns=OF_THE_MIXTURE))
    assert [*early.genes] == [*DifferentialGene.model_fields]
    with pytest.raises(cams.InputError, match="no clusters"):
        early.co_clustering("g1")


def test_there_is_no_early_list_if_the_calls_may_rest_on_the_mixture():
    assert quick(*frames(), on_gene_list=pytest.fail).summary.evidence == "mixture"


def test_the_command_replaces_its_early_list_and_explains_every_column(tmp_path):
    (values, design), out = files(tmp_path), tmp_path / "out"
    (tmp_path / "sets.gmt").write_text("some\t\tg1\tg2\tg3\n")
    words = ["de", values, "--design", design, "--treatment=treatment", "--out", out]
    words += ["--evidence=gene", "--gene-sets", tmp_path / "sets.gmt"]
    words += [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    done = CliRunner().invoke(app, [*map(str, words)])
    assert done.exit_code == 0 and "That list is final" in done.stdout
    assert cams.load_differential(out).clustered and not (out / "earlier").exists()
    legend = pd.read_table(out / "legend.tsv")
    assert legend["meaning"].notna().all()
    for name in ("genes.tsv", "effects.tsv", "clusters.tsv", "gene_sets.tsv"):
        assert [*legend["column"][legend["table"] == name]] == [*pd.read_table(out / name)]


def test_an_early_list_that_was_edited_is_kept(tmp_path):
    result = two_groups()
    with superseding(tmp_path) as saved_early:
        result.save(tmp_path)
        saved_early()
        (tmp_path / "genes.tsv").write_text("my notes")
        result.save(tmp_path)
    assert (tmp_path / "earlier/1/genes.tsv").read_text() == "my notes"
    assert cams.load_differential(tmp_path).genes.equals(result.genes)
