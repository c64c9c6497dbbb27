"""The leading axes of a large cohort, in time and memory that are linear in genes and patients."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from cams_core.arrays import Bools, Floats, Ints
from cams_core.kernel import unit_tiles

_PASSES = 4


@dataclass(frozen=True)
class LowRank:
    """A symmetric matrix over patients, known by its leading axes, for use with `@` on either side.

    Attributes:
        axes: Orthonormal eigenvectors, shape (patients, rank).
        values: Their eigenvalues.
        rest: The eigenvalue of every other direction.
    """

    axes: Floats
    values: Floats
    rest: float

    __array_ufunc__ = None  # Makes NumPy leave `array @ self` to `__rmatmul__`.

    def __rmatmul__(self, rows: Floats | Bools) -> Floats:
        along = rows.astype(self.axes.dtype, copy=False) @ self.axes
        return self.rest * rows + along * (self.values - self.rest) @ self.axes.T

    def __matmul__(self, columns: Floats | Bools) -> Floats:
        along = columns.T.astype(self.axes.dtype, copy=False) @ self.axes
        return self.rest * columns + self.axes @ (along * (self.values - self.rest)).T

    def power(self, exponent: float, shift: float = 0) -> "LowRank":
        """(A + shift I) to this power."""
        return LowRank(
            self.axes, (self.values + shift) ** exponent, (self.rest + shift) ** exponent
        )


def leading_axes(tiles: Floats, patients: Ints, basis: Floats, rank: int) -> LowRank:
    """Z'Z of the patients' unit-length genes, strongest axis first, by subspace iteration.

    The other directions get the mean of the eigenvalues that are left, of those that can be above
    zero. scikit-learn's `randomized_svd` would need Z whole, and could not be interrupted.
    """
    varying = sum(int(np.count_nonzero(scale)) for _, scale in unit_tiles(tiles, patients, basis))
    dimension = min(varying, len(patients) - basis.shape[1])
    rank = min(rank, dimension // 2)
    if not rank:
        return LowRank(np.zeros((len(patients), 0), np.float32), np.zeros(0, np.float32), 1)
    image = np.random.default_rng(0).standard_normal((len(patients), rank), np.float32)
    for _ in range(_PASSES):
        span = qr(image, mode="economic", check_finite=False)[0]
        image = np.zeros(span.shape, np.float32)
        for unit, _ in unit_tiles(tiles, patients, basis):
            image += unit @ (unit.T @ span)
    values, vectors = np.linalg.eigh(span.T @ image)
    rest = float(max((varying - values.sum()) / (dimension - rank), 1e-4 * values[-1]))
    return LowRank(span @ vectors[:, ::-1], values[::-1].clip(rest), rest)
