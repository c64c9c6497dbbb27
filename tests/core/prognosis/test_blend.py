"""The blend recovers each kind of planted signal, and claims none in noise."""

import numpy as np
import pytest

from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import concordance, rank_scores
from cams_core.prognosis.added import CrossFitting
from cams_core.prognosis.fitting import fit_model
from cams_core.prognosis.models import fit_terms
from cams_core.prognosis.nested import outer_folds

OLD, NEW = np.arange(250), np.arange(250, 900)


def planted(signal, kind="survival", seed=0):
    """Two programs of 60 genes, a subtype marked by 60 more, and the true linear predictor."""
    random = np.random.default_rng(seed)
    values, programs = random.normal(size=(400, 900)), random.normal(size=(2, 900))
    inside = random.random(900) < 0.4
    values[:180] += np.repeat([0.6 * programs[0], 0.6 * programs[1], 2.0 * inside], 60, axis=0)
    truth = {
        "none": np.zeros(900),
        "broad": programs[0],
        "sparse": 0.7 * values[-3:].sum(axis=0),
        "subtype": 1.2 * programs[0] * np.where(inside, 1, -1),
    }[signal]
    time, end = random.exponential(np.exp(-truth)), random.exponential(2, 900)
    outcome = {
        "survival": Outcome("survival", 1.0 * (time < end), np.minimum(time, end)),
        "binary": Outcome("binary", 1.0 * (truth - 1 + random.logistic(size=900) > 0)),
        "continuous": Outcome("continuous", 5000 + 1000 * (truth + random.normal(size=900))),
    }[kind]
    return values.astype(np.float32), outcome, truth


@pytest.mark.parametrize("signal", ["broad", "sparse", "subtype"])
def test_it_comes_near_the_truth(signal):
    values, outcome, truth = planted(signal)
    fitted = fit_model("blend", values, outcome, OLD, 0)
    scores = fitted.scores(values, NEW), truth[NEW]
    found, best = (concordance(one, outcome.take(NEW)).value for one in scores)
    assert found > best - 0.04
    assert fitted.informative
    assert (fitted.side is not None) == (signal == "subtype")


def calibration(signal, kind, patients, seeds):
    """In new patients, the cohorts' slopes weighted by precision, and their mean excess risk."""
    slopes, weights, gaps = [], [], []
    for values, outcome, _ in (planted(signal, kind, seed) for seed in seeds):
        scores = fit_model("blend", values, outcome, OLD[:patients], 0).scores(values, NEW)
        fit, new = fit_terms(outcome.take(NEW), scores[None, None]), outcome.values[NEW]
        slopes.append(fit.coefficients[0, 0])
        weights.append(fit.errors[0, 0] ** -2)
        gaps.append((outcome.family.risk(scores) - new).mean() / new.std())
    return np.average(slopes, weights=weights), np.mean(gaps)


def test_its_risks_are_calibrated_in_new_patients():
    kinds = enumerate(["survival", "binary", "continuous"])
    found = [calibration("broad", kind, 120, range(8 * n, 8 * n + 8)) for n, kind in kinds]
    slopes, gaps = np.transpose(found)
    # One cohort's slope has a standard deviation of about 0.3.
    assert slopes == pytest.approx(1, abs=0.35)
    assert slopes.mean() == pytest.approx(1, abs=0.15)
    assert gaps[1:] == pytest.approx(0, abs=0.1)


def test_a_wild_value_counts_as_a_high_one():
    values, outcome, _ = planted("broad")
    fitted = fit_model("blend", values, outcome, OLD, 0)
    high, wild = (fitted.scores(values + shift, NEW) for shift in (10, 1000))
    assert wild == pytest.approx(high, abs=1e-3)


def test_rank_scores_count_the_patients_known_to_fare_otherwise():
    event, time = np.array([1.0, 0, 1, 0, 1, 0]), np.array([1.0, 2, 3, 3, 1, 9])
    outcome = Outcome("survival", event, time, None, np.array([0, 0, 0, 0, 1, 1]))
    assert rank_scores(outcome) == pytest.approx([3 / 4, -1 / 4, 0, -2 / 4, 1 / 2, -1 / 2])


def test_noise_seldom_passes_for_a_signal():
    cohorts = (planted("none", seed=seed) for seed in range(20))
    fits = [fit_model("blend", values, outcome, OLD, 0) for values, outcome, _ in cohorts]
    assert sum(fitted.informative for fitted in fits) <= 4
    assert sum(fitted.side is not None for fitted in fits) <= 1
    values = planted("none")[0]
    assert 0 < np.median([fitted.scores(values, NEW).std() for fitted in fits]) < 0.15


@pytest.mark.parametrize("method", ["blend", "lasso"])
def test_genes_that_echo_a_covariate_add_nothing(method):
    values, plain, truth = planted("broad")
    outcome = Outcome("survival", plain.values, plain.time, 60 + 10 * truth[:, None])
    folds = outer_folds(own := outcome.take(OLD), 0)
    crossing = CrossFitting(values, outcome, OLD, folds, method, 0)
    held = crossing.held_out(fits := crossing.fits())
    clinical, genes, combined = (
        concordance(one, own, folds).value for one in (held.clinical, held.genes, held.combined)
    )
    assert genes > 0.65
    assert combined == pytest.approx(clinical, abs=0.02)
    assert fits[0].clinical == pytest.approx([0.1], abs=0.03)


def test_a_covariate_is_not_counted_again_in_the_genes():
    values, plain, truth = planted("broad")
    echo = truth + np.random.default_rng(1).normal(size=len(truth))
    outcome = Outcome("survival", plain.values, plain.time, echo[:, None])
    fitted = fit_model("blend", values, outcome, OLD, 0)
    combined = fitted.scores(values, NEW) + fitted.clinical * echo[NEW]
    assert np.polyfit(echo[NEW], combined, 1)[0] == pytest.approx(0.5, abs=0.15)
