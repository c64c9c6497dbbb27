"""A treatment's tests as data frames, in rank order."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cams.search.programs.documents import EffectInterval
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


def row_effects(row: dict[str, Any], *sides: str) -> list[EffectInterval | None]:
    """The effects in a row of either table, by the ends of their columns' names."""
    ends = [[row[f"effect_{side}{end}"] for end in ("", "_lower", "_upper")] for side in sides]
    return [None if None in e else EffectInterval(value=e[0], lower=e[1], upper=e[2]) for e in ends]


def split_and_side(findings: Findings, subtype: int) -> tuple[int, int]:
    """What the first row of this subtype, which must have one, is about."""
    assert findings.programs is not None
    assert findings.treatment is not None
    splits = findings.treatment.tests.split[findings.treatment.tests.split >= 0]
    place, side = np.argwhere(findings.programs.subtypes[splits] == subtype)[0]
    return splits[place], side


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
