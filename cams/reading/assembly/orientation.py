"""Whether a table's rows are genes or samples."""

import re

import numpy as np

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, row_chunks
from cams.reading.assembly.sample_ids import pair
from cams.reading.cells import plain
from cams.reading.dataset import Orientation
from cams.reading.options import ReadOptions, option
from cams.reading.tables import NumberTable, TextTable
from cams.reading.vocabulary import FAMILIAR_GENES, GENE_IDS, PATIENT_IDS, SAMPLE_IDS, SYMBOLS
from cams.wording import listing
from cams_core.arrays import Floats
from cams_core.errors import InputError

_GENE = re.compile(
    r"ENS[A-Z]*[GT]\d|.*_at$|ILMN_|A_\d\d_P|[NX][MR]_\d|Hs\.\d|MIMAT|\w{3}.(miR|let)|AFFX"
    r"|(gene|probe|feature)[\W_]?\d|g\d+$",
    re.IGNORECASE,
)
_SAMPLE = re.compile(
    r"GSM\d|(TCGA|TARGET|GTEX)[-._]|[SED]RR\d|(sample|patient|subject|pt|[sp])[\W_]?\d+$"
    r"|.*\.(bam|cel)$",
    re.IGNORECASE,
)
MANY_GENES = 2000  # More than nearly any cohort has patients.


def oriented(
    table: NumberTable, clinical: list[TextTable], options: ReadOptions, account: Account
) -> tuple[Matrix, Orientation]:
    """The table with genes in rows, and the way round that it was."""
    if options.orientation != "auto":
        orientation: Orientation = options.orientation
    elif table.orientation is not None:
        orientation = table.orientation
    else:
        genes_in_rows, reason = _decide(table, clinical)
        orientation = "genes_in_rows" if genes_in_rows else "samples_in_rows"
        if not genes_in_rows:
            account.note(f"The samples are in rows: {reason}.")
    rows, columns = table.row_ids, table.column_ids
    if orientation == "genes_in_rows":
        limits.check_shape(table.source, len(rows), len(columns))
        table.values = _by_rows(table.values)
        labels = table.row_labels, table.column_labels
        return Matrix(table.values, rows, columns, *labels), orientation
    limits.check_shape(table.source, len(columns), len(rows))
    table.values = _by_rows(table.values.T).T  # Frees the first copy.
    return Matrix(table.values.T, columns, rows, table.column_labels, table.row_labels), orientation


def _by_rows(values: Floats) -> Floats:
    """As `np.ascontiguousarray`, but in pieces that fit the cache."""
    if values.flags.c_contiguous:
        return values
    copy = np.empty(values.shape, np.float32)
    for chunk in row_chunks(copy):
        copy[chunk] = values[chunk]
    return copy


def _decide(table: NumberTable, clinical: list[TextTable]) -> tuple[bool, str]:
    """Whether the genes are in rows, by the strongest evidence there is."""
    rows, columns = table.values.shape
    row_ids = table.row_ids if table.named_rows else []
    column_ids = table.column_ids if table.named_columns else []
    by_columns = _share_described(column_ids, clinical)
    if by_columns > 0.9 and rows > 2 * columns:
        return True, ""
    corner = plain(table.corner)
    numbered_genes = corner in GENE_IDS and all(map(str.isdigit, row_ids))
    by_rows = 0 if numbered_genes else _share_described(row_ids, clinical)
    if max(by_rows, by_columns) > max(0.2, 2 * min(by_rows, by_columns)):
        return by_columns > by_rows, "their ids are those of the clinical table"
    heights = {other.height for other in clinical if other.ids != "column"}
    if rows != columns and (rows in heights or columns in heights):
        return columns in heights, "there is one clinical value for each row"
    if lean := _gene_likeness(row_ids) - _gene_likeness(column_ids):
        return lean > 0, "the names show it"
    if corner in (*GENE_IDS, *SYMBOLS):
        return True, ""
    # Xena heads its column of genes "sample".
    if corner in (*SAMPLE_IDS, *PATIENT_IDS) and (corner != "sample" or rows < columns):
        return False, f"the first column is headed {table.corner!r}"
    if columns >= MANY_GENES and columns > 2 * rows:
        return False, f"there are {columns:,} columns and only {rows:,} rows"
    tall = rows > columns and (corner != "sample" or rows >= MANY_GENES)
    if tall or table.format in ("array", "data frame"):
        return True, ""
    raise InputError(
        f"It is not plain whether the {rows:,} rows of {table.source} ({listing(row_ids, 3)}) or "
        f"its {columns:,} columns ({listing(column_ids, 3)}) are the genes. Give the clinical "
        f"table, or set {option('orientation')} to genes_in_rows or samples_in_rows."
    )


def _share_described(ids: list[str], clinical: list[TextTable]) -> float:
    """How much of `ids`, or of a clinical column if that is shorter, the two have in common."""
    if not 0 < len(ids) <= limits.MAX_SAMPLES:
        return 0
    best, known, numbers = 0.0, set(ids), all(map(str.isdigit, ids))
    for table in clinical:
        for place, (name, cells) in enumerate(table.columns.items()):
            likely = place == 0 or plain(name) in (*SAMPLE_IDS, *PATIENT_IDS)
            if table.ids == "order" or best == 1 or (numbers and not likely):
                continue
            matched = pair(ids, cells).matched if likely else len(known.intersection(cells))
            # Many numbered genes would hold a few numbered patients by chance.
            possible = len(ids) if numbers else min(len(ids), len(cells) or 1)
            best = max(best, min(1, matched / possible))
    return best


def _gene_likeness(ids: list[str]) -> int:
    """1 for names of genes, -1 for names of samples, and 0 if they could be either."""
    some = ids[:: max(1, len(ids) // 100)]
    if 2 * sum(bool(_SAMPLE.match(name)) for name in some) > len(some):
        return -1
    if 2 * sum(bool(_GENE.match(name)) for name in some) > len(some):
        return 1
    return int(len(FAMILIAR_GENES.intersection(map(str.upper, ids))) > 1)
