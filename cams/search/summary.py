"""A search's findings in counts and in plain words."""

from typing import Any

import numpy as np

from cams.reading.dataset import Reading
from cams.reading.outcome import OutcomeReading
from cams.search.documents import CohortSummary, SearchCounts, SearchSummary
from cams.versions import library_versions
from cams.wording import counted, quoted
from cams_core.cohort import Cohort
from cams_core.fdr.n01 import MIN_HISTOGRAM
from cams_core.findings import Findings
from cams_core.inference.rounds import FIRST_ROUND
from cams_core.inference.specificity import CONTRAST
from cams_core.inference.verdicts import NONE, SPECIFIC


def summarise(
    findings: Findings,
    cohort: Cohort,
    outcome: OutcomeReading,
    reading: Reading,
    parameters: dict[str, Any],
    prefix: str,
) -> SearchSummary:
    kept, overall = cohort.kept, findings.in_cohort
    counts = SearchCounts(
        subtypes=len(findings.subtypes),
        associated=int((findings.verdicts != NONE).sum()),
        specific=int((findings.verdicts == SPECIFIC).sum()),
        families=len(np.unique(findings.leaders)),
        permutations=len(findings.null["plain"]) - 1,
        specificity_permutations=len(findings.null.get(CONTRAST, [0])) - 1,
    )
    counted_n01 = np.isfinite(overall.n01)
    whole = CohortSummary(
        patients=len(cohort.tested),
        patients_clustered=cohort.expression.shape[1],
        genes=len(kept.genes),
        genes_constant=kept.constant,
        genes_missing=kept.sparse,
        p_association=overall.p_association,
        n01=int(overall.n01) if counted_n01 else None,
        ratio=overall.ratio if counted_n01 else None,
    )
    return SearchSummary(
        prefix=prefix,
        verdict=findings.verdict,
        sentence=_sentence(findings, counts, quoted(outcome.column), prefix),
        p_any=findings.p_any,
        cohort=whole,
        counts=counts,
        outcome=outcome,
        reading=reading,
        notes=_notes(whole, counts, parameters["permutations"]),
        parameters=parameters | {"versions": library_versions()},
    )


def _sentence(findings: Findings, counts: SearchCounts, outcome: str, prefix: str) -> str:
    if findings.verdict == "none":
        return (
            f"Nothing was found. Genes do not predict {outcome} better than chance allows, in the "
            f"whole cohort or in any of {counted(counts.subtypes, 'candidate subtype')} "
            f"(p = {findings.p_any:.2g}). Do not follow up the top rows: a search ranks something "
            "first even in noise. A weaker signal would need more patients."
        )
    if findings.verdict == "cohort_wide":
        return (
            f"Genes predict {outcome} in the whole cohort (p = "
            f"{findings.in_cohort.p_association:.2g}), and no subtype is shown to differ from the "
            "other patients. Follow up the whole cohort's genes; there is no evidence for a "
            "subtype."
        )
    p_top = findings.in_subtypes.p_association[0]
    top = f"subtype {prefix}-1 ({counted(int(findings.subtypes.members[0].sum()), 'patient')})"
    if findings.verdict == "subtype_associated":
        return (
            f"Genes predict {outcome} inside {top}, with p = {p_top:.2g} "
            "allowing for the whole search. That relation is not shown to be different in the "
            "other patients, so the subtype is a lead only. Test it in an independent cohort."
        )
    others = len(np.unique(findings.leaders[findings.verdicts == SPECIFIC])) - 1
    more = f" Other families of subtypes that pass both tests: {others}." if others else ""
    return (
        f"A subtype was found. Genes predict {outcome} inside {top}, with p = "
        f"{p_top:.2g}, and do so more than in the other patients (p = "
        f"{findings.p_specific[0]:.2g}). Both figures allow for the whole search.{more} Check that "
        "it is not merely a batch or a known group, then test it in an independent cohort."
    )


def _notes(cohort: CohortSummary, counts: SearchCounts, permutations: int) -> list[str]:
    notes = []
    if cohort.patients < cohort.patients_clustered:
        notes.append(
            f"All {cohort.patients_clustered:,} patients were clustered, and the "
            f"{cohort.patients:,} with an outcome were tested."
        )
    if cohort.genes_constant or cohort.genes_missing:
        notes.append(
            f"{cohort.genes:,} genes were used; {cohort.genes_constant:,} were constant and "
            f"{cohort.genes_missing:,} more than 20% missing."
        )
    if not counts.subtypes:
        notes.append(
            "No proposer found a split into groups of at least 'min_patients', so only the whole "
            "cohort was tested."
        )
    if cohort.genes < MIN_HISTOGRAM:
        notes.append(
            f"With fewer than {MIN_HISTOGRAM} genes a histogram cannot carry the corrected null, "
            "so N01 and the genes' FDRs use the standard estimate."
        )
    if counts.permutations < permutations:
        notes.append(
            f"The test stopped after {counts.permutations} of {permutations:,} permutations, "
            "being plainly not significant."
        )
    if permutations < FIRST_ROUND:
        notes.append(
            f"With only {permutations} permutations the p-values are coarse, and even a strong "
            f"signal can be missed. Use at least {FIRST_ROUND}."
        )
    return notes
