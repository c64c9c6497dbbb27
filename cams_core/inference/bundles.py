"""The specificity test's kernel for a large cohort, which gives what `least.top_least` would.

Patient i belongs to bundle i modulo `MOVES`, and a bundle's patients share one sign. A gene is
reduced to its sum with the contrast in each bundle. The flips come in cosets, each of which is one
random flip times rows of the Hadamard matrix, so one transform of those sums gives a whole coset.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.compiling import loop, step
from cams_core.convolution import strips_of, transform
from cams_core.cosets import MOVES
from cams_core.kernel import STRIPS, TOP, keep_largest
from cams_core.lanes import LANES, above, choose, lanes, load, magnitude, spread, store, zeros


def top_least_in_bundles(
    scales: Sequence[Floats],
    genes: int,
    terms: Floats,
    flips: Floats,
    cosets: tuple[Floats, Ints],
    limits: Floats,
    checked: int,
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each split in turn.

    Args:
        scales: The genes' tiles on each scale.
        terms: Shape (splits, scales, 2, patients): the contrast and the membership.
        flips: Shape (splits, flips, 2): the weights of the flipped contrast and of the membership.
        cosets: The signs that each is made of, shape (cosets, MOVES), and each flip's place.
        limits: As in `least.Scales`, for all scales but the first.
    """
    splits, count, _ = flips.shape
    bundle = np.arange(terms.shape[-1]) % MOVES
    order = np.argsort(bundle, kind="stable")
    starts = bundle[order].searchsorted(np.arange(MOVES + 1))
    top, first = np.zeros((splits, count, TOP), np.float32), lanes(len(scales[0]), splits, STRIPS)
    kept = top, top[..., 0].copy(), lanes(splits, count)
    work = lanes(len(scales), MOVES + 2), lanes(len(scales), len(cosets[0]) * MOVES)
    fixed = terms.take(order, axis=-1), starts, flips, *cosets, limits, checked, *work, *kept
    every = zip(*(strips_of(tiles, order, genes) for tiles in scales), strict=True)
    for strips, observed in zip(every, first, strict=True):
        _score_tile(strips, *fixed, observed)
    least = first.swapaxes(0, 1).reshape(splits, -1)
    return zip(top, kept[2].sum(axis=-1), least, strict=True)


@step
def _reduce(strip: Floats, terms: Floats, starts: Ints, sums: Floats) -> None:
    """A row for each bundle, one for the membership, and one for 1 / sqrt(sum c^2 x^2)."""
    along = squares = zeros()
    for bundle in range(MOVES):
        total = zeros()
        for i in range(starts[bundle], starts[bundle + 1]):
            x = load(strip, i)
            term = x * spread(terms, i)
            total += term
            squares += term * term
            along += x * spread(terms, terms.shape[1] + i)
        store(sums, bundle, total)
    store(sums, MOVES + 1, squares)
    for g in range(LANES):
        sums[MOVES + 1, g] = np.float32(1) / np.sqrt(sums[MOVES + 1, g] + np.float32(1e-30))
    store(sums, MOVES, along * load(sums, MOVES + 1))


@loop
def _score_tile(
    strips: tuple[Floats, ...],
    terms: Floats,
    starts: Ints,
    flips: Floats,
    bases: Floats,
    members: Ints,
    limits: Floats,
    checked: int,
    sums: Floats,
    flipped: Floats,
    top: Floats,
    floor: Floats,
    squares: Floats,
    observed: Floats,
) -> None:
    for strip in range(len(strips[0])):
        for split in range(len(terms)):
            for scale in range(len(strips)):
                own, out = sums[scale], flipped[scale]
                _reduce(strips[scale][strip], terms[split, scale], starts, own)
                for start in range(0, len(out), MOVES):
                    for b in range(MOVES):
                        signed = load(own, b) * load(own, MOVES + 1) * spread(bases, start + b)
                        store(out, start + b, signed)
                    transform(out, start, MOVES, 1)
            for j in range(len(members)):
                place = split * len(members) + j
                weight, along = spread(flips, 2 * place), spread(flips, 2 * place + 1)
                z = load(flipped, members[j]) * weight + load(sums, MOVES) * along
                store(squares, place, load(squares, place) + z * z)
                least = magnitude(z)
                if not above(least, spread(floor, place)):
                    continue
                for scale in range(1, len(strips) if j < checked else 0):
                    other = load(flipped[scale], members[j]) * weight
                    other += load(sums[scale], MOVES) * along
                    other = choose(z, zeros(), other, zeros() - other)
                    other = other * spread(limits, 2 * scale - 2) + spread(limits, 2 * scale - 1)
                    least = choose(least, other, other, least)
                least = choose(least, zeros(), least, zeros())
                keep_largest(least, top[split], floor[split], j)
                if j == 0:
                    store(observed[split], strip, least)
