"""Files in, a dataset out."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cams_io.dataset import Dataset
from cams_io.frames import dataset_from_frames
from cams_io.options import DEFAULTS, ReadOptions


def read_dataset(
    expression: Path | Sequence[Path],
    clinical: Path | Sequence[Path] = (),
    annotation: Path | None = None,
    options: ReadOptions = DEFAULTS,
) -> Dataset:
    """Read a tab- or comma-separated matrix of genes by samples, and its clinical table."""
    tables = [_table(path, str) for path in _paths(clinical)]
    matrix = _table(_paths(expression)[0], None)
    return dataset_from_frames(matrix, tables[0] if tables else None, options)


def _paths(given: Path | Sequence[Path]) -> list[Path]:
    return [given] if isinstance(given, Path) else list(given)


def _table(path: Path, dtype: type | None) -> pd.DataFrame:
    table = pd.read_csv(path, sep="," if ".csv" in path.suffixes else "\t", dtype=dtype)
    return table.set_index(table.columns[0])
