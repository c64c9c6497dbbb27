"""A rule that tells a subtype's patients from the others: the nearer centroid on its markers.

Every marker has its own small vote, so the rule survives the loss of some of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.markers import separation
from cams_core.prognosis.folds import FOLDS, deal, training_sets
from cams_core.streams import Stream
from cams_core.whitening import strongest

_MARKER_COUNTS = (5, 10, 20, 50, 100)
_SLACK = 0.01
"""More markers are safer on another platform, and are worth this much of the Brier score."""


@dataclass(frozen=True)
class Rule:
    """The log odds of membership are `intercept + weights @ (values[genes] - midpoints)`.

    Attributes:
        accuracy: The share of held-out patients whom it places rightly.
    """

    genes: Ints
    weights: Floats
    midpoints: Floats
    intercept: float
    accuracy: float


def fit_rule(values: Floats, members: Bools, seed: int) -> Rule:
    """Choose the number of markers, and calibrate the odds, on held-out patients.

    `values` has shape (genes, patients), and `members` (patients,).
    """
    folds = deal(random_stream(seed, Stream.PLACEMENT), members)
    apart = separation(values, members, training_sets(folds))
    effects = apart.standardised
    ranked = [strongest(row, max(_MARKER_COUNTS)) for row in effects]

    def axis(fit: int, count: int) -> tuple[Ints, Floats, Floats]:
        """Weights that put the two centroids one unit apart."""
        genes = ranked[fit][:count]
        effect, inside, outside = (a[fit, genes] for a in (effects, apart.inside, apart.outside))
        # Cubing lets strong markers outvote the many that chance has put on the list.
        weights = effect.astype(float) ** 3 / apart.deviation[fit, genes]
        return genes, weights / max(weights @ (inside - outside), 1e-30), (inside + outside) / 2

    rules, errors = [], []
    for count in _MARKER_COUNTS:
        position = np.empty(len(members))
        for fold in range(FOLDS):
            genes, weights, midpoints = axis(fold + 1, count)
            held_out = values[genes][:, folds == fold]
            position[folds == fold] = weights @ (held_out - midpoints[:, None])
        intercept, slope = _calibrate(position, members)
        chance = expit(intercept + slope * position)
        genes, weights, midpoints = axis(0, count)
        accuracy = float(np.mean((chance >= 0.5) == members))
        rules.append(Rule(genes, slope * weights, midpoints, intercept, accuracy))
        errors.append(np.mean((chance - members) ** 2))
    return rules[np.flatnonzero(np.array(errors) <= min(errors) + _SLACK)[-1]]


def _calibrate(position: Floats, members: Bools) -> tuple[float, float]:
    """A logistic curve with Platt's (1999) softened targets, which keep its slope finite."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and seldom needed.

    inside, outside = members.sum(), (~members).sum()
    target = np.where(members, (inside + 1) / (inside + 2), 1 / (outside + 2))
    # Each patient counts once as a member and once as not, weighted by the target.
    twice, classes = np.tile(position, 2)[:, None], np.repeat([1, 0], len(position))
    curve = LogisticRegression(C=1e10, solver="newton-cholesky", tol=1e-10)
    curve.fit(twice, classes, np.append(target, 1 - target))
    # A rule that fails on held-out patients must come out unsure, and never reversed.
    if curve.coef_.item() < 1e-3:
        return float(np.log(inside / outside)), 1e-3
    return curve.intercept_.item(), curve.coef_.item()
