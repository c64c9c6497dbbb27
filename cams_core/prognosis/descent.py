"""Coordinate descent for one L1-penalised fit on a few genes (Friedman et al. 2010)."""

import numpy as np

from cams_core.arrays import Floats, Ints, kernel
from cams_core.outcome_families import COX, LINEAR

_RIDGE = 1e-4
"""Keeps the coefficient of a covariate finite when it separates the outcomes."""


@kernel
def derivatives(
    loss_code: int, eta: Floats, y: Floats, time: Floats, weight: Floats
) -> tuple[float, Floats, Floats]:
    """The weighted negative log likelihood, its negative gradient in eta, and its curvature.

    For the Cox model `time` ascends, ties follow Breslow, and the curvature is an upper bound.
    """
    count = len(eta)
    residual, curvature = np.empty(count), np.empty(count)
    loss = 0.0
    if loss_code == COX:
        top = eta.max()
        at_risk = np.empty(count)
        total = 0.0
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
        return loss, residual, curvature
    for i in range(count):
        if loss_code == LINEAR:
            fitted, variance = eta[i], 1.0
            loss += weight[i] * (y[i] - fitted) ** 2 / 2
        else:
            odds = np.exp(-abs(eta[i]))
            fitted = (1.0 if eta[i] > 0 else odds) / (1 + odds)
            variance = max(fitted * (1 - fitted), 1e-6)
            loss += weight[i] * (np.log1p(odds) + max(eta[i], 0.0) - y[i] * eta[i])
        residual[i], curvature[i] = weight[i] * (y[i] - fitted), weight[i] * variance
    return loss, residual, curvature


@kernel
def standardised(values: Floats, chosen: Ints, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """A row of ones and then the chosen rows at mean 0 and variance 1; their means and sds."""
    count = len(weight)
    rows = np.ones((len(chosen) + 1, count))
    means, deviations = np.empty(len(chosen)), np.empty(len(chosen))
    for j in range(len(chosen)):
        source, row = values[chosen[j]], rows[j + 1]
        mean = variance = 0.0
        for i in range(count):
            mean += weight[i] * source[i]
        for i in range(count):
            variance += weight[i] * (source[i] - mean) ** 2
        means[j] = mean
        deviations[j] = np.sqrt(variance) if variance > 1e-14 * mean * mean else np.inf
        factor = 1 / deviations[j]
        for i in range(count):
            row[i] = (source[i] - mean) * factor
    return rows, means, deviations


@kernel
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
            new = np.sign(pull) * max(abs(pull) - penalty, 0.0) / spread[j]
        step = new - beta[j]
        if step != 0:
            beta[j] = new
            row = weighted[j]
            for i in range(len(residual)):
                residual[i] -= step * row[i]
            largest = max(largest, spread[j] * step * step)
    return largest


@kernel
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
    size, count = rows.shape
    weighted, spread = np.empty_like(rows), np.empty(size)
    previous, best, moved = beta.copy(), np.inf, np.inf
    for _ in range(500):
        eta = np.dot(beta, rows)
        objective, residual, curvature = derivatives(loss_code, eta, y, time, weight)
        for j in range(1, size):
            objective += _RIDGE * beta[j] ** 2 / 2 if j < free else penalty * abs(beta[j])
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
        moved = _sweep(rows, weighted, spread, beta, residual, free, penalty, True)
        for _ in range(200):
            gain = _sweep(rows, weighted, spread, beta, residual, free, penalty, False)
            if gain < max(tolerance, moved / 100):
                break
    return eta, residual
