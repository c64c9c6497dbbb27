"""The numbers of a portable model: how they are made from a cohort, and how they score patients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cams_core.arrays import Bools, Floats, Ints
from cams_core.markers import separation
from cams_core.placement.centroids import fit_rule
from cams_core.placement.replication import coherence
from cams_core.placement.scaling import Reference, choose_anchors
from cams_core.prepare import Prepared
from cams_core.prognosis.lasso import LassoSignature

LEAST_SHARE = 0.5
"""Of the markers' weight, for a placement; and of the signature's, for a risk."""


@dataclass(frozen=True)
class LinearScore:
    """`intercept + weights @ (z[genes] - centres)`, for z of shape (genes, patients)."""

    genes: Ints
    weights: Floats
    centres: Floats
    intercept: float

    def share(self, z: Floats) -> Floats:
        """For each patient, the share of the weight that is on genes with a value."""
        sizes = np.abs(self.weights)
        return sizes @ np.isfinite(z[self.genes]) / max(sizes.sum(), 1e-300)

    def _sum(self, z: Floats) -> Floats:
        return self.weights @ np.nan_to_num(z[self.genes] - self.centres[:, None])

    def linear_predictor(self, z: Floats) -> Floats:
        """Missing genes stand at their centres. NaN for a patient who lacks too many."""
        return np.where(self.share(z) >= LEAST_SHARE, self.intercept + self._sum(z), np.nan)

    def p_member(self, z: Floats) -> Floats:
        """Missing markers leave the boundary where it is, and lower the confidence."""
        return expit(self.share(z) * self.intercept + self._sum(z))


@dataclass(frozen=True)
class Portable:
    """A group's model, whose genes are rows of the prepared matrix.

    Attributes:
        deviations: Shape (genes,): what makes a z of each row. NaN outside the model.
        membership: None for the whole cohort, as are the rule's `accuracy` and `coherence`.
        scale: The anchors in this cohort.
    """

    deviations: Floats
    membership: LinearScore | None
    accuracy: float | None
    coherence: float | None
    risk: LinearScore | None
    anchors: Ints
    scale: Reference


def make_portable(
    prepared: Prepared, members: Bools, signature: LassoSignature | None, seed: int
) -> Portable:
    """`members` has shape (patients,), and `signature` is their prognostic model."""
    values = prepared.values
    deviations = np.full(len(values), np.nan)

    def in_z(genes: Ints, weights: Floats, centres: Floats, intercept: float) -> LinearScore:
        deviations[genes] = own = values[genes].std(axis=1, dtype=float)
        return LinearScore(genes, weights * own, centres / own, intercept)

    membership = accuracy = together = risk = None
    effects = np.zeros(len(values))
    if not members.all():
        rule, effects = fit_rule(values, members, seed), separation(values, members).standardised[0]
        membership = in_z(rule.genes, rule.weights, rule.midpoints, rule.intercept)
        accuracy, together = rule.accuracy, coherence(values[rule.genes], membership.weights)
    if signature:
        risk = in_z(signature.genes, signature.coefficients, signature.means, signature.intercept)
    anchors = choose_anchors(effects, prepared.means, np.flatnonzero(np.isfinite(deviations)))
    uncentred = values[anchors] + prepared.means[anchors, None]
    scale = Reference.measured(uncentred, np.ones(len(anchors), bool))
    deviations[anchors] = scale.deviations
    return Portable(deviations, membership, accuracy, together, risk, anchors, scale)
