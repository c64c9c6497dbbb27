"""A search's findings in counts and in plain words."""

from typing import Any

import numpy as np

from cams.reading.dataset import Reading
from cams.reading.outcome import OutcomeReading
from cams.search.documents import CohortSummary, SearchCounts, SearchSummary
from cams.search.programs.documents import ProgramSummary
from cams.search.programs.sentences import power_sentence
from cams.versions import library_versions
from cams.wording import counted, empirical_p, quoted
from cams_core.cohort import Cohort
from cams_core.fdr.n01 import MIN_HISTOGRAM
from cams_core.findings import Findings
from cams_core.inference.rounds import FIRST_ROUND
from cams_core.inference.specificity import CONTRAST
from cams_core.inference.verdicts import DIFFERS, NONE, SPECIFIC


def summarise(
    findings: Findings,
    programs: ProgramSummary,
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
        differs=int((findings.verdicts == DIFFERS).sum()),
        splits=len(np.unique(findings.programs.interactions.split)) if findings.programs else 0,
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
        **dict(programs),
        prefix=prefix,
        verdict=findings.verdict,
        sentence=_sentence(findings, programs, counts, outcome, prefix),
        p_any=findings.p_any,
        cohort=whole,
        counts=counts,
        outcome=outcome,
        reading=reading,
        notes=_notes(whole, counts, parameters["permutations"]),
        parameters=parameters | {"versions": library_versions()},
    )


def _sentence(
    findings: Findings,
    programs: ProgramSummary,
    counts: SearchCounts,
    outcome: OutcomeReading,
    prefix: str,
) -> str:
    column, by_genes = quoted(outcome.column), _specific_families(findings)
    if not by_genes and programs.findings:
        best = next((f for f in programs.findings if f.verdict == "specific"), programs.findings[0])
        others = len(programs.findings) - 1
        more = f" There {'is' if others == 1 else 'are'} {counted(others, 'more finding')}."
        return (
            f"What predicts {column} depends on the subtype. {best.sentence}{more * bool(others)} "
            "Test it in an independent cohort."
        )

    def p(value: Any) -> str:
        return empirical_p(float(value), counts.permutations)

    power = ""
    if programs.programs and findings.programs and len(findings.programs.splits):
        prior = bool(programs.hypotheses)
        power = " " + power_sentence(outcome, programs.detectable_difference, prior)
    if findings.verdict == "none":
        return (
            f"Nothing was found. Genes do not predict {column} better than chance allows, in the "
            f"whole cohort or in any of {counted(counts.subtypes, 'candidate subtype')} "
            f"({p(findings.p_any)}). Do not follow up the top rows: a search ranks something "
            f"first even in noise.{power or ' A weaker signal would need more patients.'}"
        )
    if findings.verdict == "cohort_wide":
        return (
            f"Genes predict {column} in the whole cohort ({p(findings.in_cohort.p_association)}), "
            "and no subtype is shown to differ from the other patients. Follow up the whole "
            f"cohort's genes.{power}"
        )
    p_top = p(findings.in_subtypes.p_association[0])
    top = f"subtype {prefix}-1 ({counted(int(findings.subtypes.members[0].sum()), 'patient')})"
    if findings.verdict == "subtype_associated":
        return (
            f"Genes predict {column} inside {top}, with {p_top} "
            "allowing for the whole search. That relation is not shown to be different in the "
            "other patients, so the subtype is a lead only. Test it in an independent cohort."
        )
    more = f" Other families of subtypes that pass both tests: {by_genes - 1}." * (by_genes > 1)
    p_specific = empirical_p(findings.p_specific[0], counts.specificity_permutations)
    return (
        f"A subtype was found. Genes predict {column} inside {top}, with {p_top}, and do so more "
        f"than in the other patients ({p_specific}). Both figures allow for the whole "
        f"search.{more} Check that it is not merely a batch or a known group, then test it in an "
        "independent cohort."
    )


def _specific_families(findings: Findings) -> int:
    """Those that the gene-level tests call specific."""
    return len(np.unique(findings.leaders[findings.by_genes == SPECIFIC]))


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
            f"With fewer than {MIN_HISTOGRAM} genes, their false discovery rates are the standard "
            "estimate, which is not corrected for hidden groups among the patients."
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
