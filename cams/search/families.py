"""A search's families, and the follow-up of a leading one."""

import numpy as np
import pandas as pd

from cams.model.study import GroupModel
from cams.search.doubts import doubts
from cams.search.family_documents import Family, LeadingFamily, Marker
from cams.search.tables import SearchTables
from cams_core.arrays import Floats, Ints
from cams_core.families import consensus, stability
from cams_core.markers import separation
from cams_core.whitening import strongest

MARKERS = 25
SETS_KEPT = 20


def _consensus(result: SearchTables, rows: Ints) -> Floats:
    subtypes = result.findings.subtypes
    return consensus(subtypes.members[rows], subtypes.found[rows])


def family_table(result: SearchTables) -> pd.DataFrame:
    """The columns of `FamilyRow`."""
    leaders, sizes = np.unique(result.findings.leaders, return_counts=True)
    rows = np.split(np.argsort(result.findings.leaders, kind="stable"), np.cumsum(sizes))[:-1]
    table = result.subtypes.iloc[leaders][["family", "subtype_id", "verdict"]]
    patients = np.array([(_consensus(result, each) >= 0.5).sum() for each in rows], int)
    return table.assign(subtypes=sizes, patients=patients).reset_index(drop=True)


def describe_family(result: SearchTables, index: int) -> Family:
    """The family of the subtype in this row."""
    found, values = result.findings, result.cohort.prepared.values
    leader = found.leaders[index]
    rows = np.flatnonzero(found.leaders == leader)
    votes = _consensus(result, rows)
    members, seed = votes >= 0.5, result.summary.parameters["seed"]
    apart = separation(values, members)
    effects, differences = apart.standardised[0], (apart.inside - apart.outside)[0]
    return Family(
        **result.subtypes.iloc[leader][["family", "subtype_id", "verdict"]].to_dict(),
        subtypes=len(rows),
        patients=int(members.sum()),
        consensus=dict(zip(result.dataset.sample_ids, votes.round(4).tolist(), strict=True)),
        stability=stability(values[found.subtypes.identifier(leader)], members, seed),
        markers=[
            Marker(
                gene=result.gene_ids[gene],
                symbol=result.symbols[gene],
                difference=differences[gene],
                standardised=effects[gene],
            )
            for gene in strongest(effects, MARKERS)
        ],
    )


def follow_family(result: SearchTables, study: GroupModel) -> LeadingFamily:
    """Everything that a search adds about the family that this subtype leads."""
    name = study.subtype_id
    family, clinical = describe_family(result, result.row(name)), result.clinical_rows(name)
    warnings = []
    if family.verdict == "none":
        warnings.append("The search's tests do not support this subtype; it may be mere chance.")
    warnings += doubts(result, name, clinical, family.stability)
    enrichment = result.enrichment_rows(name, most=SETS_KEPT) if result.dataset.gene_sets else None
    return LeadingFamily(
        **dict(family),
        prognosis=study.prognosis(),
        clinical=clinical,
        enrichment=enrichment,
        warnings=warnings,
    )
