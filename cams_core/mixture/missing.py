"""Missing values, drawn afresh in every sweep, so that the posterior rests on the observed ones.

Along each of a few directions, a gene with gaps has lost a share d of its information on theta.
The lost share is one more normal observation of precision d lambda, and what is lost of the
residuals is a chi-squared variable, so the complete z and W are drawn without the matrix itself.
"""

import math
from typing import NamedTuple

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import kernel


class Gaps(NamedTuple):
    """The genes that have missing values.

    Attributes:
        genes: Their indices.
        z: Shape (genes, p), their least-squares estimates, zero along wholly lost directions.
        within: Their observed residual sums of squares.
        lost_degrees: Residual degrees of freedom lost besides those of the directions.
        starts: Gene i has the directions from starts[i] up to starts[i + 1].
        directions: Shape (directions, p), unit vectors in the coordinates of z.
        losses: d for each direction.
    """

    genes: Ints
    z: Floats
    within: Floats
    lost_degrees: Floats
    starts: Ints
    directions: Floats
    losses: Floats


@kernel
def complete(
    z: Floats,
    within: Floats,
    gaps: Gaps,
    labels: Ints,
    thetas: Floats,
    precisions: Floats,
    rng: np.random.Generator,
) -> None:
    """Draw z and W of the genes with gaps, in place, given their parameters."""
    for index, gene in enumerate(gaps.genes):
        for j in range(z.shape[1]):
            z[gene, j] = gaps.z[index, j]
        within[gene] = gaps.within[index]
        if gaps.lost_degrees[index] > 0:
            within[gene] += 2 * rng.standard_gamma(gaps.lost_degrees[index] / 2) / precisions[gene]
        for row in range(gaps.starts[index], gaps.starts[index + 1]):
            loss = gaps.losses[row]
            gap = rng.standard_normal() / math.sqrt(loss * precisions[gene])
            for j in range(z.shape[1]):
                gap += gaps.directions[row, j] * (thetas[labels[gene], j] - gaps.z[index, j])
            within[gene] += loss * (1 - loss) * gap**2
            for j in range(z.shape[1]):
                z[gene, j] += loss * gap * gaps.directions[row, j]
