"""Which subtypes have a SubtypeID, a patient or a gene."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cams.report.text import gene_names
from cams.search.genes import STRONGEST
from cams.search.tables import SearchTables
from cams_core.arrays import Bools
from cams_core.once import once

_ROLES = ("identifier gene", "outcome gene", "gene of its program", "one of its strongest genes")
_IDENTIFIER, _OUTCOME, _PROGRAM, _STRONG = range(4)
MOST_RANKED = 2000
"""Ranking takes a pass over the matrix. Later subtypes are found by their stored outcome genes,
which hold their ten strongest."""


class Lookup:
    """Each answer has an entry for each subtype, in rank order."""

    def __init__(self, result: SearchTables) -> None:
        self._result, self._count = result, len(result.findings.subtypes)

    def with_patient(self, sample_id: str) -> Bools:
        column = np.array(self._result.dataset.sample_ids, object) == sample_id
        return self._result.findings.subtypes.members[:, column].sum(axis=1) > 0

    def with_gene(self, gene: str) -> Bools:
        """Whether it has this id or symbol as an identifier or an outcome gene."""
        named = (self._result.gene_ids == gene) | (self._result.symbols == gene)
        owners, genes, roles = self._genes
        return np.isin(np.arange(self._count), owners[named[genes] & (roles <= _OUTCOME)])

    def matches(self, text: str) -> pd.Series:
        """What it has of that name in any case, in words; missing if nothing.

        Unless the text is a whole name, it stands for every name that holds it.
        """
        result, samples = self._result, self._result.dataset.sample_ids
        groups = result.subtypes["subtype_id"].to_numpy(object, copy=True)
        groups[[*result.supplied.values()]] = [*result.supplied]
        names = [result.subtypes["subtype_id"], groups, samples, result.gene_ids, result.symbols]
        by_id, by_group, patients, by_gene, by_symbol = _named(text, names)
        found = np.full(self._count, None, object)
        if (named := by_gene | by_symbol).any():
            owners, genes, roles = (part[named[self._genes[1]]] for part in self._genes)
            owners, first = np.unique(owners, return_index=True)
            shown = gene_names(result.gene_ids[genes[first]], result.symbols[genes[first]])
            found[owners] = [f"{g}: {_ROLES[r]}" for g, r in zip(shown, roles[first], strict=True)]
        if patients.any():
            held = result.findings.subtypes.members[:, patients]
            ids, rows = np.array(samples, object)[patients], held.any(axis=1)
            found[rows] = ids[held[rows].argmax(axis=1)] + ": patient"
        found[by_group] = groups[by_group]
        found[by_id] = "its id"
        return pd.Series(found, dtype="str")

    @once
    def _genes(self) -> np.ndarray:
        """A column for each gene that a subtype's page names: the subtype, the gene, its role."""
        result, found = self._result, self._result.findings
        everyone, evidence = np.arange(self._count), found.in_subtypes
        claims = result.interactions[result.interactions["verdict"] != "none"]
        claimed = claims[["subtype_id", "program"]].merge(result.programs, on="program")
        parts: list[tuple[Any, Any, int]] = [
            (np.repeat(everyone, found.subtypes.gene_counts), found.subtypes.genes, _IDENTIFIER),
            *((everyone[:, None], genes, _OUTCOME) for genes in evidence.score_genes.values()),
            (
                pd.Index(result.subtypes["subtype_id"]).get_indexer(claimed["subtype_id"]),
                pd.Index(result.gene_ids).get_indexer(claimed["gene"]),
                _PROGRAM,
            ),
        ]
        for index in everyone[(everyone < MOST_RANKED) | (evidence.n01 > 0)]:
            ranked, _, listed = result.group_genes(index).ranked()
            parts += [(index, ranked[listed], _OUTCOME), (index, ranked[:STRONGEST], _STRONG)]
        columns = np.hstack(
            [np.array(np.broadcast_arrays(*part), np.int32).reshape(3, -1) for part in parts]
        )
        return columns[:, columns[1] >= 0]  # A subtype without a score has -1 for its genes.


def _named(text: str, lists: Sequence[Any]) -> list[Bools]:
    """Which names of each list the text stands for."""
    text = text.strip().casefold()
    folded = [pd.Series(names, dtype="str").fillna("").str.casefold() for names in lists]
    whole = [(names == text).to_numpy(bool) for names in folded]
    if any(names.any() for names in whole):
        return whole
    return [names.str.contains(text, regex=False).to_numpy(bool) for names in folded]
