"""The expression matrix while it is being read: genes in rows, and changed in place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from cams.reading.tables import Column
from cams_core.arrays import Bools, Floats, Ints

Item = TypeVar("Item")

CHUNK_CELLS = 2**18
SURVEY_CELLS = 2**18


def row_chunks(values: Floats) -> Iterator[slice]:
    """Runs of rows that fit the cache, so that no step needs a temporary of the matrix's size."""
    step = max(1, CHUNK_CELLS // max(values.shape[1], 1))
    return (slice(start, start + step) for start in range(0, len(values), step))


def survey(values: Floats) -> Floats:
    """Evenly spread rows, enough to tell what kind of numbers a matrix holds."""
    rows = max(200, SURVEY_CELLS // max(values.shape[1], 1))
    return values[:: max(1, len(values) // rows)]


def picked(items: Sequence[Item], chosen: Ints | Bools) -> list[Item]:
    indices = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    return [items[index] for index in indices.tolist()]


@dataclass
class Matrix:
    """Expression with what its file says about each gene and each sample."""

    values: Floats
    gene_ids: list[str]
    sample_ids: list[str]
    gene_labels: dict[str, Column]
    sample_labels: dict[str, Column]

    def keep_genes(self, kept: Bools) -> None:
        if kept.all():
            return
        rows = np.flatnonzero(kept)
        moved = self.values[: len(rows)]
        for chunk in row_chunks(moved):  # Each row moves up, onto one that has been dealt with.
            moved[chunk] = self.values[rows[chunk]]
        self.values, self.gene_ids = moved, picked(self.gene_ids, kept)
        self.gene_labels = {name: picked(cells, kept) for name, cells in self.gene_labels.items()}

    def keep_samples(self, kept: Bools) -> None:
        if kept.all():
            return
        columns = np.flatnonzero(kept)
        shape = len(self.values), len(columns)
        moved = self.values.reshape(-1)[: shape[0] * shape[1]].reshape(shape)
        for chunk in row_chunks(self.values):
            moved[chunk] = self.values[chunk].take(columns, axis=1)
        self.values, self.sample_ids = moved, picked(self.sample_ids, kept)
        self.sample_labels = {key: picked(cells, kept) for key, cells in self.sample_labels.items()}
