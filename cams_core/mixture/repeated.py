"""Gene tests for repeated measures: a linear mixed model with a random intercept for each subject.

Each gene's residuals split into a stratum between subjects and one within them, whose mean squares
are moderated separately. A contrast's variance is a weighted sum of the two, with Satterthwaite's
degrees of freedom. One correlation for all genes would call those, such as sex genes, that differ
most from subject to subject.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, fdtrc

from cams_core.arrays import Floats
from cams_core.mixture.moderated import moderate
from cams_core.mixture.reduction import Frame, by_pattern, fit_genes, spanned

WITHIN_SUBJECTS = 0.1
"""A contrast that gives the between-subject mean square less weight than this is within them."""


def _outside(columns: Floats, basis: Floats) -> Floats:
    return columns - basis @ (basis.T @ columns)


def _contrasts(values: Floats, frame: Frame, subjects: Floats) -> tuple[Floats, Floats, Floats]:
    """The tested space as independent contrasts, and each one's weight on the between stratum.

    Returns their squares and weights, shape (genes, tested) with NaN for those that missing values
    took, and the reported effects' weights, shape (genes, effects).
    """
    squares, weights = np.full((2, len(values), frame.tested), np.nan)
    of_effects = np.empty((len(values), len(frame.weights)))
    for rows, seen in by_pattern(values):
        model, own = np.hstack([frame.basis, frame.nuisance])[seen], subjects[seen]
        untested = spanned(model[:, frame.tested :])[0]
        tested = spanned(_outside(model[:, : frame.tested], untested))[0]
        # The between stratum's mean square holds the subjects' variance this many times.
        sizes = spanned(_outside(own, np.hstack([untested, tested])))[1]
        times = np.mean(sizes**2) if len(sizes) else 1
        loads, turn = np.linalg.eigh(tested.T @ own @ own.T @ tested)
        squares[rows, : len(loads)] = (values[rows][:, seen] @ tested @ turn) ** 2
        weights[rows, : len(loads)] = loads.clip(0) / times
        estimators = frame.weights @ np.linalg.pinv(model, 1e-6)[: frame.basis.shape[1]]
        lengths = np.maximum(np.sum(estimators**2, axis=1), 1e-30)
        of_effects[rows] = np.sum((estimators @ own) ** 2, axis=1) / lengths / times
    return squares, weights, of_effects


def _between(frame: Frame, subjects: Floats) -> Floats:
    """An orthonormal basis for the residuals between subjects."""
    return spanned(_outside(subjects, np.hstack([frame.nuisance, frame.basis])))[0]


def residual_strata(
    residuals: Floats, frame: Frame, subjects: Floats | None
) -> list[tuple[Floats, int]]:
    """The unit residuals in each stratum, shape (genes, samples), with its degrees of freedom."""
    if subjects is None:
        return [(residuals, frame.residual_degrees)]
    stratum = _between(frame, subjects)
    between, count = residuals @ stratum @ stratum.T, stratum.shape[1]
    return [
        (part / np.linalg.norm(part, axis=1, keepdims=True).clip(1e-6), degrees)
        for part, degrees in [
            (between, count),
            (residuals - between, frame.residual_degrees - count),
        ]
    ]


def mixed_tests(
    values: Floats, frame: Frame, subjects: Floats, scales: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each effect's noise variance (genes, effects), and the genes' degrees of freedom, F and p.

    `subjects` has shape (samples, subjects), and `scales` are those of `moderate`.
    """
    model, stratum = np.hstack([frame.nuisance, frame.basis]), _between(frame, subjects)
    count = stratum.shape[1]
    fits = fit_genes(values, Frame(model, stratum, count, np.empty((0, count))))
    within = moderate(fits, scales)
    between = moderate(
        replace(fits, within=fits.tested_squares, degrees=fits.tested_degrees), scales
    )

    def satterthwaite(weights: Floats) -> tuple[Floats, Floats]:
        a, b = (
            weights * between.variances[:, None],
            (1 - weights).clip(0) * within.variances[:, None],
        )
        spread = a**2 / between.degrees[:, None] + b**2 / within.degrees[:, None]
        return a + b, (a + b) ** 2 / spread

    squares, weights, of_effects = _contrasts(values, frame, subjects)
    variances, degrees = satterthwaite(weights)
    t_squared = squares / variances
    # An F test of the contrasts within subjects and one of the others, joined by Fisher's method.
    log_p, tests = np.zeros((2, len(values)))
    for part in (weights < WITHIN_SUBJECTS, weights >= WITHIN_SUBJECTS):
        size = np.maximum(part.sum(axis=1), 1)
        fewest = np.min(degrees, axis=1, where=part, initial=1e6)
        p = fdtrc(size, fewest, np.sum(t_squared, axis=1, where=part) / size)
        log_p += np.log(np.maximum(p, 1e-300))
        tests += part.any(axis=1)
    variances, degrees = satterthwaite(of_effects)
    return (
        variances,
        degrees.min(axis=1),
        np.nanmean(t_squared, axis=1),
        chdtrc(2 * tests, -2 * log_p),
    )
