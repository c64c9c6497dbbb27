"""From the arrays of a treatment's tests to its documents."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cams.reading.cells import distinct
from cams.search.clinical import clinical_associations
from cams.search.family_documents import ClinicalAssociation
from cams.search.programs.describing import Describer, estimates, from_intervals
from cams.search.programs.documents import Program
from cams.search.treatment.documents import ArmsReading, TreatmentLead, TreatmentSummary
from cams.search.treatment.sentences import Wording
from cams.wording import listing
from cams_core.treatment.claims import TreatmentFindings

SCORE = "prognostic score"
_IMBALANCE_FDR = 0.05


def describe_treatment(
    found: TreatmentFindings, arms: ArmsReading, describer: Describer, programs: Sequence[Program]
) -> TreatmentSummary:
    family, tests = describer.cohort.outcome.family, found.tests
    wording, splits = Wording(arms, describer.outcome), describer.found.splits

    def lead(row: int, corrected: np.ndarray) -> TreatmentLead:
        split, prior = tests.split[row], tests.prior[row]
        side = tests.stronger_side[row] if split >= 0 else 1
        program = None if split >= 0 else programs[tests.program[row]]
        naive = from_intervals(tests.effects.intervals()[:, row], family)
        one = TreatmentLead(
            subtype=None if program else describer.portrait(split, side),
            group=splits.names[split, side] if prior and not program else None,
            program=program.program if program else None,
            prior=prior,
            verdict="differs" if tests.differs[row] else "none",
            p_differs=tests.p_differs[row],
            corrected_inside=from_intervals(corrected, family)[side],
            corrected_outside=from_intervals(corrected, family)[1 - side],
            naive_inside=naive[side],
            naive_outside=naive[1 - side],
            sentence="",
        )
        one.sentence = wording.lead(one, program, (tests.prior == prior).sum() > 1)
        return one

    leads = [*map(lead, found.leaders, found.corrected), None, None]
    effect, without_score = estimates(found.overall, family)
    balance = _balance(found, arms, describer)
    warnings = []
    if uneven := [row.column for row in balance if row.q is not None and row.q <= _IMBALANCE_FDR]:
        warnings.append(
            f"The arms differ in {listing(uneven)} by more than chance explains. If that was so "
            "before treatment began, they were probably not randomised."
        )
    own = [*splits.names[splits.supplied, 1], *(one.program for one in programs if one.supplied)]
    tested = [*splits.names[tests.split[tests.split >= 0], 1]]
    tested += [programs[index].program for index in tests.program[tests.program >= 0]]
    if untested := [str(name) for name in own if name not in tested]:
        warnings.append(
            f"The treatment was not tested in {listing(untested)}: each side needs both arms, and "
            "enough events."
        )
    summary = TreatmentSummary(
        **dict(arms),
        verdict=found.verdict,
        sentence="",
        effect=effect,
        p=found.p_overall,
        effect_without_score=without_score,
        lead=leads[0],
        second=leads[1],
        splits=(tests.split >= 0).sum(),
        programs=(tests.program >= 0).sum(),
        balance=balance,
        warnings=warnings,
    )
    summary.sentence = wording.verdict(summary)
    return summary


def _balance(
    found: TreatmentFindings, arms: ArmsReading, describer: Describer
) -> list[ClinicalAssociation]:
    dataset, outcome, compared = describer.dataset, describer.outcome, found.arms >= 0
    own = {outcome.column, outcome.time, outcome.censor_time, arms.column}
    table = dataset.clinical[[name for name in dataset.clinical if name not in own]].copy()
    table[distinct([*table.columns, SCORE])[-1]] = found.score
    rows = clinical_associations(
        replace(dataset, clinical=table[compared]), found.arms[compared] == 1
    )
    return [row for row in rows if row.test]
