"""What scale the values are on, and how they reach a log scale."""

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly import counts
from cams.reading.assembly.matrix import Matrix, picked, row_chunks, survey
from cams.reading.dataset import Scale
from cams.reading.options import option
from cams.wording import counted, listing
from cams_core.arrays import Floats
from cams_core.errors import InputError

# Log2 expression ends near 20, and qPCR cycles at 40 or 45.
USUAL_LOG_TOP, HIGHEST_LOG = 25, 45


def clear_missing_codes(values: Floats, account: Account) -> None:
    """Among logarithms, -999 and its like can only stand for a missing value."""
    some = survey(values)
    far = np.unique(some[np.isfinite(some) & (np.abs(some) > HIGHEST_LOG)])
    if len(far) == 1 and abs(far[0]) in (99, 666, 999, 9999, 99999):
        for chunk in row_chunks(values):
            values[chunk][values[chunk] == far[0]] = np.nan
        account.note(f"The value {far[0]:g}, far from all others, was taken to mean missing.")


def detect_scale(matrix: Matrix) -> Scale:
    some = survey(matrix.values)
    present = np.sort(some[np.isfinite(some)])
    if not len(present):
        return "log"
    low, median, high, top = (
        float(present[int(q * (len(present) - 1))]) for q in (0.01, 0.5, 0.99, 0.999)
    )
    top = float(present[-1]) if len(present) < 200 else top
    nonzero = present[present != 0]
    whole = float((nonzero == np.rint(nonzero)).mean()) if len(nonzero) else 0
    negative = present[0] < 0
    if not negative and top > USUAL_LOG_TOP and whole > 0.3 and (top > HIGHEST_LOG or whole == 1):
        return "counts"  # RSEM and Salmon share out some reads, so not all need be whole.
    _check_one_scale(matrix.sample_ids, some)
    if negative:
        if high <= HIGHEST_LOG:
            return "log"
        if -low < high / 2:
            return "linear"  # Background subtraction leaves some values below zero.
        raise InputError(
            f"The values run from about {low:.4g} to {high:.4g}: too wide for logarithms, and "
            f"too often negative for intensities. Set {option('scale')} to log to use them as "
            "they are, or to linear to take their logarithm."
        )
    if high > HIGHEST_LOG or (top > USUAL_LOG_TOP and median < high / 5):
        return "counts" if len(nonzero) < 0.99 * len(present) and _uneven(matrix) else "linear"
    ratios = low > 0 and 0.8 < median < 1.25 and high - 1 > 1.5 * (1 - low) and low * high > 0.4
    return "linear" if ratios else "log"


def _uneven(matrix: Matrix) -> bool:
    """Whether the totals are those of libraries that were never brought to one size."""
    sizes = counts.library_sizes(matrix.values)
    return bool(np.median(sizes) > 2e6 and sizes.max() > 1.5 * sizes.min())


def _check_one_scale(samples: list[str], some: Floats) -> None:
    if len(some) < 20:
        return
    ordered = np.sort(np.nan_to_num(some), axis=0)
    upper = ordered[int(0.9 * len(some))]
    logged, unlogged = (ordered[-1] <= USUAL_LOG_TOP) & (upper > 0), upper > 4 * HIGHEST_LOG
    if logged.any() and unlogged.any():
        raise InputError(
            f"The columns are on different scales: {listing(picked(samples, logged), 3)} stay "
            f"below {USUAL_LOG_TOP}, like logarithms, but {listing(picked(samples, unlogged), 3)} "
            f"reach hundreds. Bring them to one scale, or name those that are no samples in "
            f"{option('ignore_columns')}. If the values are right, set {option('scale')}."
        )


def to_log_scale(matrix: Matrix, scale: Scale, account: Account, each: bool) -> str:
    """Transform the matrix in place, and say how. With `each`, counts are scaled by sample."""
    if scale == "log":
        return "none"
    values = matrix.values
    least = float(np.fmin.reduce(values, axis=None))
    if scale == "counts":
        if least < 0:
            raise InputError(
                f"Counts cannot be negative, but one is {least:g}. See {option('scale')}."
            )
        return (_normalise_each if each else _normalise_counts)(matrix, account)
    # Near zero, a bare logarithm would turn noise into the largest differences of all.
    shifted = least <= 1e-3
    for chunk in row_chunks(values):
        part = values[chunk]
        np.log2(np.maximum(part, 0) + 1 if shifted else part, out=part)
    transform = "log2(x + 1)" if shifted else "log2(x)"
    if least < 0:
        transform += ", with negative values as 0"
    account.note(f"The values were not on a log scale, and became {transform}.")
    return transform


def _normalise_counts(matrix: Matrix, account: Account) -> str:
    kept = counts.expressed(matrix.values, counts.library_sizes(matrix.values))
    needed = counted(counts.fewest_expressing(len(matrix.sample_ids)), "sample")
    if not kept.any():
        raise InputError(
            f"No gene has {counts.MIN_COUNT} reads in {needed}. If the values are not read "
            f"counts, set {option('scale')}."
        )
    reason = f"too few reads (about {counts.MIN_COUNT} are needed in {needed})"
    account.drop("gene", picked(matrix.gene_ids, ~kept), reason)
    matrix.keep_genes(kept)
    sizes = counts.library_sizes(matrix.values)
    account.drop("sample", picked(matrix.sample_ids, sizes == 0), "no reads")
    matrix.keep_samples(sizes > 0)
    sizes = sizes[sizes > 0]
    if (small := sizes < np.median(sizes) / 10).any():
        names = listing(picked(matrix.sample_ids, small))
        account.note(f"Kept, although with under a tenth of the median number of reads: {names}.")
    counts.log_cpm(matrix.values, sizes * counts.tmm_factors(matrix.values, sizes))
    transform = "log2 counts per million, with TMM library sizes"
    account.note(f"The values were read counts, and became {transform}.")
    return transform


def _normalise_each(matrix: Matrix, account: Account) -> str:
    sizes = counts.library_sizes(matrix.values)
    account.drop("sample", picked(matrix.sample_ids, sizes == 0), "no reads")
    matrix.keep_samples(sizes > 0)
    for sample, size in enumerate(sizes[sizes > 0]):
        counts.log_cpm(matrix.values[:, sample : sample + 1], np.array([size]))
    transform = "log2 counts per million of each sample's own total"
    account.note(f"The values were read counts, and became {transform}.")
    return transform


def centre_patients(values: Floats, account: Account) -> None:
    """Give each patient a mean of zero, as Lee et al. (2015) do with single-channel arrays."""
    totals, present = np.zeros((2, values.shape[1]))
    for chunk in row_chunks(values):
        totals += np.nansum(values[chunk], axis=0, dtype=float)
        present += np.isfinite(values[chunk]).sum(axis=0)
    values -= (totals / np.maximum(present, 1)).astype(np.float32)
    account.note("Each patient's mean was subtracted.")
