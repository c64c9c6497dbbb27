"""Expression from several studies, made comparable. Nothing here sees an outcome."""

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.prepare import MAX_MISSING

FEWEST_TO_SCALE = 10
"""A smaller study is only centred, since its standard deviations would be mostly noise."""
_BLOCK = 2048
_FOLLOWS, _LEAST_ELSEWHERE = 0.25, 0.25


def study_members(studies: Ints) -> list[Ints]:
    """The patients of each study, in the order of their codes."""
    return [np.flatnonzero(studies == study) for study in np.unique(studies)]


def study_share(groups: Bools, studies: Ints) -> Floats:
    """For groups by patients: the share of the variance of membership that lies between studies."""
    mean, parts = groups.mean(axis=1), study_members(studies)
    between = sum(len(part) * (groups[:, part].mean(axis=1) - mean) ** 2 for part in parts)
    return between / np.maximum(len(studies) * mean * (1 - mean), 1e-300)


def follows_studies(groups: Bools, studies: Ints | None) -> Bools:
    """Which groups the studies largely explain, or have a side that is nearly one study's own."""
    if studies is None:
        return np.zeros(len(groups), bool)
    follows, parts = study_share(groups, studies) > _FOLLOWS, study_members(studies)
    for side in (groups, ~groups):
        for part in parts:
            expected = side.sum(axis=1) * (1 - len(part) / len(studies))
            elsewhere = side.sum(axis=1) - side[:, part].sum(axis=1)
            # Beside a very large study, a small side can miss the others by chance.
            follows |= (elsewhere < _LEAST_ELSEWHERE * expected) & (expected >= 4)
    return follows


def in_all_studies(values: Floats, studies: Ints | None) -> Bools:
    """Which genes vary in every study that is large enough to tell; shape (genes,)."""
    shared = np.ones(len(values), bool)
    for part in [] if studies is None else study_members(studies):
        if len(part) >= FEWEST_TO_SCALE:
            own = values[:, part]
            shared &= np.fmax.reduce(own, axis=1) > np.fmin.reduce(own, axis=1)
    return shared


def standardised_within(expression: Floats, studies: Ints) -> Floats:
    """Each gene with one mean and one variance in every study, so that no cluster is a study.

    They are the gene's overall mean and its pooled within-study variance, so genes keep their
    units and their weights. A gene that a study lacks in more than `MAX_MISSING` of its patients
    is missing in that study, and stays in the others.

    Args:
        expression: (genes, patients), NaN where missing.
        studies: (patients,) Each patient's study.

    Returns:
        (genes, patients), float32.
    """
    result = np.empty(expression.shape, np.float32)
    members = study_members(studies)
    large = np.array([len(patients) >= FEWEST_TO_SCALE for patients in members])
    for start in range(0, len(expression), _BLOCK):
        block = np.array(expression[start : start + _BLOCK], float)
        counts, means, squares = np.empty((3, len(block), len(members)))
        with np.errstate(invalid="ignore", divide="ignore"):
            for study, patients in enumerate(members):
                part = block[:, patients]
                part[np.isnan(part).mean(axis=1) > MAX_MISSING] = np.nan
                block[:, patients] = part
                counts[:, study] = np.isfinite(part).sum(axis=1)
                means[:, study] = np.nansum(part, axis=1) / counts[:, study]
                squares[:, study] = np.nansum((part - means[:, [study]]) ** 2, axis=1)
            mean = (np.nansum(means * counts, axis=1) / counts.sum(axis=1))[:, None]
            pooled = (squares.sum(axis=1) / (counts - 1).clip(0).sum(axis=1))[:, None]
            varies = large & (squares > 1e-12)
            factors = np.where(varies, np.sqrt(pooled * (counts - 1) / squares), 1)
        for study, patients in enumerate(members):
            centred = block[:, patients] - means[:, [study]]
            result[start : start + _BLOCK, patients] = mean + centred * factors[:, [study]]
    return result
