"""What scale the values are on, and how they reach a log scale."""

import re

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly import counts
from cams.reading.assembly.cycles import from_cycles
from cams.reading.assembly.matrix import Matrix, picked, row_chunks, survey
from cams.reading.assembly.scale_evidence import (
    Logarithm,
    follows_depth,
    log2_depths,
    logarithm_of_counts,
    vary_as_unlogged,
)
from cams.reading.cells import plain
from cams.reading.dataset import Scale
from cams.reading.options import ReadOptions, option
from cams.reading.vocabulary import CYCLES, DELTA_CYCLES
from cams.wording import counted, listing
from cams_core.arrays import Floats
from cams_core.errors import InputError

# Log2 expression ends near 20, and qPCR cycles at 40 or 45.
USUAL_LOG_TOP, HIGHEST_LOG = 25, 45
# The largest qPCR panels have under 2,000 assays. Logarithms seldom have their median this high.
MOST_ASSAYS, USUAL_CYCLES = 2000, 18
# The standard deviation of log2 depth past which samples were never brought to one size. Whole
# numbers need less to be taken for counts. A small panel's genes may rise together by nature.
UNEVEN, UNEVEN_IF_WHOLE, FEWEST_FOR_DEPTH = 0.2, 0.1, 200
_ARRAY_PROBE = re.compile(r".*_at$|ILMN_|A_\d\d_P")


def clear_missing_codes(values: Floats, account: Account) -> None:
    """Among logarithms, -999 and its like can only stand for a missing value."""
    some = survey(values)
    far = np.unique(some[np.isfinite(some) & (np.abs(some) > HIGHEST_LOG)])
    if len(far) == 1 and abs(far[0]) in (99, 666, 999, 9999, 99999):
        for chunk in row_chunks(values):
            values[chunk][values[chunk] == far[0]] = np.nan
        account.note(f"The value {far[0]:g}, far from all others, was taken to mean missing.")


def detect_scale(matrix: Matrix, heading: str, options: ReadOptions) -> Scale:
    """The scale that the values show, with `heading` above the gene ids. In doubt, an error."""
    if plain(heading) in DELTA_CYCLES:
        return "delta_ct"
    if options.reference_genes or plain(heading) in CYCLES:
        return "ct"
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
    if low > 5 and median > USUAL_CYCLES and high <= HIGHEST_LOG and whole < 0.9:
        return _cycles_or_logs(matrix, heading, low, high)
    if not negative and top > USUAL_LOG_TOP and whole > 0.3 and (top > HIGHEST_LOG or whole == 1):
        return "counts"  # RSEM and Salmon share out some reads, so not all need be whole.
    _check_one_scale(matrix.sample_ids, some)
    if negative:
        if high <= HIGHEST_LOG:
            return "log_counts" if _are_logged_counts(matrix, some, options) else "log"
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
    if _are_logged_counts(matrix, some, options):
        return "log_counts"
    # A small panel of low logarithms may have such quantiles by chance, but not gene by gene.
    if ratios and (len(some) >= FEWEST_FOR_DEPTH or _around_one(some)):
        return "linear"
    if ratios or vary_as_unlogged(some):
        raise InputError(
            f"The values run from about {low:.3g} to {high:.3g}, as logarithms do, but they vary "
            f"more in the higher genes and upwards, as unlogged values do. Set {option('scale')} "
            "to linear to take their logarithm, or to log to use them as they are."
        )
    return "log"


def _around_one(some: Floats) -> bool:
    medians = np.nanmedian(some[np.isfinite(some).any(axis=1)], axis=1)
    return bool(((medians > 2 / 3) & (medians < 1.5)).mean() > 0.8)


def _cycles_or_logs(matrix: Matrix, heading: str, low: float, high: float) -> Scale:
    """The log2 intensities of proteins lie where Ct values do, and mean the opposite."""
    if plain(heading) in ("targetname", "detector", "detectorname"):  # As qPCR software writes it.
        return "ct"
    if len(matrix.values) > MOST_ASSAYS:
        return "log"
    raise InputError(
        f"The values run from about {low:.3g} to {high:.3g}. They may be qPCR cycles (Ct or Cq), "
        f"where higher means less, or logarithms, where it means more. Set {option('scale')} to "
        "ct or to log, or to linear if they are neither."
    )


def _are_logged_counts(matrix: Matrix, some: Floats, options: ReadOptions) -> bool:
    """Whether these are the logarithms of raw counts, and not of whole-numbered intensities."""
    ids = matrix.gene_ids[:: max(1, len(matrix.gene_ids) // 50)]
    if 2 * sum(bool(_ARRAY_PROBE.match(name)) for name in ids) > len(ids):
        return False
    found = logarithm_of_counts(some)
    if found is None and np.nanmin(some) != 0:
        return False
    reads = (found or Logarithm()).undone(np.minimum(some, HIGHEST_LOG))
    zeros = bool((reads < 1e-3).mean() > 0.01)
    if options.normalise == "each":
        return found is not None and zeros
    if found is not None:
        by_chance = 1.5 / np.sqrt(len(some))  # The median of a few genes is unsteady.
        return zeros or follows_depth(reads, max(UNEVEN_IF_WHOLE, by_chance))
    # Estimated counts need not be whole, but add up to more than a million and to uneven sums.
    total = np.median(np.nansum(reads, axis=0)) * len(matrix.values) / len(some)
    return zeros and total > 2e6 and follows_depth(reads, UNEVEN)


def _uneven(matrix: Matrix) -> bool:
    """Whether the totals are those of libraries that were never brought to one size."""
    sizes = counts.library_sizes(matrix.values)
    return bool(np.median(sizes) > 2e6 and sizes.max() > 1.5 * sizes.min())


def _check_one_scale(samples: list[str], some: Floats) -> None:
    if len(some) < 20 or not (some > 4 * HIGHEST_LOG).any():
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


def to_log_scale(matrix: Matrix, scale: Scale, options: ReadOptions, account: Account) -> str:
    """Transform the matrix in place, and say in a few words how."""
    if options.reference_genes and scale != "ct":
        raise InputError(f"Only Ct values take {option('reference_genes')}, and these are {scale}.")
    if scale == "log":
        return "none"
    if scale == "ct":
        return from_cycles(matrix, options, account)
    if scale == "delta_ct":
        np.negative(matrix.values, out=matrix.values)
        account.note("The values were delta Ct, where higher means less, and changed sign.")
        return "minus delta Ct"
    if scale == "log_counts":
        _undo_logarithm(matrix.values, account)
    each = options.normalise == "each"
    values = matrix.values
    least = float(np.fmin.reduce(values, axis=None))
    if scale != "linear":
        if least < 0:
            raise InputError(
                f"Counts cannot be negative, but one is {least:g}. See {option('scale')}."
            )
        return (_normalise_each if each else _normalise_counts)(matrix, account)
    some = survey(values)
    guessed = options.scale == "auto" and not each and len(values) >= FEWEST_FOR_DEPTH
    if uneven := guessed and follows_depth(some, UNEVEN):
        values /= np.exp2(log2_depths(some)).astype(np.float32)
    # Near zero, a bare logarithm would turn noise into the largest differences of all.
    shifted = least <= 1e-3
    for chunk in row_chunks(values):
        part = values[chunk]
        np.log2(np.maximum(part, 0) + 1 if shifted else part, out=part)
    transform = "log2(x + 1)" if shifted else "log2(x)"
    if least < 0:
        transform += ", with negative values as 0"
    if uneven:
        transform = f"{transform} after scaling to each sample's median gene"
    account.note(f"The values were not on a log scale, and became {transform}.")
    return transform


def _undo_logarithm(values: Floats, account: Account) -> None:
    some = survey(values)
    if np.nanmax(some) > HIGHEST_LOG:
        raise InputError(f"The values are too large for logarithms. See {option('scale')}.")
    logarithm = logarithm_of_counts(some) or Logarithm()
    for chunk in row_chunks(values):
        reads = logarithm.undone(values[chunk])
        # Rounding in the file must not move a count across the edge of the gene filter.
        values[chunk] = np.where(np.abs(reads - np.rint(reads)) < 0.02, np.rint(reads), reads)
    account.note(
        f"The values were {logarithm}, with no regard to depth, so the counts were restored."
    )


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
