"""Whether a subtype and its prognosis behave in a new cohort as they did where they were found."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cams_core.arrays import Bools, Floats, random_stream
from cams_core.outcome import Outcome
from cams_core.placement.scaling import MIN_ANCHORS, MIN_COHORT, standardise
from cams_core.prognosis.accuracy import Concordance, adjusted_concordance
from cams_core.streams import Stream

ALPHA = 0.05
DRAWS = 999
_LEAST_SIDE = 3
_LEAST_COHERENCE = 0.5
"""As a share of the coherence in the discovery cohort."""
_POOL = 2000
_SAME_SAMPLE = 0.95


def unit_genes(values: Floats) -> tuple[Floats, Bools]:
    """The genes that vary, centred and at unit length with gaps at 0, and which they are."""
    z = np.nan_to_num(standardise(values.astype(float)))
    lengths = np.linalg.norm(z, axis=1)
    return z[lengths > 0] / lengths[lengths > 0, None], lengths > 0


def _mean_correlation(unit: Floats, weights: Floats) -> Floats:
    """For each row of weights, over pairs of genes, each weighted by the product of theirs."""
    own = np.square(weights).sum(axis=-1)
    pairs = np.abs(weights).sum(axis=-1) ** 2 - own
    return (np.square(weights @ unit).sum(axis=-1) - own) / np.maximum(pairs, 1e-300)


def coherence(markers: Floats, weights: Floats) -> float | None:
    """The weighted mean correlation between markers, each turned so that it is high in members."""
    unit, varies = unit_genes(markers)
    return float(_mean_correlation(unit, weights[varies])) if len(unit) > 1 else None


def coherence_p(
    markers: Floats, weights: Floats, values: Floats, others: Bools, patients: Bools
) -> float | None:
    """The empirical p-value: how often random genes among `others` are as coherent.

    Real genes are the null, since an array's brightness alone makes all its genes correlate.
    """
    random = random_stream(0, Stream.COHERENCE)
    unit, varies = unit_genes(markers)
    drawn = np.sort(random.permutation(np.flatnonzero(others))[:_POOL])
    pool, _ = unit_genes(values[drawn][:, patients])
    if len(unit) < 2 or len(pool) < len(unit):
        return None
    padded = np.pad(weights[varies], (0, len(pool) - len(unit)))
    null = _mean_correlation(pool, random.permuted(np.tile(padded, (DRAWS, 1)), axis=1))
    return float(1 + (null >= _mean_correlation(unit, weights[varies])).sum()) / (DRAWS + 1)


@dataclass(frozen=True)
class Recurrence:
    """A subtype's markers in a new cohort. `replicates` is None if they cannot be judged."""

    coherence: float | None = None
    p: float | None = None
    split: bool = False
    replicates: bool | None = None


def recurrence(
    markers: Floats,
    weights: Floats,
    discovery_coherence: float,
    members: Bools,
    values: Floats,
    others: Bools,
    new: Bools,
) -> Recurrence:
    """Judge `markers`, shape (markers, patients), against the `others` among the rows of `values`.

    `members` and `new`, who alone are evidence, have shape (patients,).
    """
    if new.sum() < MIN_COHORT:
        return Recurrence()
    together = coherence(markers[:, new], weights)
    p = coherence_p(markers[:, new], weights, values, others, new)
    if together is None or p is None:
        return Recurrence(together)
    split = bool(_LEAST_SIDE <= members[new].sum() <= new.sum() - _LEAST_SIDE)
    # Some markers are chosen for a chance link with a pathway, which every cohort has.
    coherent = p <= ALPHA and together >= _LEAST_COHERENCE * discovery_coherence
    return Recurrence(together, p, split, coherent and split)


@dataclass(frozen=True)
class Transfer:
    """A fixed risk in a new cohort. `replicates` is None with too few members or events."""

    inside: Concordance | None
    outside: Concordance | None
    replicates: bool | None


def transfer(scores: Floats, outcome: Outcome, members: Bools, others: Bools) -> Transfer:
    """Judge `scores` among the members and among the others; all have shape (patients,)."""
    inside, outside = (adjusted_concordance(scores[x], outcome.take(x)) for x in (members, others))
    judged = outcome.take(members).enough
    return Transfer(inside, outside, inside.interval()[0] > 0.5 if inside and judged else None)


def validation_verdict(
    is_subtype: bool, recurs: bool | None, predicts: bool | None
) -> Literal["replicated", "subtype_only", "not_replicated", "placed"]:
    if recurs:
        return "replicated" if predicts else "subtype_only"
    if False in (recurs, predicts):
        return "not_replicated"
    return "replicated" if predicts and not is_subtype else "placed"


def fingerprints(anchors: Floats) -> list[str]:
    """For each sample, a short digest of the order of its anchors. No value can be read from it."""
    if len(anchors) < MIN_ANCHORS:
        return []
    orders = np.argsort(anchors.T, axis=1, kind="stable").astype("<u2")
    return [hashlib.sha256(order.tobytes()).hexdigest()[:10] for order in orders]


def seen_before(z: Floats, discovery_z: Floats) -> Bools:
    """Which new samples are discovery samples again, told by their values and not their ids."""
    shared = np.isfinite(z).any(axis=1)
    new, old = (np.nan_to_num(standardise(part[shared].T)) for part in (z, discovery_z))
    blocks = np.array_split(new, -(-len(new) // 512))
    return np.hstack([(part @ old.T).max(axis=1) for part in blocks]) / shared.sum() > _SAME_SAMPLE
