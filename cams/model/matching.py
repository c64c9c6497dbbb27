"""Finding a model's genes in a dataset: by id, by Ensembl id without its version, or by symbol.

Rows that match alike are averaged, so their order never matters.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cams.model.portable import NamedGene
from cams.reading.dataset import Dataset
from cams_core.arrays import Bools, Floats
from cams_core.stages import checkpoint

_REPEAT = re.compile(r"#\d+$")
_VERSION = re.compile(r"^(ENS[A-Z]*\d+)\.\d+")
_NO_NAME = {"", "unnamed", "---"}


@dataclass(frozen=True)
class Matched:
    """A model's genes in a dataset, one entry per gene.

    Attributes:
        values: Shape (genes, samples). NaN where the gene, or one of its rows' values, is missing.
        rows: The dataset's rows that each gene was found in.
        probes: Their names, sorted.
        by_symbol: Whether it was found by its symbol alone.
        comparable: Whether the model's mean and sd can stand for these rows. They cannot for a
            sibling of the probe that was measured, or for a mean over other probes.
    """

    values: Floats
    rows: list[list[int]]
    probes: list[list[str]]
    by_symbol: Bools
    comparable: Bools

    @property
    def found(self) -> Bools:
        return np.array([bool(rows) for rows in self.rows], bool)


def match_genes(genes: Sequence[NamedGene], dataset: Dataset) -> Matched:
    checkpoint()
    # The reader numbers repeats of a name in the order of the file, which must not count.
    ids_here = set(dataset.gene_ids)
    names = [
        name if (name := _REPEAT.sub("", gene)) in ids_here else gene for gene in dataset.gene_ids
    ]
    symbols = [symbol.casefold() for symbol in dataset.symbols or [""] * len(names)]
    of_name, of_stem = _index(names), _index(map(_stem, names))
    of_symbol = _index(
        symbol or name.casefold() for symbol, name in zip(symbols, names, strict=True)
    )

    def with_ids(ids: Iterable[str]) -> list[int]:
        found = (of_name.get(name) or of_stem.get(_stem(name), []) for name in ids)
        return sorted({row for rows in found for row in rows})

    own = [gene.gene if gene.gene in of_name else _REPEAT.sub("", gene.gene) for gene in genes]
    measured = [
        [name] if g.probes is None else g.probes for g, name in zip(genes, own, strict=True)
    ]
    by_id = [with_ids(ids) for ids in measured]
    agree = [
        symbols[rows[0]] == gene.symbol.casefold()
        for gene, rows in zip(genes, by_id, strict=True)
        if len(rows) == 1 and gene.symbol and symbols[rows[0]]
    ]
    if 2 * sum(agree) < len(agree):  # Two platforms that both number their probes.
        by_id = [[] for _ in genes]
    same_platform = 2 * sum(map(bool, by_id)) >= sum(map(bool, measured))

    matches, comparable = [], []
    for gene, name, ids, rows in zip(genes, own, measured, by_id, strict=True):
        alike = bool(rows) or not same_platform
        rows = rows or of_symbol.get((gene.symbol or name).casefold(), [])
        matches.append(rows)
        repeated = gene.probes is None and name != gene.gene
        comparable.append(alike and not repeated and 0 < len(rows) == len(ids))
    values = np.full((len(genes), len(dataset.sample_ids)), np.nan)
    for index, rows in enumerate(matches):
        if rows:
            values[index] = np.sort(dataset.values[rows], axis=0).mean(axis=0, dtype=float)
    return Matched(
        np.where(np.isfinite(values), values, np.nan),
        matches,
        [sorted(names[row] for row in rows) for rows in matches],
        np.array([bool(rows and not own) for rows, own in zip(matches, by_id, strict=True)], bool),
        np.array(comparable, bool),
    )


def _stem(name: str) -> str:
    return _VERSION.sub(r"\1", name)


def _index(keys: Iterable[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        if key not in _NO_NAME:
            rows[key].append(row)
    return rows
