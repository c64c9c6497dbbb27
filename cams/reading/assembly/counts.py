"""Read counts as log2 counts per million, with library sizes corrected by TMM.

TMM is from Robinson and Oshlack (2010), Genome Biology 11:R25. The filter follows Chen, Lun and
Smyth (2016), F1000Research 5:1438.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cams.reading.assembly.matrix import row_chunks
from cams_core.arrays import Bools, Floats

MIN_COUNT = 10
MIN_TOTAL = 15
PRIOR_COUNT = 2
TRIM_RATIOS, TRIM_ABUNDANCES = 0.3, 0.05
SAMPLES_AT_ONCE, THREADS = 32, 2


def library_sizes(counts: Floats) -> Floats:
    sizes = np.zeros(counts.shape[1])
    for chunk in row_chunks(counts):
        sizes += np.fmax(counts[chunk], 0).sum(axis=0, dtype=float)  # fmax makes a gap zero.
    return sizes


def fewest_expressing(samples: int) -> int:
    """A tenth of the cohort, so that the genes of a small subtype pass the filter."""
    return min(max(3, math.ceil(samples / 10)), math.ceil(samples / 2))


def expressed(counts: Floats, sizes: Floats) -> Bools:
    """The genes that have about ten reads, in a library of median size, in enough samples."""
    enough = (MIN_COUNT * sizes / np.median(sizes)).astype(np.float32)
    kept = np.empty(len(counts), bool)
    for chunk in row_chunks(counts):
        part = np.fmax(counts[chunk], 0)
        kept[chunk] = (part >= enough).sum(axis=1, dtype=np.int32) >= fewest_expressing(len(sizes))
        kept[chunk] &= part.sum(axis=1) >= MIN_TOTAL
    return kept


def tmm_factors(counts: Floats, sizes: Floats) -> Floats:
    """For each library, the factor that makes most genes agree with a typical library."""
    starts = range(0, len(sizes), SAMPLES_AT_ONCE)

    def libraries(start: int) -> Floats:
        return np.fmax(counts[:, start : start + SAMPLES_AT_ONCE], 0).T.copy()

    def upper_quartiles(start: int) -> Floats:
        below, weight = divmod(0.75 * (len(counts) - 1), 1)
        parted = libraries(start)
        parted.partition(int(below))  # Vectorised for one place, but not for np.quantile's two.
        lower, upper = parted[:, int(below)], parted[:, min(int(below) + 1, len(counts) - 1) :]
        return np.asarray(
            (1 - weight) * lower.astype(float) + weight * upper.min(axis=1).astype(float)
        )

    def log_factors(start: int) -> list[float]:
        return [
            _trimmed_mean(library, sizes[sample], reference, sizes[typical])
            for sample, library in enumerate(libraries(start), start)
        ]

    with ThreadPoolExecutor(THREADS) as pool:
        quartiles = np.concatenate(list(pool.map(upper_quartiles, starts))) / sizes
        typical = int(np.abs(quartiles - quartiles.mean()).argmin())
        reference = np.fmax(counts[:, typical], 0)
        logs = np.concatenate(list(pool.map(log_factors, starts)))
    return np.asarray(np.exp2(logs - logs.mean()))


def _trimmed_mean(library: Floats, size: float, reference: Floats, reference_size: float) -> float:
    both = (library > 0) & (reference > 0)
    if not both.any():
        return 0
    own, other = library.compress(both).astype(float), reference.compress(both).astype(float)
    # Logarithms and library sizes leave the order, and so the trimming, as it is.
    middle = _untrimmed(own / other, TRIM_RATIOS) & _untrimmed(own * other, TRIM_ABUNDANCES)
    own, other = own.compress(middle), other.compress(middle)
    variances = (own + other) / (own * other) - (1 / size + 1 / reference_size)
    if not len(own) or variances.min() <= 0:
        return 0
    ratios = np.log2(own / other * (reference_size / size))
    return float(np.average(ratios, weights=1 / variances))


def _untrimmed(values: Floats, share: float) -> Bools:
    """The values whose rank, averaged over ties, is in neither tail."""
    parted, cut = values.copy(), int(len(values) * share)
    parted.partition(cut)
    low = parted[cut]
    parted[cut:].partition(-1 - cut)
    high = parted[-1 - cut]

    def rank(value: float) -> float:
        return (np.count_nonzero(values < value) + np.count_nonzero(values <= value) + 1) / 2

    above = values >= low if rank(low) >= cut + 1 else values > low
    below = values <= high if rank(high) <= len(values) - cut else values < high
    return above & below


def log_cpm(counts: Floats, sizes: Floats) -> None:
    """Overwrite counts with log2 counts per million. The prior count grows with the library."""
    prior = PRIOR_COUNT * sizes / sizes.mean()
    offset = np.log2(1e6 / (sizes + 2 * prior))
    for chunk in row_chunks(counts):
        part = counts[chunk]
        part += prior.astype(np.float32)
        np.log2(part, out=part)
        part += offset.astype(np.float32)
