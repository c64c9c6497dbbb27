"""The genes of several studies under common names: ids, unversioned Ensembl ids, or symbols."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from cams.reading.account import Account
from cams.reading.dataset import Dataset

_REPEAT = re.compile(r"#\d+$")
_VERSION = re.compile(r"^(ENS[A-Z]*\d+)\.\d+$")
_NO_NAME = {"unnamed", "---"}


def unversioned(gene: str) -> str:
    """An Ensembl id without its version; any other as it is."""
    return _VERSION.sub(r"\1", gene)


def with_common_genes(studies: Mapping[str, Dataset], account: Account) -> dict[str, Dataset]:
    """The studies under the naming by which they share most genes. Like rows are averaged."""
    parts = list(studies.values())
    ids = [part.gene_ids for part in parts]
    stems = [list(map(unversioned, own)) for own in ids]
    symbols = _symbols(parts, stems)
    namings = {"id": ids, "Ensembl id without its version": stems, "symbol": symbols}
    if _ids_collide(parts):
        namings = {"symbol": symbols}
    by = max(namings, key=lambda name: _overlap(namings[name]))
    if by == "id":
        return dict(studies)
    account.note(f"Genes were matched across studies by {by}, and rows of one gene averaged.")
    return {
        name: _renamed(part, names, by == "symbol")
        for (name, part), names in zip(studies.items(), namings[by], strict=True)
    }


def _symbols(parts: list[Dataset], stems: list[list[str]]) -> list[list[str]]:
    """Each row's symbol, or else its id, in the letter case of the first study that has it."""
    given = [part.symbols or [""] * len(part.gene_ids) for part in parts]
    of_ensembl = {
        stem: symbol
        for own in zip(stems, given, strict=True)
        for stem, symbol in zip(*own, strict=True)
        if symbol and stem.startswith("ENS")
    }
    spelling: dict[str, str] = {}

    def name(stem: str, symbol: str, study: int) -> str:
        if symbol in _NO_NAME or _REPEAT.sub("", stem) in _NO_NAME or stem.isdigit():
            own = symbol not in _NO_NAME and symbol
            return spelling.setdefault(own.casefold(), own) if own else f"{stem} ({study + 1})"
        found = symbol or of_ensembl.get(stem) or _REPEAT.sub("", stem)
        return spelling.setdefault(found.casefold(), found)

    return [
        [name(stem, symbol, study) for stem, symbol in zip(*own, strict=True)]
        for study, own in enumerate(zip(stems, given, strict=True))
    ]


def _ids_collide(parts: list[Dataset]) -> bool:
    """Whether two platforms use the same ids for other genes, as when both number their probes."""
    known = [
        {gene: s.casefold() for gene, s in zip(part.gene_ids, part.symbols, strict=True) if s}
        for part in parts
        if part.symbols
    ]
    for one, other in combinations(known, 2):
        agree = [one[gene] == other[gene] for gene in one.keys() & other.keys()]
        if 2 * sum(agree) < len(agree):
            return True
    return False


def _overlap(names: list[list[str]]) -> tuple[int, int]:
    """The genes that the least alike pair of studies shares, and all pairs together."""
    shared = [len(one & other) for one, other in combinations(map(set, names), 2)]
    return min(shared), sum(shared)


def _renamed(part: Dataset, names: list[str], are_symbols: bool) -> Dataset:
    rows = pd.DataFrame(part.values).groupby(np.array(names, object), sort=False).mean()
    genes, symbols = rows.index.tolist(), None
    if part.symbols and not are_symbols:
        symbols = list(map(dict(zip(names, part.symbols, strict=True)).__getitem__, genes))
    return replace(part, values=rows.to_numpy(np.float32), gene_ids=genes, symbols=symbols)
