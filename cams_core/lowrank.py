"""Leading axes by subspace iteration, in time and memory that are linear in genes and patients.

scikit-learn's `randomized_svd` needs its matrix whole, and cannot be interrupted.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from cams_core.arrays import Bools, Floats, Ints
from cams_core.kernel import unit_tiles
from cams_core.products import product

_PASSES, _SPARE_AXES = 4, 10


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


def leading_span(times: Callable[[Floats], Floats], start: Floats, passes: int) -> Floats:
    """An orthonormal basis of A^passes `start`, for the symmetric A that `times` multiplies by."""
    for _ in range(passes):
        start = _basis(times(start))
    return start


def _basis(columns: Floats) -> Floats:
    return qr(columns, mode="economic", check_finite=False)[0]


def principal_axes(values: Floats, count: int) -> tuple[Floats, Floats]:
    """Genes by components, and components by patients; fewer if the rank is lower.

    This is Halko, Martinsson and Tropp's (2011) randomised SVD. Each axis's largest loading is
    positive.
    """
    wide = len(values) < values.shape[1]
    tall = values.T if wide else values
    count = min(count, tall.shape[1])
    start = np.random.RandomState(0).normal(size=(tall.shape[1], count + _SPARE_AXES))
    span = leading_span(
        lambda span: product(tall.T, product(tall, span)),
        start.astype(values.dtype),
        7 if 10 * count < tall.shape[1] else _PASSES,
    )
    basis = _basis(product(tall, span))
    short, sizes, turn = np.linalg.svd(product(tall.T, basis), full_matrices=False)
    kept = np.flatnonzero(sizes[:count] > 1e-3 * sizes[0])
    short, long = short[:, kept], basis @ turn[kept].T
    loadings, scores = (short, long) if wide else (long, short)
    signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), kept])
    return loadings * signs, np.ascontiguousarray((scores * signs * sizes[kept]).T)


def leading_axes(tiles: Floats, patients: Ints, basis: Floats, rank: int) -> LowRank:
    """Z'Z of the patients' unit-length genes, strongest axis first.

    The other directions get the mean of the eigenvalues that are left, of those that can be above
    zero.
    """
    varying = sum(int(np.count_nonzero(scale)) for _, scale in unit_tiles(tiles, patients, basis))
    dimension = min(varying, len(patients) - basis.shape[1])
    rank = min(rank, dimension // 2)
    if not rank:
        return LowRank(np.zeros((len(patients), 0), np.float32), np.zeros(0, np.float32), 1)

    def times(span: Floats) -> Floats:
        image = np.zeros(span.shape, np.float32)
        for unit, _ in unit_tiles(tiles, patients, basis):
            image += unit @ (unit.T @ span)
        return image

    start = np.random.default_rng(0).standard_normal((len(patients), rank), np.float32)
    span = leading_span(times, start, _PASSES - 1)
    values, vectors = np.linalg.eigh(span.T @ times(span))
    rest = float(max((varying - values.sum()) / (dimension - rank), 1e-4 * values[-1]))
    return LowRank(span @ vectors[:, ::-1], values[::-1].clip(rest), rest)
