"""The follow-up's documents as the tables of a result folder."""

from pathlib import Path

import pandas as pd

from cams.model.documents import PatientRisk, Prognosis, SignatureGene
from cams.search.family_documents import (
    ClinicalAssociation,
    Enrichment,
    LeadingFamily,
    Marker,
)
from cams.tables import as_table, write_table


def _write(path: Path, tables: dict[str, pd.DataFrame]) -> None:
    """Write each subtype's rows, one after another, behind its id."""
    write_table(pd.concat(tables, names=["subtype_id", None]).reset_index(level=0), path)


def write_prognoses(prognoses: list[Prognosis], folder: Path) -> None:
    genes = {each.subtype_id: as_table(each.signature, SignatureGene) for each in prognoses}
    _write(folder / "signature.tsv", genes)
    _write(folder / "risks.tsv", {p.subtype_id: as_table(p.risks, PatientRisk) for p in prognoses})


def write_families(families: list[LeadingFamily], folder: Path) -> None:
    write_prognoses([family.prognosis for family in families], folder)
    by_id = {family.subtype_id: family for family in families}.items()
    _write(folder / "markers.tsv", {id: as_table(f.markers, Marker) for id, f in by_id})
    clinical = {id: as_table(f.clinical, ClinicalAssociation) for id, f in by_id}
    _write(folder / "clinical_associations.tsv", clinical)
    votes = {
        id: pd.DataFrame(f.consensus.items(), columns=["sample", "consensus"]) for id, f in by_id
    }
    _write(folder / "consensus.tsv", votes)
    if sets := {
        id: as_table(f.enrichment, Enrichment) for id, f in by_id if f.enrichment is not None
    }:
        _write(folder / "enrichment.tsv", sets)
