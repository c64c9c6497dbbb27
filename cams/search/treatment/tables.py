"""A treatment's tests as data frames, in rank order."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from cams.search.programs.tables import with_intervals
from cams.search.treatment.documents import TreatmentAlongProgram, TreatmentInSubtype
from cams_core.arrays import Ints
from cams_core.findings import Findings
from cams_core.outcome_families import OutcomeFamily
from cams_core.programs.interaction import Effects
from cams_core.treatment.claims import TreatmentTests


def _at(tests: TreatmentTests, rows: Ints, side: Ints | int) -> Effects:
    return Effects(tests.effects.estimates[rows, side], tests.effects.errors[rows, side])


def _judged(tests: TreatmentTests, rows: Ints) -> dict[str, np.ndarray]:
    return {
        "p_differs": tests.p_differs[rows],
        "verdict": np.where(tests.differs[rows], "differs", "none"),
        "prior": tests.prior[rows],
    }


def subtype_table(
    findings: Findings, subtype_id: Callable[[int], str], family: OutcomeFamily
) -> pd.DataFrame:
    """The columns of `TreatmentInSubtype`."""
    if findings.treatment is None or findings.programs is None:
        return pd.DataFrame(columns=list(TreatmentInSubtype.model_fields))
    tests, splits = findings.treatment.tests, findings.programs.splits
    rows = np.flatnonzero(tests.split >= 0).repeat(2)
    split, side = tests.split[rows], tests.stronger_side[rows] ^ np.arange(len(rows)) % 2
    members, arms = splits.members[split, side], findings.treatment.arms
    ids = map(subtype_id, findings.programs.subtypes[split, side])
    return pd.DataFrame(
        {
            "subtype_id": pd.Series(ids, dtype="str"),
            **with_intervals("effect_inside", _at(tests, rows, side), family),
            **with_intervals("effect_outside", _at(tests, rows, 1 - side), family),
            **_judged(tests, rows),
            "z": tests.z[rows] * (2 * side - 1),
            "group": pd.Series(splits.names[split, side], dtype="str").where(tests.prior[rows]),
            "patients_treated": members[:, arms == 1].sum(axis=1),
            "patients_control": members[:, arms == 0].sum(axis=1),
        }
    )


def along_table(findings: Findings, names: Sequence[str], family: OutcomeFamily) -> pd.DataFrame:
    """The columns of `TreatmentAlongProgram`."""
    if findings.treatment is None:
        return pd.DataFrame(columns=list(TreatmentAlongProgram.model_fields))
    tests = findings.treatment.tests
    rows = np.flatnonzero(tests.program >= 0)
    low, high = _at(tests, rows, 0), _at(tests, rows, 1)
    change = Effects((high.estimates - low.estimates) / 2, tests.gap_errors[rows] / 2)
    return pd.DataFrame(
        {
            "program": pd.Series(np.array(names, object)[tests.program[rows]], dtype="str"),
            **with_intervals("effect_high", high, family),
            **with_intervals("effect_low", low, family),
            **with_intervals("change", change, family),
            **_judged(tests, rows),
            "z": tests.z[rows],
        }
    )
