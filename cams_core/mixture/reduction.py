"""Each gene's least-squares fit: z ~ N(theta, I / lambda), and an independent sum of squares W.

The basis is turned so that the first q coordinates of theta are zero exactly when the tested
contrasts are. Genes that lack the same samples are fitted together.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.linalg import orth

from cams_core.arrays import Bools, Floats, Ints
from cams_core.mixture.layout import TOLERANCE
from cams_core.mixture.missing import Gaps
from cams_core.stages import checkpoint


@dataclass(frozen=True)
class Frame:
    """The coordinates in which genes are fitted.

    Attributes:
        nuisance: Shape (samples, terms), an orthonormal basis for what is projected out.
        basis: Shape (samples, p), an orthonormal basis for theta, the `tested` coordinates first.
        weights: Shape (effects, p), each reported effect as a combination of theta.
    """

    nuisance: Floats
    basis: Floats
    tested: int
    weights: Floats

    @property
    def residual_degrees(self) -> int:
        return len(self.basis) - self.nuisance.shape[1] - self.basis.shape[1]


@dataclass(frozen=True)
class Fits:
    """Least-squares fits. Arrays have shape (genes,) unless another is given.

    Attributes:
        z: Shape (genes, p), the estimates of theta.
        within: W, on `degrees` degrees of freedom.
        tested_squares: The hypothesis's sum of squares, on `tested_degrees` degrees of freedom.
        effect_variances: Shape (genes, effects), times lambda; NaN where not estimable.
        residuals: Shape (genes, samples), scaled to unit length, and zero where a value is missing.
        z_noise: Shape (p, p), the sum over genes of z's covariance times lambda.
        residual_scatter: Shape (samples, samples), its expectation if the noise is spherical.
    """

    z: Floats
    within: Floats
    degrees: Ints
    tested_squares: Floats
    tested_degrees: Ints
    effect_variances: Floats
    residuals: Floats
    z_noise: Floats
    residual_scatter: Floats
    gaps: Gaps


def turn_to_hypothesis(
    nuisance: Floats, basis: Floats, weights: Floats, tested_rows: list[int]
) -> Frame:
    tested = weights[tested_rows]
    _, singular, turn = np.linalg.svd(tested / np.linalg.norm(tested, axis=1, keepdims=True))
    turned = weights @ turn.T
    # Rounding would otherwise leave a null gene with an interval that just misses zero.
    turned[np.abs(turned) < 1e-10 * np.linalg.norm(turned, axis=1, keepdims=True)] = 0
    return Frame(nuisance, basis @ turn.T, int(np.sum(singular > TOLERANCE)), turned)


def spanned(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular value decomposition, without the directions that hold no information."""
    left, singular, right = np.linalg.svd(columns, full_matrices=False)
    kept = singular > 1e-6
    return left[:, kept], singular[kept], right[kept]


def by_pattern(values: Floats) -> Iterator[tuple[Ints, Bools]]:
    """The genes that lack the same samples, and a mask of the samples that they have."""
    seen = np.isfinite(values)
    gappy, patterns = ~seen.all(axis=1), np.full(len(values), len(values))
    patterns[gappy] = np.unique(np.packbits(seen[gappy], axis=1), axis=0, return_inverse=True)[1]
    for (rows,) in scipy.ndimage.value_indices(patterns).values():
        checkpoint()
        yield rows, seen[rows[0]]


def fit_genes(values: Floats, frame: Frame) -> Fits:
    """`values` has shape (genes, samples). Every gene must have a value in some sample."""
    genes, samples = values.shape
    p = frame.basis.shape[1]
    z, within, tested_squares = np.zeros((genes, p)), np.zeros(genes), np.zeros(genes)
    degrees, tested_degrees = np.zeros(genes, np.int64), np.zeros(genes, np.int64)
    effect_variances = np.zeros((genes, len(frame.weights)))
    residuals = np.zeros((genes, samples), np.float32)
    z_noise, scatter = np.zeros((p, p)), np.zeros((samples, samples))
    lost: dict[int, tuple[Floats, Floats]] = {}

    for rows, seen in by_pattern(values):
        y = values[rows].astype(float)
        y -= y[:, [seen.argmax()]]  # Exact for constant genes, which must give W = 0.
        y[:, ~seen] = 0
        nuisance = orth(frame.nuisance * seen[:, None], 1e-6)
        basis = frame.basis * seen[:, None]
        basis -= nuisance @ (nuisance.T @ basis)
        left, singular, right = spanned(basis)
        untested = spanned(basis[:, frame.tested :])[0]
        scores, inverse_root = y @ left, right / singular[:, None]
        fitted = np.hstack([nuisance, left])
        errors = y - (y @ fitted) @ fitted.T
        squares = np.vecdot(errors, errors)
        squares[squares <= 1e-20 * np.vecdot(y, y)] = 0

        z[rows], within[rows] = scores @ inverse_root, squares
        degrees[rows] = degrees_of_freedom = seen.sum() - nuisance.shape[1] - len(singular)
        tested_part = scores - scores @ (left.T @ untested) @ (untested.T @ left)
        tested_squares[rows] = np.vecdot(tested_part, tested_part)
        tested_degrees[rows] = len(singular) - untested.shape[1]
        unseen = np.linalg.norm(frame.weights - frame.weights @ right.T @ right, axis=1)
        effect_variances[rows] = np.where(
            unseen <= 1e-6 * np.linalg.norm(frame.weights, axis=1),
            ((frame.weights @ inverse_root.T) ** 2).sum(axis=1),
            np.nan,
        )
        z_noise += len(rows) * inverse_root.T @ inverse_root
        if (noisy := squares > 0).any():
            errors /= np.sqrt(np.where(noisy, squares, np.inf))[:, None]
            residuals[rows] = errors
            scatter += noisy.sum() / degrees_of_freedom * (np.diag(seen) - fitted @ fitted.T)
        if not seen.all():
            losses, directions = np.linalg.eigh(np.eye(p) - basis.T @ basis)
            losses[losses > 1 - 1e-12] = 1
            short = losses > 1e-9
            lost |= dict.fromkeys(rows.tolist(), (losses[short], directions.T[short]))

    gappy = np.array(sorted(lost), np.int64)
    partial = np.array([np.sum(lost[gene][0] < 1) for gene in gappy])
    gaps = Gaps(
        gappy,
        z[gappy],
        within[gappy],
        (frame.residual_degrees - degrees[gappy] - partial).astype(float),
        np.cumsum([0] + [len(lost[gene][0]) for gene in gappy]),
        np.vstack([np.empty((0, p))] + [lost[gene][1] for gene in gappy]),
        np.concatenate([np.empty(0)] + [lost[gene][0] for gene in gappy]),
    )
    return Fits(
        z,
        within,
        degrees,
        tested_squares,
        tested_degrees,
        effect_variances,
        residuals,
        z_noise,
        scatter,
        gaps,
    )
