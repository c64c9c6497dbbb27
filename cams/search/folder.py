"""Writing a search's result folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cams.search.documents import COHORT
from cams.search.result import LEADING, SearchResult, records
from cams.search.tables import write_families
from cams.tables import write_table


def save_search(result: SearchResult, folder: Path) -> None:
    """Write the tables, the models, `result.json` and what `SearchResult.load` reads."""
    data, follow_up = folder / "data", result.follow_up
    data.mkdir(parents=True, exist_ok=True)
    write_table(result.subtypes, folder / "subtypes.tsv")
    write_table(result.families, folder / "families.tsv")
    cohort_genes = result.outcome_genes(COHORT)
    write_table(cohort_genes.drop(columns="effect_outside"), folder / "cohort_genes.tsv")
    leading = result.subtypes["subtype_id"][:LEADING]
    tables = {name: result.outcome_genes(name) for name in leading} or {"": cohort_genes[:0]}
    genes = pd.concat(tables, names=["subtype_id", None]).reset_index(level=0)
    write_table(genes, folder / "outcome_genes.tsv")

    (folder / "models").mkdir(exist_ok=True)
    for model in result.models:
        model.save(folder / "models" / f"{model.subtype_id}.json")
    if follow_up:
        (data / "follow_up.json").write_text(follow_up.model_dump_json(), "utf-8")
        if follow_up.families:
            write_families(follow_up.families, folder)

    document = result.summary.model_dump(mode="json")
    document["follow_up"] = follow_up.model_dump(mode="json") if follow_up else None
    document["subtypes"] = list(_subtypes(result))
    (folder / "result.json").write_text(json.dumps(document, allow_nan=False), "utf-8")
    (data / "summary.json").write_text(result.summary.model_dump_json(), "utf-8")
    arrays = result.findings.arrays() | {"fold_choices": result.fold_choices}
    np.savez(data / "findings.npz", allow_pickle=False, **arrays)


def _subtypes(result: SearchResult) -> Iterator[dict[str, Any]]:
    identifiers = result.findings.subtypes.identifiers()
    for row, genes in zip(records(result.subtypes), identifiers, strict=True):
        patients = result.patients(row["rank"])
        yield row | {"patients": patients, "identifier_genes": result.gene_ids[genes].tolist()}
