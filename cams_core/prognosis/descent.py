"""Coordinate descent for one L1-penalised fit on a few genes (Friedman et al. 2010)."""

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import loop, step
from cams_core.outcome_families import COX, LINEAR

_RIDGE = 1e-4
"""Keeps the coefficient of a covariate finite when it separates the outcomes."""


def derivatives(
    loss_code: int, eta: Floats, y: Floats, time: Floats, weight: Floats
) -> tuple[float, Floats, Floats]:
    """The weighted negative log likelihood, its negative gradient in eta, and its curvature.

    For the Cox model `time` ascends, ties follow Breslow, and the curvature is an upper bound.
    """
    residual, curvature = np.empty((2, len(eta)))
    return _derivatives(loss_code, eta, y, time, weight, residual, curvature), residual, curvature


@loop
def _derivatives(
    loss_code: int,
    eta: Floats,
    y: Floats,
    time: Floats,
    weight: Floats,
    residual: Floats,
    curvature: Floats,
) -> float:
    count, loss = len(eta), 0.0
    if loss_code == COX:
        top, total, at_risk = eta[0], 0.0, residual  # Each is read before it is overwritten.
        for i in range(count):
            top = eta[i] if eta[i] > top else top
        for i in range(count - 1, -1, -1):
            curvature[i] = weight[i] * np.exp(eta[i] - top)
            total += curvature[i]
            at_risk[i] = total
        baseline, start = 0.0, 0
        for end in range(1, count + 1):
            if end < count and time[end] == time[start]:
                continue
            for i in range(start, end):
                if weight[i] * y[i] > 0:
                    baseline += weight[i] / at_risk[start]
                    loss += weight[i] * (np.log(at_risk[start]) + top - eta[i])
            for i in range(start, end):
                curvature[i] *= baseline
                residual[i] = weight[i] * y[i] - curvature[i]
            start = end
        return loss
    for i in range(count):
        if loss_code == LINEAR:
            fitted, variance = eta[i], 1.0
            loss += weight[i] * (y[i] - fitted) * (y[i] - fitted) / 2
        else:
            odds = np.exp(-abs(eta[i]))
            fitted = (1.0 if eta[i] > 0 else odds) / (1 + odds)
            variance = max(fitted * (1 - fitted), 1e-6)
            loss += weight[i] * (np.log1p(odds) + max(eta[i], 0.0) - y[i] * eta[i])
        residual[i], curvature[i] = weight[i] * (y[i] - fitted), weight[i] * variance
    return loss


def standardised(values: Floats, chosen: Ints, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """A row of ones and then the chosen rows at mean 0 and variance 1; their means and sds."""
    rows, (means, deviations) = np.empty((len(chosen) + 1, len(weight))), np.empty((2, len(chosen)))
    rows[0] = 1
    _standardise(values, chosen, weight, rows, means, deviations)
    return rows, means, deviations


@loop
def _standardise(
    values: Floats, chosen: Ints, weight: Floats, rows: Floats, means: Floats, deviations: Floats
) -> None:
    count = len(weight)
    for j in range(len(chosen)):
        source, row = values[chosen[j]], rows[j + 1]
        mean = variance = 0.0
        for i in range(count):
            mean += weight[i] * source[i]
        for i in range(count):
            variance += weight[i] * (source[i] - mean) * (source[i] - mean)
        means[j] = mean
        deviations[j] = np.sqrt(variance) if variance > 1e-14 * mean * mean else np.inf
        factor = 1 / deviations[j]
        for i in range(count):
            row[i] = (source[i] - mean) * factor


@step
def _sweep(
    rows: Floats,
    weighted: Floats,
    spread: Floats,
    beta: Floats,
    residual: Floats,
    free: int,
    penalty: float,
    everything: bool,
) -> float:
    """Update each coefficient, or each that is not 0, once. Returns the largest gain."""
    largest = 0.0
    for j in range(len(beta)):
        if spread[j] == 0 or not (everything or beta[j] != 0):
            continue
        row = rows[j]
        pull = 0.0
        for i in range(len(residual)):
            pull += row[i] * residual[i]
        pull += spread[j] * beta[j]
        if j < free:
            new = pull / (spread[j] + (_RIDGE if j else 0.0))
        else:
            new = (max(pull - penalty, 0.0) - max(-pull - penalty, 0.0)) / spread[j]
        change = new - beta[j]
        if change != 0:
            beta[j] = new
            row = weighted[j]
            for i in range(len(residual)):
                residual[i] -= change * row[i]
            largest = max(largest, spread[j] * change * change)
    return largest


def descend(
    loss_code: int,
    rows: Floats,
    free: int,
    beta: Floats,
    y: Floats,
    time: Floats,
    weight: Floats,
    penalty: float,
    tolerance: float,
) -> tuple[Floats, Floats]:
    """Move `beta` to the optimum; its first `free` terms have no L1 penalty.

    Returns every patient's linear predictor and weighted residual.
    """
    by_patient, by_term = np.empty((3, len(y))), np.array([beta, beta])
    problem = loss_code, rows, free, beta, y, time, weight, penalty, tolerance
    _descend(*problem, by_patient, by_term, np.empty_like(rows))
    return by_patient[0], by_patient[1]


@loop
def _descend(
    loss_code: int,
    rows: Floats,
    free: int,
    beta: Floats,
    y: Floats,
    time: Floats,
    weight: Floats,
    penalty: float,
    tolerance: float,
    by_patient: Floats,
    by_term: Floats,
    weighted: Floats,
) -> None:
    size, count = rows.shape
    eta, residual, curvature = by_patient[0], by_patient[1], by_patient[2]
    previous, spread, best, moved = by_term[0], by_term[1], np.inf, np.inf
    for _ in range(500):
        for i in range(count):
            eta[i] = beta[0]
        for j in range(1, size):
            coefficient, row = beta[j], rows[j]
            if coefficient != 0:
                for i in range(count):
                    eta[i] += coefficient * row[i]
        objective = _derivatives(loss_code, eta, y, time, weight, residual, curvature)
        for j in range(1, size):
            objective += _RIDGE * beta[j] * beta[j] / 2 if j < free else penalty * abs(beta[j])
        if not objective <= best + tolerance:  # The quadratic model overshot.
            for j in range(size):
                beta[j] = (beta[j] + previous[j]) / 2
            continue
        if moved < tolerance:
            break
        best = objective
        for j in range(size):
            previous[j], total = beta[j], 0.0
            for i in range(count):
                weighted[j, i] = curvature[i] * rows[j, i]
                total += weighted[j, i] * rows[j, i]
            spread[j] = total
        # Each quadratic model is solved only as closely as it is likely to be right.
        for sweep in range(201):
            gain = _sweep(rows, weighted, spread, beta, residual, free, penalty, sweep == 0)
            if sweep == 0:
                moved = gain
            elif gain < max(tolerance, moved / 100):
                break
