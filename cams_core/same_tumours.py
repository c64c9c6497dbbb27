"""Tumours that were measured in two studies, told by their profiles."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cams_core.arrays import Floats, Ints
from cams_core.lowrank import principal_axes
from cams_core.studies import FEWEST_TO_SCALE, study_members

FEWEST_GENES, _MOST_GENES, _AXES = 100, 1500, 20
_SAME, _SAME_Z, _NAMESAKE_Z = 0.5, 7, 4
"""A match must pass this correlation and this many null deviations; fewer if the ids agree."""
_BLOCK = 512


def same_tumours(values: Floats, studies: Ints, ids: Ints) -> Ints:
    """Pairs of samples from different studies that are one tumour; shape (pairs, 2).

    Two tumours of one subtype can correlate as much as one tumour on two platforms. So the main
    axes of variation are removed, and a match is two samples that are each other's nearest in
    what is left, and far nearer than other pairs.

    Args:
        values: Shape (genes, samples), NaN where missing.
        studies: Each sample's study.
        ids: A code for each sample's id.
    """
    parts = [part for part in study_members(studies) if len(part) >= FEWEST_TO_SCALE]
    if len(parts) < 2 or (profiles := _profiles(values, parts)) is None:
        return np.zeros((0, 2), int)
    samples = np.concatenate(parts)
    studies, ids = studies[samples], ids[samples]
    nearest, closeness, typical = [], [], []
    for start in range(0, len(samples), _BLOCK):
        alike = profiles[start : start + _BLOCK] @ profiles.T
        apart = studies[start : start + _BLOCK, None] != studies
        typical.append(np.median(np.abs(alike[apart])))
        alike[~apart] = -1
        nearest += alike.argmax(axis=1).tolist()
        closeness += alike.max(axis=1).tolist()
    own, other = np.arange(len(samples)), np.array(nearest)
    deviation = np.median(typical) / ndtri(0.75)
    needed = np.where(ids == ids[other], _NAMESAKE_Z * deviation, max(_SAME, _SAME_Z * deviation))
    matched = (other[other] == own) & (own < other) & (np.array(closeness) > needed)
    return samples[np.column_stack([own, other])[matched]]


def _profiles(values: Floats, parts: list[Ints]) -> Floats | None:
    """Samples by genes, at unit length. Ranks keep one rare amplicon from making a match."""
    spreads = pd.DataFrame({n: pd.DataFrame(values[:, p]).std(axis=1) for n, p in enumerate(parts)})
    usable = spreads[(spreads > 0).all(axis=1)]
    if len(usable) < FEWEST_GENES:
        return None
    chosen = values[usable.rank().sum(axis=1).nlargest(_MOST_GENES).index]
    ranks = [pd.DataFrame(chosen[:, part]).rank(axis=1) for part in parts]
    shares = np.hstack([own.sub(0.5).div(own.count(axis=1), axis=0) for own in ranks])
    z = np.nan_to_num(ndtri(shares)).astype(np.float32)
    z -= z.mean(axis=0)
    loadings, components = principal_axes(z, min(_AXES, min(z.shape) // 10))
    left = (z - loadings @ components).T
    return left / np.linalg.norm(left, axis=1, keepdims=True).clip(1e-12)
