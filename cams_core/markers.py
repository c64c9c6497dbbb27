"""How far each gene sets a group of patients apart."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats
from cams_core.stages import checkpoint


@dataclass(frozen=True)
class Separation:
    """Shape (sets of patients, genes): the means inside and outside a group, and the pooled sd."""

    inside: Floats
    outside: Floats
    deviation: Floats

    @property
    def standardised(self) -> Floats:
        return (self.inside - self.outside) / self.deviation


def separation(values: Floats, members: Bools, among: Bools | None = None) -> Separation:
    """Compare members with the others in `values`, shape (genes, patients).

    Each row of `among`, shape (sets, patients), gives one comparison; by default of everyone.
    """
    checkpoint()
    among = np.ones((1, len(members)), bool) if among is None else among
    sides = np.vstack([among & members, among & ~members]).astype(np.float32)
    counts = np.maximum(sides.sum(axis=1, keepdims=True), 1)
    means = sides @ values.T / counts
    blocks = np.array_split(values, -(-len(values) // 2048))
    squares = np.hstack([among.astype(np.float32) @ np.square(block).T for block in blocks])
    within = squares - sum(np.split(counts * means**2, 2))
    # The floor keeps a gene that is constant on both sides from outweighing all the rest.
    within = np.maximum(within, 0.01 * squares) + np.float32(1e-30)
    degrees_of_freedom = np.maximum(among.sum(axis=1, keepdims=True) - 2, 1).astype(np.float32)
    return Separation(
        means[: len(among)], means[len(among) :], np.sqrt(within / degrees_of_freedom)
    )
