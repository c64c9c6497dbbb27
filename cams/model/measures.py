"""Accuracy figures and curves as documents, and in words."""

import numpy as np
from scipy.special import chdtrc

from cams.model.documents import (
    Accuracy,
    NestedAccuracy,
    Prognosis,
    RiskGroup,
    Roc,
    SurvivalComparison,
    SurvivalCurve,
)
from cams_core.arrays import Bools, Floats, Ints
from cams_core.outcome import Outcome
from cams_core.outcome_families import OutcomeFamily
from cams_core.prognosis.accuracy import Concordance
from cams_core.prognosis.curves import at_risk, hazard_ratio, kaplan_meier, log_rank
from cams_core.prognosis.folds import FOLD_DEPENDENCE
from cams_core.prognosis.nested import NestedFigures


def accuracy(
    figure: Concordance | None, family: OutcomeFamily, inflation: float = 1
) -> Accuracy | None:
    if figure is None:
        return None
    low, high = figure.interval(inflation)
    return Accuracy(
        measure=family.measure,
        value=figure.value,
        low=low,
        high=high,
        patients=figure.patients,
        pairs=figure.pairs,
    )


def spelled(figure: Accuracy) -> str:
    name = "an AUC" if figure.measure == "auc" else "a concordance"
    return f"{name} of {figure.value:.2f} (95% interval {figure.low:.2f} to {figure.high:.2f})"


def whole_cohort_sentence(figure: Accuracy) -> str:
    return (
        f"In cross-validation on all {figure.patients:,} patients, the whole cohort's model has "
        f"{spelled(figure)}."
    )


def members_sentence(own: Accuracy, whole: Accuracy) -> str:
    """The end of a sentence that says which subtypes these are."""
    return (
        f"the {own.patients:,} held-out members are predicted with {spelled(own)}, and by the "
        f"whole cohort's model with {whole.value:.2f}."
    )


def subtype_sentence(prognosis: Prognosis, nested: NestedAccuracy, adjusted: bool = False) -> str:
    """The accuracy of this subtype's model, `adjusted` for covariates, or that it has none."""
    chosen = (
        f"In nested cross-validation, {prognosis.folds_agreeing} of {len(nested.fold_ranks)} folds "
        f"chose {prognosis.subtype_id} or a group like it"
    )
    if prognosis.chosen_by_folds and nested.subtype and nested.whole_cohort:
        beyond = " This counts only what the covariates do not explain." * adjusted
        return f"{chosen}, and {members_sentence(nested.subtype, nested.whole_cohort)}{beyond}"
    return f"{chosen}. Its model has no accuracy to report until it is tried in another cohort."


def nested_accuracy(figures: NestedFigures, family: OutcomeFamily, choices: Ints) -> NestedAccuracy:
    """`choices` holds the row of each fold's subtype, or -1."""
    subtype, whole, everyone = (
        accuracy(figure, family, FOLD_DEPENDENCE)
        for figure in (figures.subtype, figures.whole_cohort, figures.everyone)
    )
    parts = [whole_cohort_sentence(everyone)] if everyone else []
    if subtype and whole:
        parts.append(
            f"Where each fold picks its own best subtype, {members_sentence(subtype, whole)}"
        )
    else:
        parts.append("Too few patients and events fall in the folds' subtypes to judge theirs.")
    sentence = " ".join(parts)
    return NestedAccuracy(
        sentence=sentence,
        subtype=subtype,
        whole_cohort=whole,
        whole_cohort_everyone=everyone,
        coverage=figures.coverage,
        fold_ranks=[row + 1 or None for row in choices.tolist()],
    )


def roc(risk: Floats, outcome: Outcome) -> Roc | None:
    if not outcome.family.has_roc or len(np.unique(outcome.values)) < 2:
        return None
    from sklearn.metrics import roc_curve  # Slow to import, and seldom needed.

    false, true, _ = roc_curve(outcome.values, risk, drop_intermediate=False)
    return Roc(false_positive_rate=false.tolist(), true_positive_rate=true.tolist())


def survival_comparison(poor: Bools, outcome: Outcome) -> SurvivalComparison | None:
    """Curves of the patients who have a time; None if there are none."""
    if outcome.time is None or not (timed := np.isfinite(outcome.time)).any():
        return None
    time, poor, outcome = outcome.time[timed], poor[timed], outcome.take(timed)
    event, ticks = outcome.values, round_times(float(time.max()))
    groups: dict[RiskGroup, Bools] = {"good": ~poor, "poor": poor}
    chi_square = log_rank(time, event, poor, outcome.strata)
    ratio = hazard_ratio(time, event, poor, outcome.covariates, outcome.strata) or (None,) * 3
    return SurvivalComparison(
        curves=[_curve(name, time[g], event[g], ticks) for name, g in groups.items() if g.any()],
        ticks=ticks.tolist(),
        log_rank_chi_square=chi_square,
        log_rank_p=None if chi_square is None else chdtrc(1, chi_square),
        hazard_ratio=ratio[0],
        hazard_ratio_low=ratio[1],
        hazard_ratio_high=ratio[2],
    )


def round_times(last: float, most: int = 7) -> Floats:
    """From 0, up to `most` multiples of 1, 2 or 5 times a power of ten."""
    if last <= 0:
        return np.zeros(1)
    steps = 10 ** np.floor(np.log10(last / (most - 1))) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(last < most * steps)]
    return np.round(step * np.arange(last // step + 1), 12)


def _curve(group: RiskGroup, time: Floats, event: Floats, ticks: Floats) -> SurvivalCurve:
    curve = kaplan_meier(time, event)
    return SurvivalCurve(
        group=group,
        patients=len(time),
        events=int(event.sum()),
        median=curve.median,
        time=[0, *curve.time.tolist()],
        survival=[1, *curve.survival.tolist()],
        low=[1, *curve.low.tolist()],
        high=[1, *curve.high.tolist()],
        censored=[0, *curve.censored.tolist()],
        at_risk=at_risk(time, ticks).tolist(),
    )
