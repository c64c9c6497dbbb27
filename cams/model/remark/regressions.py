"""Univariable and multivariable regressions on a marker and the covariates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from cams.model.remark.documents import RegressionRow
from cams.reading.columns import column_categories
from cams.reading.dataset import Dataset
from cams_core.arrays import Floats
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import Z_95
from cams_core.prognosis.models import fit_terms
from cams_core.prognosis.proportional import proportional_hazards

_INFINITE = 30
"""A standard error per standard deviation from which an estimate is taken to be infinite."""


@dataclass(frozen=True)
class Variable:
    """A column's `terms`, shape (terms, patients), and the comparison that each one makes."""

    name: str
    comparisons: list[str]
    terms: Floats


def marker_variable(name: str, scores: Floats) -> list[Variable]:
    """Empty if it is constant."""
    if not np.ptp(scores):
        return []
    return [Variable(name, ["per standard deviation"], scores[None] / scores.std(ddof=1))]


def covariate_variables(dataset: Dataset, names: list[str], outcome: Outcome) -> list[Variable]:
    """`names` are those of the outcome's covariates. What is constant here is left out."""
    if outcome.covariates is None:
        return []
    columns: dict[str, dict[str, Floats]] = {}
    for name, values in zip(names, outcome.covariates.T, strict=True):
        owners = [own for own in dataset.clinical.columns if f"{name}=".startswith(f"{own}=")]
        columns.setdefault(max(owners, key=len), {})[name] = values
    variables = []
    for column, terms in columns.items():
        levels = {name.removeprefix(f"{column}="): v for name, v in terms.items() if np.ptp(v)}
        comparisons, design = ["per unit"], np.array(list(levels.values()))
        if levels and column not in terms:
            known = column_categories(dataset, column)
            against = known.levels[_reference(known.levels, known.counts, column, terms)]
            if design.sum(axis=0).all():  # Nobody here is of the reference level.
                against, design = next(iter(levels)), design[1:]
            comparisons = [f"{level} against {against}" for level in levels if level != against]
        if len(design):
            variables.append(Variable(column, comparisons, design))
    return variables


def _reference(levels: list[str], counts: Any, column: str, terms: dict[str, Floats]) -> int:
    """The commonest level that has no term."""
    return int(np.argmax(counts * [f"{column}={level}" not in terms for level in levels]))


def regression(
    variables: list[Variable], outcome: Outcome, analysis: str
) -> tuple[list[RegressionRow], float | None]:
    """One model of all `variables` within any strata, and its test of proportional hazards."""
    family, terms = outcome.family, np.vstack([one.terms for one in variables])
    fit = fit_terms(replace(outcome, covariates=None), terms[None])
    estimates, errors = fit.coefficients[0], fit.errors[0]
    finite = errors * terms.std(axis=1) < _INFINITE * family.loss_scale(outcome.values) ** 0.5
    owners = np.repeat(np.arange(len(variables)), [len(one.terms) for one in variables])
    drifts: list[float | None] = [None] * (len(variables) + 1)
    if family.timed and outcome.time is not None and finite.any():
        groups = [np.flatnonzero(finite & (owners == place)) for place in range(len(variables))]
        tested = {
            place: group.tolist()
            for place, group in enumerate([*groups, np.flatnonzero(finite)])
            if len(group)
        }
        found = proportional_hazards(
            outcome.time, outcome.values, terms, outcome.strata, list(tested.values())
        )
        for place, p in zip(tested, found, strict=True):
            drifts[place] = p
    rows = []
    for term, comparison in enumerate(text for one in variables for text in one.comparisons):
        numbers: dict[str, Any] = dict.fromkeys(["estimate", "lower", "upper", "p"])
        ends = estimates[term] + Z_95 * errors[term] * np.array([0, -1, 1]) if finite[term] else []
        # A ratio per unit of a tiny unit is beyond what a float holds.
        if len(ends) and not (family.has_events and np.abs(ends).max() > 700):
            p = 2 * ndtr(-abs(estimates[term]) / errors[term])
            numbers = dict(zip(numbers, [*family.effect(ends), p], strict=True))
        name, drift = variables[owners[term]].name, drifts[owners[term]]
        rows.append(
            RegressionRow(
                analysis=analysis,
                variable=name,
                comparison=comparison,
                p_proportional=drift,
                **numbers,
            )
        )
    return rows, drifts[-1]
