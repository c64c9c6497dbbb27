"""qPCR's threshold cycles as log2 expression: one cycle fewer is twice as much."""

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, picked
from cams.reading.assembly.scale_evidence import sample_levels
from cams.reading.options import ReadOptions, option
from cams.wording import counted, listing, unknown
from cams_core.arrays import Floats
from cams_core.errors import InputError

# In a smaller panel, most genes may well be ones that change.
FEWEST_FOR_MEDIAN = 20


def from_cycles(matrix: Matrix, options: ReadOptions, account: Account) -> str:
    """Overwrite Ct with minus delta Ct, which leaves out how much RNA each sample had."""
    cycles = matrix.values
    if options.reference_genes:
        reference = _reference_cycles(matrix, options.reference_genes)
        against = listing(options.reference_genes)
    elif len(cycles) < FEWEST_FOR_MEDIAN:
        raise InputError(
            f"Ct values depend on the amount of RNA, and {counted(len(cycles), 'gene')} cannot "
            f"show that. Name the housekeeping genes in {option('reference_genes')}, or set "
            f"{option('scale')} to delta_ct if the values are normalised already."
        )
    elif options.normalise == "each":
        reference, against = np.nanmean(cycles, axis=0), "each sample's mean"
    else:
        reference = sample_levels(cycles) + np.nanmean(cycles)
        against = "each sample's median gene"
    np.subtract(reference.astype(np.float32), cycles, out=cycles)
    if options.reference_genes:
        used = np.isin(matrix.gene_ids, options.reference_genes)
        account.drop("gene", picked(matrix.gene_ids, used), "reference genes")
        matrix.keep_genes(~used)
    transform = f"minus delta Ct, against {against}"
    account.note(f"The values were qPCR cycles, where higher means less, and became {transform}.")
    return transform


def _reference_cycles(matrix: Matrix, genes: tuple[str, ...]) -> Floats:
    """Each sample's mean Ct over the reference genes, shape (samples,)."""
    for gene in genes:
        if gene not in matrix.gene_ids:
            raise unknown("gene", gene, "the expression table", matrix.gene_ids)
    if set(genes) == set(matrix.gene_ids):
        raise InputError("Every gene is a reference gene, so none is left to study.")
    cycles = matrix.values[np.isin(matrix.gene_ids, genes)].mean(axis=0)
    if lacking := picked(matrix.sample_ids, np.isnan(cycles)):
        raise InputError(
            f"A reference gene has no Ct in {listing(lacking)}. Name other genes in "
            f"{option('reference_genes')}, or leave those samples out."
        )
    return np.asarray(cycles)
