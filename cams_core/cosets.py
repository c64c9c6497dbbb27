"""Permutations of a large cohort that are scored together, by a Walsh-Hadamard transform.

The patients of each stratum are dealt at random into orbits of up to 64. Move h, from 0 to 63,
gives the patient at place p of an orbit the outcome of the one at place p XOR h. The 64 moves form
a group, and a gene's products with all of them are one dyadic convolution: a dozen additions for
each patient, in place of 64 multiplications.

A coset is what the moves make of one freely permuted outcome. If genes do not predict the outcome,
the observed one is as likely to be any member of any coset, so a test on them is exact. Two
members of a coset are about as unlike as any two permutations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.labelings import Design, Labelings

MOVES = 64
HADAMARD = 1.0 - 2 * (np.bitwise_count(np.arange(MOVES)[:, None] & np.arange(MOVES)) & 1)
PER_COSET = 50
"""Cosets are exchangeable if each gives a test as many labelings, and rounds come in hundreds."""
AT_ONCE = 3
"""Columns whose sums the kernel holds in registers together."""

_SIZES = (MOVES, 16, 4, 2, 1)
_LEAST_WIDTH = 4
"""The transform takes four places at a time, so a smaller orbit is repeated to fill them."""
_BITS = np.arange(6)


class Spectra(NamedTuple):
    """Transformed columns, as `cams_core.convolution` takes them.

    Attributes:
        widths: The places that each orbit takes.
        rows: Where the kernel keeps the coefficient of each place, in the order of frequency.
        starts: Shape (MOVES + 1,): where each frequency starts among those.
        weights: Shape (columns / AT_ONCE, places, AT_ONCE): the columns' coefficients, likewise.
    """

    widths: Ints
    rows: Ints
    starts: Ints
    weights: Floats


class Orbits:
    """Patients dealt into orbits, the largest first.

    A smaller orbit is shifted by its own random linear function of h, so that every move shifts
    most of them.

    Attributes:
        patients: The patient at each place.
        counted: 1 at each patient's first place, and 0 where an orbit is repeated.
    """

    def __init__(self, strata: Ints, random: np.random.Generator) -> None:
        order = random.permutation(len(strata))
        order = order[np.argsort(strata[order], kind="stable")]
        _, first, counts = np.unique(strata[order], return_index=True, return_counts=True)
        place, count = np.arange(len(order)) - np.repeat(first, counts), np.repeat(counts, counts)
        sizes = np.select([place < count - count % size for size in _SIZES], _SIZES)
        self._blocks = [
            np.tile(order[sizes == size].reshape(-1, size), -(-_LEAST_WIDTH // size))
            for size in _SIZES
        ]
        sizes = np.repeat(_SIZES, [len(block) for block in self._blocks])
        self._widths = np.maximum(sizes, _LEAST_WIDTH)
        self._orbit = np.repeat(np.arange(len(sizes)), self._widths)
        self.patients: Ints = np.concatenate([block.ravel() for block in self._blocks])
        place = np.arange(len(self.patients)) % self._widths[self._orbit]
        self.counted: Floats = (place < sizes[self._orbit]).astype(np.float32)
        # Bit b of an orbit's shift is the parity of h within its mask b.
        self._masks = random.integers(1, MOVES, (len(sizes), len(_BITS)))
        self._masks[sizes == MOVES] = 1 << _BITS
        of_places = np.zeros((len(sizes), 1), np.uint8)
        for mask in self._masks.T.astype(np.uint8):
            of_places = np.hstack([of_places, of_places ^ mask[:, None]])
        self._frequencies = of_places[self._orbit, place]

    def moved(self, moves: Ints) -> Ints:
        """Shape (moves, patients): whose outcome each patient is given."""
        parities = np.bitwise_count(moves[:, None, None] & self._masks) & 1
        shifts = parities @ (1 << _BITS) % self._widths
        places = np.unique(self.patients, return_index=True)[1]
        return self.patients.take(places ^ shifts.take(self._orbit[places], axis=1))

    def spectra(self, columns: Floats) -> Spectra:
        """`columns` has shape (columns, patients)."""
        transformed = np.zeros((-(-len(columns) // AT_ONCE) * AT_ONCE, len(self.patients)))
        start = 0
        for block in self._blocks:
            width, own = block.shape[1], transformed[: len(columns), start : start + block.size]
            own[:] = (columns[:, block] @ (HADAMARD[:width, :width] / width)).reshape(own.shape)
            start += block.size
        order = np.argsort(self._frequencies, kind="stable")
        weights = transformed.take(order, axis=1).reshape(-1, AT_ONCE, len(order))
        return Spectra(
            self._widths,
            (order + order // MOVES).astype(np.uint32),
            self._frequencies[order].searchsorted(np.arange(MOVES + 1)),
            np.ascontiguousarray(weights.mT, np.float32),
        )


def random_members(count: int, each: int, random: np.random.Generator) -> Ints:
    """Of one coset after another, `each`: move 0 and some random ones. As in `Cosets`."""
    moves = np.tile(np.arange(MOVES), (-(-count // each), 1))
    random.permuted(moves[:, 1:], axis=1, out=moves[:, 1:])
    return (moves[:, :each] + MOVES * np.arange(len(moves))[:, None]).ravel()[:count]


@dataclass(frozen=True)
class Cosets:
    """Some permutations of a design's outcome.

    Attributes:
        bases: Shape (cosets, patients): the permutation that each coset is made of.
        members: Each labeling, as `MOVES` times its coset plus its move.
    """

    design: Design
    orbits: Orbits
    bases: Ints
    members: Ints

    @classmethod
    def drawn(
        cls,
        design: Design,
        orbits: Orbits,
        count: int,
        each: int,
        random: np.random.Generator,
        observed: bool,
    ) -> "Cosets":
        """`count` labelings, `each` at random from every coset. With `observed`, that is first."""
        bases = design.permutations(-(-count // each), random)
        if observed:
            bases[0] = np.arange(bases.shape[1])
        return cls(design, orbits, bases, random_members(count, each, random))

    def labelings(self) -> Labelings:
        cosets, moves = np.divmod(self.members, MOVES)
        return self.design.reordered(self.bases[cosets[:, None], self.orbits.moved(moves)])
