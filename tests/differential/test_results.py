"""The result, its folder, resuming, and the command line."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import cams
from cams.differential.documents import ClusterRow, DifferentialGene
from cams.differential.parameters import DifferentialParameters
from cams.differential.plan import DIFFERENTIAL_EXPRESSION
from cams.jobs.kind import Inputs
from cams.reading.frames import dataset_from_frames
from cams_core.errors import InputError
from cams_core.mixture import segments
from cams_core.stages import one_blas_thread, run_stages
from tests.differential.experiments import QUICK, files, frames, quick
from tests.public import timecourse


def test_the_tables_agree_with_each_other(heavy):
    _, result, _ = heavy
    genes = result.genes
    assert list(genes) == list(DifferentialGene.model_fields)
    assert list(result.clusters) == list(ClusterRow.model_fields)
    np.testing.assert_allclose(
        genes["fdr"], (1 - genes["probability"]).expanding().mean(), 0, 1e-12
    )
    assert genes["called"].sum() == result.summary.counts.called == result.clusters["called"].sum()
    assert result.clusters["size"].is_monotonic_decreasing
    assert result.cluster(2).genes == genes["gene"][genes["cluster"] == 2].tolist()
    assert result.cluster_counts["probability"].sum() == pytest.approx(1)
    assert result.clustering("adjusted_rand")[genes["gene"]].tolist() == genes["cluster"].tolist()


def test_co_clustering_finds_a_genes_true_companions(heavy):
    experiment, result, _ = heavy
    best = result.genes["gene"][0]
    companions = result.co_clustering(best)["gene"].astype(int)
    assert int(best) not in companions.tolist()
    assert np.mean(experiment.clusters[companions[:30]] == experiment.clusters[int(best)]) > 0.7
    with pytest.raises(InputError, match="no gene 'TP53'"):
        result.co_clustering("TP53")


def test_a_folder_opens_again_unless_it_is_from_a_newer_release(heavy, tmp_path):
    result = heavy[1]
    cams.save_differential(result, tmp_path)
    loaded = cams.load_differential(tmp_path)
    assert loaded.summary == result.summary
    assert loaded.genes.equals(result.genes) and loaded.traces.equals(result.traces)
    document = json.loads((tmp_path / "result.json").read_bytes())
    (tmp_path / "result.json").write_text(json.dumps(document | {"format_version": 99}))
    with pytest.raises(InputError, match="newer release"):
        cams.load_differential(tmp_path)


def test_untestable_genes_come_last_and_do_not_disturb_the_others():
    values, design = frames()
    padded = values.reindex(["empty", "flat", "only A", *values.index])
    padded.loc["flat"], padded.iloc[2, :9] = 5.1, np.arange(9.0)
    result = quick(padded, design)
    assert result.genes[:80].equals(quick(values, design).genes)
    assert {"flat", "only A"} <= set(result.genes["gene"][80:])
    assert result.gene("flat").model_dump(include={"fdr", "cluster", "p"}) == {
        "fdr": 1,
        "cluster": None,
        "p": None,
    }
    assert result.co_clustering("flat").empty


@pytest.mark.parametrize("options", [{}, {"model": "simtac", "noise": "shared"}])
def test_chains_resume_from_stored_arrays_in_any_order(options, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "CLUSTERS_PER_LOT", 8)
    values, design = frames()
    values.iloc[:10, 3] = np.nan
    inputs = Inputs(dataset_from_frames(values, design))
    chosen = QUICK | {"treatment": "treatment", "time": "time", "extensions": 1} | options

    def plan():
        return DIFFERENTIAL_EXPRESSION.plan(inputs, DifferentialParameters(**chosen))

    def stored(arrays):
        np.savez(tmp_path / "step.npz", allow_pickle=False, **arrays)
        with np.load(tmp_path / "step.npz") as file:
            return dict(file)

    state = {}
    with one_blas_thread():
        for index, stage in enumerate(plan().stages):
            shards = range(stage.count(state))
            if shards:
                stage.shard(state, 0)  # Its worker dies, and the work is lost.
            parts = {n: stored(plan().stages[index].shard(state, n)) for n in reversed(shards)}
            state[stage.name] = stored(stage.merge(state, [parts[n] for n in shards]))
    resumed, whole = plan().result(state), plan().result(run_stages(plan().stages, 2))
    assert resumed.summary == whole.summary and resumed.genes.equals(whole.genes)


def test_chains_are_extended_until_they_converge_or_say_that_they_did_not():
    short = quick(*frames()).summary
    assert not short.convergence.converged and "not converged after 40" in short.notes[-1]
    extended = quick(*frames(), extensions=6, sweeps=80).summary.convergence
    assert extended.converged and 80 < extended.sweeps < 80 * 64


@pytest.mark.parametrize("options", [{"sampler": "gibbs"}, {"sampler": "jain_neal"}, {"seed": 1}])
def test_other_samplers_and_seeds_give_other_draws_of_the_same_posterior(options):
    first, second = (
        quick(*frames(), sweeps=2000, **chosen).genes.set_index("gene")["probability"]
        for chosen in ({}, options)
    )
    assert 0 < (first - second).abs().mean() < 0.03


def test_the_slides_model_gives_q_and_gene_by_gene_calls():
    result = quick(*frames(), point_mass=False)
    assert result.summary.evidence == "gene" and result.genes["mixture_probability"].isna().all()
    assert (result.genes["squared_effect"] > 0).all()


@pytest.mark.slow
def test_real_unbalanced_blocks_and_missing_values():
    options = QUICK | {"treatment": "treatment", "time": "time"}
    blocked = cams.differential_expression(timecourse("endotoxin"), block="subject", **options)
    assert "change over time" in blocked.summary.hypothesis
    assert blocked.effects("g002").set_index("name")["baseline"]["endotoxin@4"] == "endotoxin@0"
    potato = cams.differential_expression(timecourse("potato_abiotic"), **options)
    tested = potato.genes[: potato.summary.counts.genes][
        ["fdr", "cluster", "squared_effect", "probability", "p"]
    ]
    assert len(tested) > 900 and tested.notna().all(axis=None)
    assert blocked.verdict == potato.verdict == "differential"


@pytest.mark.slow
def test_the_command_writes_what_the_library_finds(tmp_path):
    values, design = files(tmp_path)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    command = [sys.executable, "-m", "cams", "de", values, "--design", design, *flags]
    command += ["--treatment", "treatment", "--time", "time", "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "A and B differ at any time" in " ".join(done.stdout.split())
    written, expected = pd.read_table(tmp_path / "out" / "genes.tsv"), quick(*frames()).genes
    np.testing.assert_allclose(
        written[["rank", "fdr", "squared_effect"]], expected[["rank", "fdr", "squared_effect"]]
    )
    failed = subprocess.run([*command, "--reference", "C"], capture_output=True, text=True)
    assert failed.returncode == 2 and failed.stderr.startswith("Error: There is no treatment 'C'")
