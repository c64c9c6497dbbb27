"""The variable genes and their principal axes, from which programs and splits are made."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cams_core.arrays import Floats, Ints
from cams_core.lowrank import principal_axes
from cams_core.stages import checkpoint
from cams_core.studies import in_all_studies, study_members

MOST_GENES, COMPONENTS = 5000, 60
_FARTHEST_Z = 4
"""Clipping here keeps an outlying array from making an axis of its own."""
_BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class Axes:
    """The most variable genes, and their singular value decomposition.

    Attributes:
        genes: Their rows in the prepared matrix.
        deviations: Their standard deviations within studies.
        z: Genes by patients: standardised within each study, and clipped.
        loadings: Genes by components, orthonormal.
        components: Components by patients, so that `loadings @ components` approximates `z`.
    """

    genes: Ints
    deviations: Floats
    z: Floats
    loadings: Floats
    components: Floats


def standardised(values: Floats, studies: Ints | None = None) -> Floats:
    """Each row at mean 0 and variance 1 within each study; 0 in one where it is constant."""
    centred = _centred(values, studies)
    for patients in _parts(studies):
        part = centred[:, patients]
        deviations = np.sqrt(np.square(part).sum(axis=1) / max(part.shape[1] - 1, 1))
        varies = np.ptp(values[:, patients], axis=1) > 0
        centred[:, patients] = part / np.where(varies, deviations, np.inf)[:, None]
    return centred


def correlations(rows: ArrayLike, others: ArrayLike) -> Floats:
    """Rows by others, over the patients; 0 for a constant."""
    left, right = (standardised(np.asarray(part, np.float32)) for part in (rows, others))
    return left @ right.T / (left.shape[1] - 1)


def _parts(studies: Ints | None) -> list[slice | Ints]:
    if studies is None:
        return [slice(None)]
    return [*study_members(studies)]


def _centred(values: Floats, studies: Ints | None) -> Floats:
    checkpoint()
    centred = values.copy()
    for patients in _parts(studies):
        centred[:, patients] -= values[:, patients].mean(axis=1, keepdims=True)
    return centred


def _blocks(values: Floats) -> list[Floats]:
    return np.array_split(values, -(-values.size // _BLOCK_CELLS))


def find_axes(values: Floats, studies: Ints | None = None) -> Axes:
    """`values` is genes by patients without gaps, and `studies` has a code for each patient."""
    deviations = np.concatenate([_centred(block, studies).std(axis=1) for block in _blocks(values)])
    # A gene that some study lacks would make an axis of the platforms.
    shared = np.flatnonzero(in_all_studies(values, studies))
    genes = np.sort(shared[np.argsort(-deviations[shared], kind="stable")[:MOST_GENES]])
    z = values[genes]
    for block in _blocks(z):
        block[:] = _centred(standardised(block, studies).clip(-_FARTHEST_Z, _FARTHEST_Z), studies)
    return Axes(genes, deviations[genes], z, *principal_axes(z, COMPONENTS))
