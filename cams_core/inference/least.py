"""The specificity test's kernel: the genes whose z is largest on the least favourable scale."""

import numpy as np

from cams_core.arrays import Floats
from cams_core.compiling import loop, step
from cams_core.kernel import TILE, TOP


@step
def _least(z: float, scales: Floats, contrast: Floats, weights: Floats, floor: float) -> float:
    """A gene's smallest z in the direction of the first; it stops at `floor`."""
    least = abs(z)
    for scale in range(len(scales)):
        values = scales[scale]
        product, variance = np.float32(0), np.float32(1e-30)
        for i in range(len(values)):
            product += values[i] * contrast[i]
            variance += values[i] * values[i] * weights[i]
        least = min(least, (product if z > 0 else -product) / np.sqrt(variance))
        if least <= floor:
            break
    return least


@loop
def _keep_least(
    products: Floats,
    variances: Floats,
    other_scales: Floats,
    contrasts: Floats,
    weights: Floats,
    kept: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """Merge one tile's genes into what is `kept`. `floor` repeats the first column of `top`."""
    top, floor, squares, first = kept
    for gene in range(len(other_scales)):
        z, above = products[gene], 0
        scale = np.float32(1 / np.sqrt(variances[gene]) if variances[gene] > 0 else 0)
        for j in range(len(z)):
            z[j] *= scale
            squares[j] += z[j] * z[j]
            above += abs(z[j]) > floor[j]
        for j in range(len(z) if above else 0):
            if abs(z[j]) > floor[j]:
                least = _least(z[j], other_scales[gene], contrasts[j], weights, floor[j])
                if least > floor[j]:
                    for k in range(TOP - 1):
                        top[j, k] = min(top[j, k + 1], max(top[j, k], least))
                    top[j, TOP - 1] = max(top[j, TOP - 1], least)
                    floor[j] = top[j, 0]
                    if j == 0:
                        first[gene] = least


def top_least(
    tiles: Floats, other_scales: Floats, contrasts: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """With z = x'c / sqrt(sum w x^2), each contrast's `TOP` largest of the genes' least z.

    The other scales are looked at only where the first puts a gene among the largest so far.

    Args:
        tiles: The genes on the first scale.
        other_scales: Shape (genes, scales, patients).
        contrasts: Shape (contrasts, patients).
        weights: Shape (patients,).

    Returns:
        The largest, ascending, shape (contrasts, TOP); each contrast's sum of z^2 on the first
        scale; and for the first contrast every gene's least z, or 0 if it was never among them.
    """
    top, first = (
        np.zeros((len(contrasts), TOP), np.float32),
        np.zeros(len(other_scales), np.float32),
    )
    floor, squares = np.zeros((2, len(contrasts)), np.float32)
    for index, tile in enumerate(tiles):
        genes = slice(index * TILE, (index + 1) * TILE)
        sums, kept = (tile.T @ contrasts.T, weights @ tile**2), (top, floor, squares, first[genes])
        _keep_least(*sums, other_scales[genes], contrasts, weights, kept)
    return top, squares, first
