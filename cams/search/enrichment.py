"""Over-representation of gene sets in a list of genes, against the genes that were measured."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from cams.reading.gene_sets import read_gmt
from cams.search.family_documents import Enrichment
from cams.wording import listing
from cams_core.arrays import Ints
from cams_core.contingency import over_representation
from cams_core.errors import InputError

GivenSets = Mapping[str, Sequence[str]] | str | PathLike[str]


def gene_lists(given: GivenSets) -> dict[str, list[str]]:
    if isinstance(given, Mapping):
        return {str(name): list(map(str, genes)) for name, genes in given.items()}
    return read_gmt(Path(given))


class GeneSets:
    """Sets cut down to the measured genes, which they may name by symbol or by id."""

    def __init__(
        self,
        sets: Mapping[str, Sequence[str]],
        ids: Iterable[str],
        symbols: Iterable[str | None],
        what: str = "gene sets",
    ) -> None:
        # Probes of one symbol are one gene, or a gene with many would count many times.
        self._names: list[str] = []
        self._of_id: dict[str, int] = {}
        lookup: dict[str, int] = {}
        for gene, symbol in zip(ids, symbols, strict=True):
            index = lookup.setdefault((symbol or gene).casefold(), len(self._names))
            if index == len(self._names):
                self._names.append(symbol or gene)
            self._of_id[gene] = index
        lookup = {gene.casefold(): index for gene, index in self._of_id.items()} | lookup
        measured = {
            name: sorted({lookup.get(gene.casefold(), -1) for gene in genes} - {-1})
            for name, genes in sets.items()
        }
        self._sets = {name: np.array(genes) for name, genes in measured.items() if genes}
        if not self._sets:
            named = [gene for genes in list(sets.values())[:1] for gene in genes[:3]]
            raise InputError(
                f"No gene of the {what} was measured. They name genes such as {listing(named)}, "
                f"and the dataset has {listing(self._names[:3])}. Give an annotation table that "
                "maps the dataset's ids to symbols."
            )

    def probes(self) -> dict[str, list[Ints]]:
        """For each gene of each set, its places among the measured ids."""
        genes = np.array(list(self._of_id.values()))
        rows = np.split(np.argsort(genes, kind="stable"), np.cumsum(np.bincount(genes)))
        return {name: [rows[gene] for gene in genes] for name, genes in self._sets.items()}

    def enrichment(
        self, genes: Iterable[str], genes_tested: Literal["identifier", "outcome"]
    ) -> list[Enrichment]:
        """The sets that share a gene with this list of ids, the smallest p-value first."""
        chosen = np.zeros(len(self._names), bool)
        chosen[[self._of_id[gene] for gene in genes]] = True
        names, sets = list(self._sets), list(self._sets.values())
        found = over_representation(sets, chosen)
        return [
            Enrichment(
                genes_tested=genes_tested,
                gene_set=names[i],
                overlap=len(found.shared[i]),
                expected=found.expected[i],
                set_size=len(sets[i]),
                list_size=chosen.sum(),
                background=len(chosen),
                p=found.p[i],
                q=found.q[i],
                genes=[self._names[gene] for gene in found.shared[i]],
            )
            for i in np.argsort(found.p, kind="stable")
            if len(found.shared[i])
        ]
