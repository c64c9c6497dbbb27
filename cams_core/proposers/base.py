"""The interface of a proposer, and what it is given."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.candidates import Candidates
from cams_core.compiling import loop
from cams_core.errors import InputError
from cams_core.kernel import TILE, to_tiles
from cams_core.lowrank import LowRank
from cams_core.once import once
from cams_core.overlap import distinct_splits
from cams_core.prepare import MIN_GENES, Prepared
from cams_core.products import product
from cams_core.proposers.fitting import centred
from cams_core.ranks import normal_scores
from cams_core.settings import SearchSettings
from cams_core.stages import checkpoint
from cams_core.streams import Stream
from cams_core.whitening import strongest, whitened_cohort

CHUNK_GENES = 1600
MAX_CHUNK_GENES = 10_000
MARKER_Z = 3.0
"""A gene counts towards a group's structure once its whitened z passes this."""
IDENTIFIER_Z = 3.5
_RIDGE = 0.05
_SMALL_MODULE = 10.0
"""A module of a few dozen genes has about this eigenvalue. Where genes are few for the patients
it would stand out among the eigenvalues, and must not be whitened away."""


def chunk_count(genes: int, settings: SearchSettings) -> int:
    return settings.chunks or max(1, round(genes / CHUNK_GENES))


class Proposer(Protocol):
    """Proposes candidates in independent shards."""

    def count(self) -> int:
        """The number of shards."""
        ...

    def propose(self, index: int) -> Candidates:
        """One shard's candidates, each with at least `space.min_patients` members."""
        ...


class Space:
    """The expression of all patients, and the views of it that proposers share."""

    def __init__(self, prepared: Callable[[], Prepared], settings: SearchSettings) -> None:
        self._prepared = prepared
        self.settings = settings

    @property
    def values(self) -> Floats:
        """Centred genes by patients."""
        return self._prepared().values

    @property
    def min_patients(self) -> int:
        return self.settings.smallest_subtype(self.values.shape[1])

    @property
    def chunks(self) -> int:
        genes = len(self.values)
        chunks = chunk_count(genes, self.settings)
        if genes > chunks * MAX_CHUNK_GENES:
            raise InputError(
                f"The parameter 'chunks' cannot be {chunks} for {genes:,} genes: a chunk holds at "
                f"most {MAX_CHUNK_GENES:,}. Use at least {-(-genes // MAX_CHUNK_GENES)}."
            )
        return min(chunks, genes // MIN_GENES)

    def chunk(self, index: int) -> Ints:
        """The genes of one chunk of one shuffle; there are `shuffles * chunks` of them."""
        shuffle, chunk = divmod(index, self.chunks)
        order = random_stream(self.settings.seed, Stream.SHUFFLE, shuffle).permutation(
            len(self.values)
        )
        return np.sort(np.array_split(order, self.chunks)[chunk])

    @once
    def whitened(self) -> tuple[Floats | LowRank, Floats]:
        """The whitening over patients, and the whitened genes by patients at unit length.

        Genes are first turned into normal scores, so that an outlier does not pass for a subtype.
        """
        genes, patients = self.values.shape
        tiles = np.empty((-(-genes // TILE), patients, TILE), np.float32)
        for index in range(len(tiles)):
            checkpoint()
            tiles[index] = to_tiles(normal_scores(self.values[index * TILE : (index + 1) * TILE]))
        mean = np.full((patients, 1), patients**-0.5)
        whiten, tiles = whitened_cohort(tiles, mean, _RIDGE, _SMALL_MODULE)
        for tile in tiles:
            tile.ravel()[:] = tile.T.flatten()
        return whiten, tiles.reshape(-1, patients)[:genes]

    def directions(self, groups: Bools) -> Floats:
        """Each group's membership, centred, whitened and at unit length."""
        whitened = centred(groups) @ self.whitened[0]
        return whitened / np.linalg.norm(whitened, axis=1, keepdims=True)

    def z_scores(self, directions: Floats) -> Floats:
        """Directions by genes: whitened correlations, in units of the typical gene's.

        The unit is each direction's own, since whitening shrinks one that many genes share.
        """
        z = product(directions, self.whitened[1].T)
        _standardise(z)
        return z

    def portraits(self, groups: Bools) -> tuple[list[Ints], Floats]:
        """For each group, the genes that set it apart, strongest first; and its structure.

        That has shape (groups, 2): the evidence that a few genes set it apart, and that many do.
        Where many do, the membership lies along the main axes, and whitening shrinks it.
        """
        first, split = distinct_splits(groups)  # A group and its complement have the same.
        members = centred(groups[first])
        whitened = members @ self.whitened[0]
        lengths = np.linalg.norm(whitened, axis=1)
        z = np.abs(self.z_scores(whitened / lengths[:, None]))
        markers = [strongest(row, max(MIN_GENES, (row > IDENTIFIER_Z).sum())) for row in z]
        structure = np.column_stack([excess(z), np.linalg.norm(members, axis=1) / lengths])
        return [markers[place] for place in split], structure[split].astype(float)


def excess(sizes: Floats) -> Floats:
    """How far each row's squares of |z| pass that of `MARKER_Z`, in all."""
    return np.array([np.sum(np.square(row[row > MARKER_Z]) - MARKER_Z**2) for row in sizes])


@loop
def _standardise(rows: Floats) -> None:
    """Divide each row by its mean absolute value over that of a standard normal."""
    for index in range(len(rows)):
        row, total = rows[index], np.float32(1e-30)
        for g in range(len(row)):
            total += abs(row[g])
        factor = np.float32(len(row) * np.sqrt(2 / np.pi) / total)
        for g in range(len(row)):
            row[g] *= factor
