"""The numbers of a portable model: how they are made from a cohort, and how they score patients."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from cams_core.arrays import Bools, Floats, Ints
from cams_core.markers import separation
from cams_core.placement.centroids import fit_rule
from cams_core.placement.replication import coherence
from cams_core.placement.scaling import Reference, choose_anchors
from cams_core.prepare import Prepared
from cams_core.prognosis.lasso import LassoSignature
from cams_core.prognosis.models import LIMIT, BoundedSignature, Fitted, bounded

LEAST_SHARE = 0.5
"""Of the markers' weight, for a placement; and of the signature's, for a risk."""


@dataclass(frozen=True)
class LinearScore:
    """`intercept + weights @ (z[genes] - centres)`, for z of shape (genes, patients).

    With a `limit`, z is `bounded` first.
    """

    genes: Ints
    weights: Floats
    centres: Floats
    intercept: float
    limit: float | None = None

    def share(self, z: Floats) -> Floats:
        """For each patient, the share of the weight that is on genes with a value."""
        sizes = np.abs(self.weights)
        return sizes @ np.isfinite(z[self.genes]) / max(sizes.sum(), 1e-300)

    def _sum(self, z: Floats) -> Floats:
        z = bounded(z[self.genes], self.limit) if self.limit else z[self.genes]
        return self.weights @ np.nan_to_num(z - self.centres[:, None])

    def linear_predictor(self, z: Floats, least: float = LEAST_SHARE) -> Floats:
        """Missing genes stand at their centres. NaN where under `least` of the weight is left."""
        return np.where(self.share(z) >= least, self.intercept + self._sum(z), np.nan)

    def difference(self, z: Floats, rule: "LinearScore") -> Floats:
        """This score for the patients whom `rule` puts inside, and 0 for the others."""
        return (rule.p_member(z) > 0.5) * self._sum(z)

    def p_member(self, z: Floats) -> Floats:
        """Missing markers leave the boundary where it is, and lower the confidence."""
        return expit(self.share(z) * self.intercept + self._sum(z))


@dataclass(frozen=True)
class Portable:
    """A group's model, whose genes are rows of the prepared matrix.

    Attributes:
        deviations: Shape (genes,): what makes a z of each row. NaN outside the model.
        membership: None for the whole cohort, as are the rule's `accuracy` and `coherence`.
        side: The rule and the difference of a risk that depends on a subtype.
        scale: The anchors in this cohort.
    """

    deviations: Floats
    membership: LinearScore | None
    accuracy: float | None
    coherence: float | None
    risk: LinearScore | None
    side: tuple[LinearScore, LinearScore] | None
    anchors: Ints
    scale: Reference


def make_portable(prepared: Prepared, members: Bools, fitted: Fitted | None, seed: int) -> Portable:
    """`members` has shape (patients,), and `fitted` is their prognostic model."""
    values = prepared.values
    deviations = np.full(len(values), np.nan)

    def in_z(genes: Ints, weights: Floats, centres: Floats, intercept: float) -> LinearScore:
        deviations[genes] = own = values[genes].std(axis=1, dtype=float)
        return LinearScore(genes, weights * own, centres / own, intercept)

    def exported(one: LassoSignature) -> LinearScore:
        score = in_z(one.genes, one.coefficients, one.means, one.intercept)
        if isinstance(one, BoundedSignature):
            return replace(score, centres=one.centres, limit=LIMIT)
        return score

    membership = accuracy = together = risk = side = None
    effects = np.zeros(len(values))
    if not members.all():
        rule, effects = fit_rule(values, members, seed), separation(values, members).standardised[0]
        membership = in_z(rule.genes, rule.weights, rule.midpoints, rule.intercept)
        accuracy, together = rule.accuracy, coherence(values[rule.genes], membership.weights)
    taken = np.isfinite(deviations)
    if fitted:
        more = [fitted.side.rule, fitted.side.difference] if fitted.side else []
        risk, *parts = map(exported, (fitted.signature, *more))
        side = (parts[0], parts[1]) if parts else None
        if fitted.penalty is None:  # A blend may weigh every gene, so its lightest must do.
            effects[risk.genes] = np.hypot(effects[risk.genes], risk.weights)
        else:
            taken[risk.genes] = True
    anchors = choose_anchors(effects, prepared.means, np.flatnonzero(taken))
    uncentred = values[anchors] + prepared.means[anchors, None]
    scale = Reference.measured(uncentred, np.ones(len(anchors), bool))
    deviations[anchors] = scale.deviations
    return Portable(deviations, membership, accuracy, together, risk, side, anchors, scale)
