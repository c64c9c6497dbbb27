"""The risk of an event by some time, and how well it is calibrated and tells patients apart.

Arrays have shape (patients,). Censoring is allowed for by inverse probability weights.
"""

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.likelihoods import CoxLikelihood
from cams_core.outcome import Outcome
from cams_core.prognosis.curves import at_risk, kaplan_meier


def median_follow_up(time: Floats, event: Floats) -> float | None:
    """By the reverse Kaplan-Meier method of Schemper and Smith (1996)."""
    return kaplan_meier(time, 1 - event).median


def risk_by(when: float, scores: Floats, known: Outcome, known_scores: Floats) -> Floats:
    """The risk at these log hazards, under Efron's baseline hazard of the `known` patients."""
    assert known.time is not None
    if not known.values.any():
        return np.zeros(len(scores))
    likelihood = CoxLikelihood(known.values, known.time, None)
    totals = likelihood.at(known_scores[None, None, likelihood.patients]).totals[0, 0]
    times = known.time[likelihood.patients][known.values[likelihood.patients] > 0]
    relative = known.family.risk(scores - known_scores.max())
    return -np.expm1(-(1 / totals[times <= when]).sum() * relative)


def held_out_risks(scores: Floats, outcome: Outcome, folds: Ints, when: float) -> Floats:
    """Each patient's probability of the event, with their stratum's baseline in the other folds.

    NaN where no such patient is left. A binary outcome takes no notice of `when`.
    """
    family, risks = outcome.family, np.full(len(scores), np.nan)
    strata = np.zeros(len(scores), int) if outcome.strata is None else outcome.strata
    for stratum, fold in np.unique([strata, folds], axis=1).T:
        held, others = (strata == stratum) & (folds == fold), (strata == stratum) & (folds != fold)
        if others.any() and family.timed:
            risks[held] = risk_by(when, scores[held], outcome.take(others), scores[others])
        elif others.any():
            level = family.intercept(outcome.values[others], scores[others])
            risks[held] = family.risk(level + scores[held])
    return risks


def observed_risk(time: Floats, event: Floats, when: float) -> tuple[float, float, float] | None:
    """One less Kaplan-Meier's estimate, with its 95% interval; None if follow-up ends before."""
    curve = kaplan_meier(time, event)
    step = np.searchsorted(curve.time, when, "right") - 1
    if curve.time[-1] < when and curve.survival[-1] > 0:
        return None
    if step < 0:
        return 0.0, 0.0, 0.0
    return 1 - curve.survival[step], 1 - curve.high[step], 1 - curve.low[step]


def censoring_weights(time: Floats, event: Floats, when: float) -> tuple[Floats, Floats]:
    """The weights of those with the event by `when`, and of those followed beyond it; else 0."""
    times, place = np.unique(time, return_inverse=True)
    # At a tie the event comes first, so its patient could no longer have been censored.
    exposed = at_risk(time, times) - np.bincount(place, event)
    uncensored = np.append(1, np.cumprod(1 - np.bincount(place, 1 - event) / exposed.clip(1)))
    then = uncensored[np.searchsorted(times, when, "right")]
    return (event > 0) * (time <= when) / uncensored[place], (time > when) / (then or 1)


def weighted_auc(scores: Floats, cases: Floats, controls: Floats) -> tuple[float, float]:
    """The cumulative/dynamic AUC of Uno et al. (2007), and its error if the weights are known."""
    place = np.unique(scores, return_inverse=True)[1]
    cases, controls = cases / cases.sum(), controls / controls.sum()

    def below(weights: Floats) -> Floats:
        tied = np.bincount(place, weights)
        return (np.cumsum(tied) - tied / 2)[place]

    auc = cases @ below(controls)
    influence = cases * (below(controls) - auc) + controls * (1 - below(cases) - auc)
    return float(auc), float(np.linalg.norm(influence))


def brier_score(risks: Floats | float, cases: Floats, controls: Floats) -> float:
    return float((cases * (1 - risks) ** 2 + controls * risks**2).mean())
