"""Read counts as log2 counts per million, with library sizes corrected by TMM.

TMM is from Robinson and Oshlack (2010), Genome Biology 11:R25. The filter follows Chen, Lun and
Smyth (2016), F1000Research 5:1438.
"""

import math

import numpy as np

from cams_core.arrays import Bools, Floats
from cams_io.assembly.matrix import row_chunks

MIN_COUNT = 10
MIN_TOTAL = 15
PRIOR_COUNT = 2
TRIM_RATIOS, TRIM_ABUNDANCES = 0.3, 0.05
SAMPLES_AT_ONCE = 32


def library_sizes(counts: Floats) -> Floats:
    sizes = np.zeros(counts.shape[1])
    for chunk in row_chunks(counts):
        sizes += np.nansum(counts[chunk], axis=0, dtype=float)
    return sizes


def fewest_expressing(samples: int) -> int:
    """A tenth of the cohort, so that the genes of a small subtype pass the filter."""
    return min(max(3, math.ceil(samples / 10)), math.ceil(samples / 2))


def expressed(counts: Floats, sizes: Floats) -> Bools:
    """The genes that have about ten reads, in a library of median size, in enough samples."""
    enough = MIN_COUNT * sizes / np.median(sizes)
    kept = np.empty(len(counts), bool)
    for chunk in row_chunks(counts):
        part = counts[chunk]
        kept[chunk] = (part >= enough).sum(axis=1) >= fewest_expressing(len(sizes))
        kept[chunk] &= np.nansum(part, axis=1) >= MIN_TOTAL
    return kept


def tmm_factors(counts: Floats, sizes: Floats) -> Floats:
    """For each library, the factor that makes most genes agree with a typical library."""
    batches = [
        slice(start, start + SAMPLES_AT_ONCE) for start in range(0, len(sizes), SAMPLES_AT_ONCE)
    ]

    def libraries(batch: slice) -> Floats:
        return np.fmax(np.ascontiguousarray(counts[:, batch].T), 0)  # Missing counts are zero.

    quartiles = np.concatenate([np.quantile(libraries(b), 0.75, axis=1) for b in batches]) / sizes
    typical = int(np.abs(quartiles - quartiles.mean()).argmin())
    reference = np.fmax(counts[:, typical], 0).astype(float)
    logs = [
        _trimmed_mean(library.astype(float), size, reference, sizes[typical])
        for batch in batches
        for library, size in zip(libraries(batch), sizes[batch], strict=True)
    ]
    return np.exp2(np.array(logs) - np.mean(logs))


def _trimmed_mean(library: Floats, size: float, reference: Floats, reference_size: float) -> float:
    both = (library > 0) & (reference > 0)
    if not both.any():
        return 0
    own, other = library[both], reference[both]
    # Logarithms and library sizes leave the order, and so the trimming, as it is.
    middle = _untrimmed(own / other, TRIM_RATIOS) & _untrimmed(own * other, TRIM_ABUNDANCES)
    own, other = own[middle], other[middle]
    variances = 1 / own - 1 / size + 1 / other - 1 / reference_size
    if not len(own) or variances.min() <= 0:
        return 0
    ratios = np.log2(own / other * (reference_size / size))
    return float(np.average(ratios, weights=1 / variances))


def _untrimmed(values: Floats, share: float) -> Bools:
    """The values whose rank, averaged over ties, is in neither tail."""
    ordered, cut = np.sort(values), int(len(values) * share)
    low, high = ordered[cut], ordered[-1 - cut]

    def rank(value: float) -> float:
        return float(ordered.searchsorted(value) + ordered.searchsorted(value, "right") + 1) / 2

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
