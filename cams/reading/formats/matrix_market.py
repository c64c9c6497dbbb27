"""Matrix Market files, whose ids stand in two lists beside them, as 10x Genomics lays them out."""

from mmap import ACCESS_READ, mmap

import numpy as np
from scipy import io, sparse

from cams.reading import limits
from cams.reading.cells import plain, tidy
from cams.reading.folders import NamedFile
from cams.reading.options import ReadOptions
from cams.reading.tables import Column, NumberTable
from cams.reading.text.layout import split_rows
from cams.reading.text.source import open_source
from cams.reading.vocabulary import IDS
from cams_core.errors import InputError


def read_matrix_market(
    file: NamedFile, genes: NamedFile | None, samples: NamedFile | None, options: ReadOptions
) -> NumberTable:
    if genes is None or samples is None:
        raise InputError(
            f"{file.base} is a Matrix Market file, which has no ids. Give it together with its "
            "lists of genes and samples, named features.tsv and barcodes.tsv, or give their folder."
        )
    gene_rows, sample_rows = _rows(genes, options), _rows(samples, options)
    try:
        # By its path: SciPy aborts the process if it is given a stream that then closes.
        *shape, entries, _, field, _ = io.mminfo(file.path)
        limits.check_table_shape(file.base, *shape)
        sizes = [len(gene_rows), len(sample_rows)]
        if sorted(shape) != sorted(sizes):
            raise InputError(
                f"{file.base} is {shape[0]:,} by {shape[1]:,}, but {genes.base} lists "
                f"{sizes[0]:,} ids and {samples.base} {sizes[1]:,}. They may not belong together."
            )
        if entries > shape[0] * shape[1] or field not in ("integer", "real"):
            raise ValueError(f"it declares {entries:,} {field} entries")
        _check_whole(file)
        matrix = io.mmread(file.path).astype(np.float32)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{file.base} is a damaged or incomplete matrix: {error}") from None
    matrix = matrix if shape == sizes else matrix.T
    values = matrix.toarray(order="C") if sparse.issparse(matrix) else np.ascontiguousarray(matrix)
    symbols: Column = [row[1] if len(row) > 1 else None for row in gene_rows]
    return NumberTable(
        file.base,
        "Matrix Market",
        values,
        [row[0] for row in gene_rows],
        [row[0] for row in sample_rows],
        row_labels={"symbol": symbols} if any(symbols) else {},
        orientation="genes_in_rows",
    )


def _check_whole(file: NamedFile) -> None:
    """SciPy crashes on a zero byte, and may on a last line without its end."""
    with file.path.open("rb") as content, mmap(content.fileno(), 0, access=ACCESS_READ) as data:
        if data.find(b"\0") >= 0 or data[-1:] != b"\n":
            raise ValueError("its last line has no end, or it is not text")


def _rows(file: NamedFile, options: ReadOptions) -> list[list[str]]:
    """The lines of a list of ids, without any header."""
    with open_source(file.path, options.encoding, limits.MAX_TABLE_BYTES) as source:
        text = b"".join(iter(lambda: source.block(2**20), b"")).decode().removeprefix("\ufeff")
    if text.count("\n") > limits.MAX_GENES + 1:
        raise limits.too_large(file.base, limits.MAX_GENES, "rows")
    lines = split_rows(text, "," if ".csv" in file.base else "\t", 1, file.base)
    rows = [[tidy(cell) for cell in line.cells[:2]] for line in lines if any(line.cells)]
    return rows[1:] if rows and plain(rows[0][0]) in {*IDS, "barcodes", "features", "x"} else rows
