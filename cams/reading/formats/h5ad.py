"""AnnData files. Only the matrix that is asked for and its two tables are loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from warnings import catch_warnings

import h5py
import numpy as np
from anndata import OldFormatWarning
from anndata.io import read_elem

from cams.reading import limits
from cams.reading.formats.data_frame import frame_text
from cams.reading.options import ReadOptions, option
from cams.reading.tables import NumberTable, TextTable, texts
from cams.wording import listing, unknown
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
    """The table of the samples ("obs") or of the genes ("var"), with their ids first."""
    with _opened(path) as file, catch_warnings(action="ignore", category=OldFormatWarning):
        frame = read_elem(file[axis])
    labels = frame_text(frame.reset_index(drop=True), path.name).columns
    return TextTable(path.name, {"": texts(frame.index), **labels})


def read_h5ad(path: Path, options: ReadOptions) -> NumberTable:
    with _opened(path) as file:
        layers = file.get("layers", {})
        if options.layer is not None and options.layer not in layers:
            raise unknown("layer", options.layer, path.name, layers)
        if options.layer is None and "X" not in file and len(layers):
            raise InputError(
                f"{path.name} has no X. Name one of {listing(layers)} with {option('layer')}."
            )
        matrix = file["X"] if options.layer is None else layers[options.layer]
        samples, genes = map(int, matrix.attrs.get("shape", getattr(matrix, "shape", ())))
        limits.check_table_shape(path.name, samples, genes)
        if options.orientation != "genes_in_rows":
            limits.check_shape(path.name, genes, samples)
        if isinstance(matrix, h5py.Dataset):
            values = matrix.astype(np.float32)[:]
        else:
            packed = read_elem(matrix).astype(np.float32, copy=False)
            packed.check_format()
            values = packed.toarray(order="C")
    obs, var = (read_h5ad_labels(path, axis).columns for axis in ("obs", "var"))
    rows, columns = ([name or "" for name in labels.pop("")] for labels in (obs, var))
    return NumberTable(path.name, "h5ad", values, rows, columns, "", obs, var, "samples_in_rows")
