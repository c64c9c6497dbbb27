"""Expression from several studies, made comparable. Nothing here sees an outcome."""

import numpy as np

from cams_core.arrays import Floats, Ints

FEWEST_TO_SCALE = 10
"""A smaller study is only centred, since its standard deviations would be mostly noise."""
_BLOCK = 2048


def standardised_within(expression: Floats, studies: Ints) -> Floats:
    """Each gene with one mean and one variance in every study, so that no cluster is a study.

    They are the gene's overall mean and its pooled within-study variance, so genes keep their
    units and their weights. A gene that some study never measured is missing throughout: filled
    in, it would mark that study's patients.

    Args:
        expression: (genes, patients), NaN where missing.
        studies: (patients,) Each patient's study.

    Returns:
        (genes, patients), float32.
    """
    result = np.empty(expression.shape, np.float32)
    members = [np.flatnonzero(studies == study) for study in np.unique(studies)]
    large = np.array([len(patients) >= FEWEST_TO_SCALE for patients in members])
    for start in range(0, len(expression), _BLOCK):
        block = np.array(expression[start : start + _BLOCK], float)
        counts, means, squares = np.empty((3, len(block), len(members)))
        with np.errstate(invalid="ignore", divide="ignore"):
            for study, patients in enumerate(members):
                part = block[:, patients]
                counts[:, study] = np.isfinite(part).sum(axis=1)
                means[:, study] = np.nansum(part, axis=1) / counts[:, study]
                squares[:, study] = np.nansum((part - means[:, [study]]) ** 2, axis=1)
            mean = np.average(means, axis=1, weights=counts + (counts == 0), keepdims=True)
            pooled = squares.sum(axis=1, keepdims=True) / (counts - 1).sum(axis=1, keepdims=True)
            varies = large & (squares > 1e-12)
            factors = np.where(varies, np.sqrt(pooled * (counts - 1) / squares), 1)
        for study, patients in enumerate(members):
            centred = block[:, patients] - means[:, [study]]
            result[start : start + _BLOCK, patients] = mean + centred * factors[:, [study]]
    return result
