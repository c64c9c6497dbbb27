"""AnnData files, read by their on-disk specification (anndata 0.7 and later)."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from cams.reading import limits
from cams.reading.cells import as_text, float32_text
from cams.reading.formats.delimited import text_column
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column, NumberTable, TextTable
from cams.wording import listing, unknown
from cams_core.arrays import Floats
from cams_core.errors import InputError


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path) as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, ValueError):
        raise InputError(
            f"{path.name} is damaged, or is an HDF5 file that anndata 0.7 or later did not write."
        ) from None


def read_h5ad_labels(path: Path, axis: str) -> TextTable:
    """The table of the samples ("obs") or of the genes ("var")."""
    with _opened(path) as file:
        ids, labels = _frame(file[axis])
    return TextTable(path.name, {"": list(ids), **labels})


def read_h5ad(path: Path, options: ReadOptions) -> NumberTable:
    with _opened(path) as file:
        matrix = _layer(file, options.layer, path.name)
        samples, genes = map(int, matrix.attrs.get("shape", getattr(matrix, "shape", ())))
        limits.check_table_shape(path.name, samples, genes)
        if options.orientation != "genes_in_rows":
            limits.check_shape(path.name, genes, samples)
        sample_ids, sample_labels = _frame(file["obs"])
        gene_ids, gene_labels = _frame(file["var"])
        values = _values(matrix, (samples, genes))
    return NumberTable(
        path.name,
        "h5ad",
        values,
        sample_ids,
        gene_ids,
        row_labels=sample_labels,
        column_labels=gene_labels,
        orientation="samples_in_rows",
    )


def _layer(file: h5py.File, name: str | None, source: str) -> Any:
    layers = file.get("layers", {})
    if name is not None and name not in layers:
        raise unknown("layer", name, source, layers)
    if name is None and "X" not in file and len(layers):
        raise InputError(
            f"{source} has no X. Name one of {listing(layers)} with {option('layer')}."
        )
    return file["X"] if name is None else layers[name]


def _values(matrix: Any, shape: tuple[int, int]) -> Floats:
    if isinstance(matrix, h5py.Dataset):
        return np.asarray(matrix.astype(np.float32)[:])
    from scipy import sparse

    kind = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}
    parts = matrix["data"].astype(np.float32)[:], matrix["indices"][:], matrix["indptr"][:]
    packed = kind[matrix.attrs["encoding-type"]](parts, shape=shape)
    packed.check_format()
    return np.asarray(packed.toarray(order="C"))


def _frame(group: h5py.Group) -> tuple[list[str], dict[str, Column]]:
    ids = [name or "" for name in _column(group[group.attrs["_index"]])]
    return ids, {name: text_column(_column(group[name])) for name in group.attrs["column-order"]}


def _column(item: Any) -> Column:
    if isinstance(item, h5py.Dataset) and "categories" not in item.attrs:
        values = item[:]
        return float32_text(values) if values.dtype == "f4" else list(map(as_text, values.tolist()))
    if isinstance(item, h5py.Dataset):
        codes, levels = item, item.file[item.attrs["categories"]]
    elif "codes" in item:
        codes, levels = item["codes"], item["categories"]
    else:
        pairs = zip(_column(item["values"]), item["mask"][:], strict=True)
        return [None if masked else cell for cell, masked in pairs]
    labels = _column(levels)
    return [labels[code] if code >= 0 else None for code in codes[:]]
