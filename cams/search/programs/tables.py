"""A search's programs and interactions as data frames."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from cams.search.programs.documents import Interaction, ProgramGene
from cams_core.outcome_families import OutcomeFamily
from cams_core.programs.claims import ProgramFindings
from cams_core.programs.interaction import Effects
from cams_core.programs.structure import FOUND


def with_intervals(name: str, effects: Effects, family: OutcomeFamily) -> dict[str, np.ndarray]:
    """The columns `name`, `name_lower` and `name_upper`, as ratios or slopes."""
    ends = zip(("", "_lower", "_upper"), effects.intervals(), strict=True)
    return {name + suffix: family.effect(values) for suffix, values in ends}


def program_table(
    found: ProgramFindings | None, names: Sequence[str], gene_ids: np.ndarray, symbols: np.ndarray
) -> pd.DataFrame:
    """The columns of `ProgramGene`."""
    if found is None:
        return pd.DataFrame(columns=list(ProgramGene.model_fields))
    programs = found.programs
    return pd.DataFrame(
        {
            "program": np.repeat(np.array(names, object), programs.gene_counts),
            "gene": gene_ids[programs.genes],
            "weight": programs.weights,
            "symbol": symbols[programs.genes],
        }
    )


def interaction_table(
    found: ProgramFindings | None,
    names: Sequence[str],
    subtype_id: Callable[[int], str],
    family: OutcomeFamily,
) -> pd.DataFrame:
    """The columns of `Interaction`, in rank order."""
    if found is None:
        return pd.DataFrame(columns=list(Interaction.model_fields))
    rows = found.interactions
    groups = pd.Series(found.splits.names[rows.split, rows.side], dtype="str")
    return pd.DataFrame(
        {
            "subtype_id": pd.Series(map(subtype_id, found.row_subtypes), dtype="str"),
            "program": pd.Series(np.array(names, object)[rows.program], dtype="str"),
            **with_intervals(
                "effect_inside", Effects(rows.effect_inside, rows.error_inside), family
            ),
            **with_intervals(
                "effect_outside", Effects(rows.effect_outside, rows.error_outside), family
            ),
            "p_differs": rows.p_differs,
            "p_beyond_cohort": rows.p_beyond_cohort,
            "verdict": np.select([rows.specific, rows.differs], ["specific", "differs"], "none"),
            "prior": rows.prior,
            "group": groups.mask((groups == FOUND) & ~found.splits.supplied[rows.split]),
            "finding": pd.Series(rows.finding, dtype="Int64").mask(rows.finding == 0),
            "z": rows.z,
            "overlap": rows.overlap,
        }
    )
