"""Quick, seeded versions of the benchmarks of power and false discoveries."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from cams_core.mixture.simulate import simulate_bemma_study, simulate_simtac_study
from tests.differential import shared_noise
from tests.differential.experiments import QUICK
from tests.differential.scoring import SHORT, analyse, calls, false_share


def test_the_simulators_plant_what_the_studies_describe():
    for level, count in {"heavy": 12, "moderate": 60, "weak": 240, "none": 1200}.items():
        experiment = simulate_bemma_study(level)
        assert experiment.values.shape == (1200, 18)
        assert (len(set(experiment.clusters)), experiment.differential.sum()) == (count, 300)
    experiment = simulate_simtac_study(replicates=400)
    assert (len(set(experiment.clusters)), experiment.differential.sum()) == (216, 144)
    means = experiment.values.reshape(720, 2, 3, 400).mean(axis=3)
    np.testing.assert_allclose(means[:, 1] - means[:, 0], experiment.differences, atol=0.5)


def test_clusters_lend_power(heavy):
    experiment, result, genes = heavy
    truth = experiment.differential
    assert result.summary.evidence == "mixture"
    assert calls(genes["fdr"], truth)[0] > 1.7 * calls(genes["gene_fdr"], truth)[0]
    assert false_share(genes["rank"], truth, 200) < false_share(genes["p"], truth, 200) - 0.1
    assert adjusted_rand_score(experiment.clusters, genes["cluster"]) > 0.35


def test_intervals_hold_the_true_effects_and_zero_for_null_genes(heavy):
    experiment, result, genes = heavy
    lower, upper = (result.arrays[end][genes["rank"] - 1, -3:] for end in ("lower", "upper"))
    covered = (lower <= experiment.differences) & (experiment.differences <= upper)
    assert covered[~experiment.differential].mean() > 0.98
    assert covered[experiment.differential].mean() > 0.85


@pytest.mark.long
def test_the_list_holds_its_rate_when_clusters_share_noise():
    runs = pd.DataFrame(
        shared_noise.simulated("moderate, 0.3", s, **SHORT) for s in range(4)
    ).mean()
    assert runs["Pooled regardless: FDR"] > 0.2
    assert runs["Realised FDR"] <= 0.1
    assert runs["True calls at 5%"] > 1.5 * runs["Gene by gene: true calls"]


def test_the_shared_part_of_the_noise_is_measured():
    experiment = simulate_bemma_study("heavy", correlation=0.3)
    result, _ = analyse(experiment.values, experiment.treatments, experiment.times, **QUICK)
    noise = result.summary.shared_noise
    assert noise.found and noise.accounted_for
    assert noise.modelled == pytest.approx(0.3, abs=0.07)


@pytest.mark.slow
def test_one_noisy_module_among_clean_genes_is_not_called():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 8))
    # Its shared noise happens to differ between the halves, with a t of 3.
    values[:40] = 0.7 * values[:40] + np.array([-2.2, 0.2, -1.5, -0.5, 1.9, 0.2, 0.1, 1.8])
    data = values, list("AAAABBBB")
    assert analyse(*data, evidence="mixture", **SHORT)[1]["called"].any()
    result, _ = analyse(*data, **SHORT)
    assert result.summary.shared_noise.found and result.verdict == "none"


def test_independent_noise_passes_the_check_with_missing_values():
    passed = 0
    for seed in range(10):
        experiment = simulate_bemma_study(genes=200, seed=seed)
        experiment.values[np.random.default_rng(seed).random((200, 18)) < 0.1] = np.nan
        result, _ = analyse(experiment.values, experiment.treatments, experiment.times, **QUICK)
        passed += not result.summary.shared_noise.found
    assert passed >= 9


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size"), [("leukemia_all", 3), ("mouse_flu", 14)])
def test_random_splits_of_real_arrays_call_nothing(name, size):
    runs = pd.DataFrame(shared_noise.split(name, size, seed, False, **QUICK) for seed in range(10))
    assert runs["Runs with any call"].sum() <= 1
    assert not runs["Calls rest on the mixture"].any()
