"""The tables of a search's result folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from cams.jobs.manifest import ResultManifest
from cams.model.documents import PatientRisk, Prognosis, SignatureGene
from cams.model.portable import SubtypeModel
from cams.search.documents import COHORT
from cams.search.families import family_table
from cams.search.family_documents import ClinicalAssociation, Enrichment, LeadingFamily, Marker
from cams.search.tables import SearchTables
from cams.tables import as_table, records, write_table
from cams_core.stages import checkpoint

LEADING = 100
"""`outcome_genes.tsv` covers this many subtypes."""
WITH_RATIOS = 5
"""`outcome_genes.tsv` has hazard or odds ratios for the leaders of this many families."""
PROGNOSIS_FILES = ("signature.tsv", "risks.tsv", "models/")
TABLE_FILES = (
    *("subtypes.tsv", "families.tsv", "cohort_genes.tsv", "outcome_genes.tsv", "markers.tsv"),
    *("clinical_associations.tsv", "consensus.tsv", "enrichment.tsv", "programs.tsv"),
    *("interactions.tsv", "studies.tsv", "treatment.tsv", "treatment_programs.tsv"),
    *("gene_sets.tsv", *PROGNOSIS_FILES),
)


def write_tables(result: SearchTables, folder: Path) -> None:
    write_table(result.subtypes, folder / "subtypes.tsv")
    write_table(family_table(result), folder / "families.tsv")
    write_table(result.programs, folder / "programs.tsv")
    write_table(result.interactions, folder / "interactions.tsv")
    if result.treatment:
        write_table(result.treatment_effects, folder / "treatment.tsv")
        write_table(result.treatment_programs, folder / "treatment_programs.tsv")
    if result.dataset.studies is not None:
        write_table(result.by_study, folder / "studies.tsv")
    cohort_genes = result.outcome_genes(COHORT)
    write_table(cohort_genes.filter(regex="^(?!.*outside)"), folder / "cohort_genes.tsv")
    leading = result.subtypes[:LEADING]
    leaders = set(leading.drop_duplicates("family")["subtype_id"][:WITH_RATIOS])
    genes = {id: result.outcome_genes(id, ratios=id in leaders) for id in leading["subtype_id"]}
    _write(folder / "outcome_genes.tsv", genes or {"": cohort_genes[:0]})
    if result.models:
        write_models(result.models, folder)
    if families := result.follow_up and result.follow_up.families:
        write_prognoses([family.prognosis for family in families], folder)
        _write_families(families, folder)
        if result.dataset.gene_sets:
            ids = [family.subtype_id for family in families]
            _write(folder / "gene_sets.tsv", {id: result.gene_set_tests(id) for id in ids})


def subtype_documents(result: SearchTables) -> Iterator[dict[str, Any]]:
    """The `subtypes` of `result.json`."""
    identifiers = result.findings.subtypes.identifiers()
    for row, genes in zip(records(result.subtypes), identifiers, strict=True):
        checkpoint()
        patients = result.patients(row["rank"])
        yield row | {"patients": patients, "identifier_genes": result.gene_ids[genes].tolist()}


def _write(path: Path, tables: dict[str, pd.DataFrame]) -> None:
    """Write each subtype's rows, one after another, behind its id."""
    write_table(pd.concat(tables, names=["subtype_id", None]).reset_index(level=0), path)


def write_models(models: list[SubtypeModel], folder: Path) -> None:
    (folder / "models").mkdir()
    for place, model in enumerate(models):
        # A subtype with several findings has a model for each, the best first.
        earlier = sum(other.subtype_id == model.subtype_id for other in models[:place])
        suffix = f"_{earlier + 1}" if earlier else ""
        model.save(folder / "models" / f"{model.subtype_id}{suffix}.json")


def write_prognoses(prognoses: list[Prognosis], folder: Path) -> None:
    genes = {each.subtype_id: as_table(each.signature, SignatureGene) for each in prognoses}
    _write(folder / "signature.tsv", genes)
    _write(folder / "risks.tsv", {p.subtype_id: as_table(p.risks, PatientRisk) for p in prognoses})


def _write_families(families: list[LeadingFamily], folder: Path) -> None:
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


def stored_models(folder: Path, manifest: ResultManifest) -> list[SubtypeModel]:
    paths = (folder / name for name in manifest.files if name.startswith("models/"))
    return [SubtypeModel.load(path) for path in paths if path.is_file()]
