"""Probes that a platform adds to check itself. They follow the laboratory, not the tumour."""

from collections.abc import Sequence

import polars as pl

from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, picked
from cams.reading.cells import plain
from cams_core.arrays import Bools

# Any punctuation may have become a dot in R. ERCC1 to ERCC8 and DCP2 are genes.
_CONTROL = (
    r"AFFX[-_.].*"  # Affymetrix
    r"|ERCC[-_.]\d{5}(\D.*)?|SIRV\d+"  # RNA spike-ins
    r"|(POS|NEG)_[A-H1-8]([(.][\d.]+[).])?"  # NanoString
    r"|(GE_|miRNA)?BrightCorner\d*|DarkCorner\d*|NegativeControl"  # Agilent, from here on
    r"|(\([+-]\)|X\.\.\.)?(3xSLv1|E1A_r60_\w+|eQC.\d+|Pro25G\w*)|ETG\d\d_\d+|DCP_\d+_\d+"
)
# By heading, the labels that mark a control: nSolver's, Agilent's, GEO's and Affymetrix's.
_NANOSTRING = ("positive", "negative", "spikein", "ligation", "binding", "purification")
_CLASSES = {
    "codeclass": _NANOSTRING,
    "classname": _NANOSTRING,
    "controltype": ("1", "pos", "neg", "positive", "negative", "true", "ignore"),
    "category": ("controlaffx", "controlchip", "controlbgpantigenomic", "controlbgpgenomic"),
}


def _named_as_controls(names: Sequence[str | None]) -> Bools:
    found = pl.Series(names, dtype=pl.String).str.contains(f"^({_CONTROL})$")
    return found.fill_null(False).to_numpy(writable=True)


def drop_controls(matrix: Matrix, account: Account) -> None:
    controls = _named_as_controls(matrix.gene_ids)
    for heading, cells in matrix.gene_labels.items():
        if classes := _CLASSES.get(plain(heading)):
            marks = {cell for cell in set(cells) if cell and plain(cell) in classes}
            controls |= [cell in marks for cell in cells]
        elif plain(heading) in ("probename", "genename", "symbol", "name"):
            controls |= _named_as_controls(cells)
    if not controls.all():  # A table of nothing else was made to study them.
        account.drop("gene", picked(matrix.gene_ids, controls), "control probes and spike-ins")
        matrix.keep_genes(~controls)
