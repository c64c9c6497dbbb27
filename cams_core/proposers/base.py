"""The interface of a proposer, and what it is given."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.candidates import Candidates
from cams_core.cohort import once
from cams_core.errors import InputError
from cams_core.kernel import to_tiles, whitened_tiles
from cams_core.prepare import MIN_GENES, Prepared
from cams_core.settings import SearchSettings
from cams_core.streams import Stream
from cams_core.whitening import strongest, whitening

CHUNK_GENES = 1600
MAX_CHUNK_GENES = 10_000
MARKER_Z = 3.0
"""A gene counts towards a group's structure by what its whitened z^2 has above this squared."""
IDENTIFIER_Z = 3.7
_CLIP = 3.0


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
        chunks = self.settings.chunks or max(1, round(genes / CHUNK_GENES))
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
    def whitened(self) -> tuple[Floats, Floats]:
        """The whitening over patients, and the whitened genes by patients at unit length.

        Values are first clipped, so that an outlying patient does not look like a subtype.
        """
        genes, patients = self.values.shape
        tiles = to_tiles(self.values)
        for tile in tiles:
            limit = _CLIP * np.sqrt(np.mean(tile * tile, axis=0))
            np.clip(tile, -limit, limit, out=tile)
        everyone = np.arange(patients), np.full((patients, 1), patients**-0.5, np.float32)
        whiten, _ = whitening(tiles, *everyone)
        tiles = whitened_tiles(tiles, *everyone, whiten)
        return whiten, tiles.transpose(0, 2, 1).reshape(-1, patients)[:genes]

    def directions(self, groups: Bools) -> Floats:
        """Each group's membership, centred, whitened and at unit length."""
        whitened = (groups - groups.mean(axis=1, keepdims=True, dtype=np.float32)) @ self.whitened[
            0
        ]
        return whitened / np.linalg.norm(whitened, axis=1, keepdims=True)

    def z_scores(self, directions: Floats) -> Floats:
        """Directions by genes: whitened correlations, scaled to a null deviation of 1."""
        genes = self.whitened[1]
        return (directions * np.float32(genes.shape[1] - 1) ** 0.5) @ genes.T

    def structure(self, groups: Bools) -> Floats:
        """The evidence that genes set each group apart, beyond the cohort's broad variation."""
        z = self.z_scores(self.directions(groups))
        return np.maximum(z * z - np.float32(MARKER_Z**2), 0).sum(axis=1, dtype=float)

    def markers(self, groups: Bools) -> list[Ints]:
        """For each group, the genes that set it apart, strongest first."""
        return [
            strongest(z, max(MIN_GENES, int(np.count_nonzero(np.abs(z) > IDENTIFIER_Z))))
            for z in self.z_scores(self.directions(groups))
        ]
