"""Ranked tests of gene sets: their table, and those of a subtype's genes."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
import scipy
from pydantic import BaseModel, Field

from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort, Group
from cams_core.fdr.n01 import can_count
from cams_core.gene_sets import ranked_sets
from cams_core.labelings import unit_residuals

CHOSEN = (
    "Up in the link with the outcome means higher with the event, or with a larger value. The "
    "subtype was chosen from these data, so the FDRs describe it and do not confirm it."
)


class GeneSetTest(BaseModel):
    """Whether a set's genes rank above or below the others, allowing for their correlation."""

    contrast: str = Field(description="The comparison whose t statistics rank the genes.")
    gene_set: str = Field(description="The set's name.")
    size: int = Field(description="Its measured genes; probes of one symbol count once.")
    direction: Literal["up", "down"] = Field(
        description="Up if its genes have larger t statistics in that contrast than other genes."
    )
    auc: float = Field(
        description="The chance that one of its genes has a larger t than a gene outside it."
    )
    correlation: float | None = Field(
        description="The mean correlation of its genes' residuals, which the test allows for."
    )
    p: float = Field(description="The two-sided p-value of a rank test after CAMERA.")
    fdr: float = Field(description="`p` after the Benjamini-Hochberg adjustment over all rows.")


class SubtypeSetTest(GeneSetTest):
    """The same for the genes of a subtype, or of the whole cohort."""

    note: str | None = Field(description="For a subtype, that the test is only descriptive.")


def set_table(
    contrasts: Sequence[str], names: Sequence[str], sizes: Sequence[int], tests: Floats
) -> pd.DataFrame:
    """The columns of `GeneSetTest`, the smallest p first.

    `tests` has shape (contrasts, the fields of `RankedSets`, sets).
    """
    correlation, auc, p = np.moveaxis(tests, 1, 0).reshape(3, -1)
    table = pd.DataFrame(
        {
            "contrast": np.repeat(contrasts, len(names)),
            "gene_set": np.tile(names, len(contrasts)),
            "size": np.tile(sizes, len(contrasts)),
            "direction": np.where(auc > 0.5, "up", "down"),
            "auc": auc,
            "correlation": correlation,
            "p": p,
        }
    ).dropna(subset="p")
    table["fdr"] = scipy.stats.false_discovery_control(table["p"])
    return table.sort_values("p", kind="stable", ignore_index=True)


def _tested(
    cohort: Cohort, group: Group, scores: Floats, sets: Sequence[Ints]
) -> list[Floats] | None:
    """The sets, by their genes' t-tests against `scores` in the group; None if it is constant."""
    basis = group.basis.astype(np.float32)
    labeling = unit_residuals(scores[group.patients], group.basis).astype(np.float32)
    if not labeling.any():
        return None
    unit = unit_residuals(cohort.prepared.values[:, cohort.tested[group.patients]], basis)
    correlations = np.where(unit.any(axis=1), unit @ labeling, np.nan)
    t = correlations * np.sqrt(group.degrees_of_freedom / np.maximum(1 - correlations**2, 1e-12))
    noise = unit_residuals(unit, labeling[:, None]), group.degrees_of_freedom
    found = ranked_sets(t, sets, [noise])
    return [found.correlation, found.auc, found.p]


def subtype_set_tests(
    cohort: Cohort, members: Bools | None, probes: Mapping[str, Sequence[Ints]]
) -> pd.DataFrame:
    """By the genes' link with the outcome in a subtype, and by how it differs from the others.

    The columns are those of `SubtypeSetTest`. `members` None is the whole cohort.
    Both are adjusted as the search was.
    """
    sets, group = [np.concatenate(genes) for genes in probes.values()], cohort.group(members)
    found = {}
    if can_count(cohort, group):
        found["link with the outcome"] = _tested(cohort, group, cohort.design.scores, sets)
    if members is not None:
        inside = members[cohort.tested].astype(float)
        found["subtype - others"] = _tested(cohort, cohort.group(), inside, sets)
    tests = {name: rows for name, rows in found.items() if rows is not None}
    sizes = [len(genes) for genes in probes.values()]
    table = set_table([*tests], [*probes], sizes, np.reshape([*tests.values()], (-1, 3, len(sets))))
    note = None if members is None else "Descriptive: the subtype was chosen from these data."
    return table.assign(note=pd.Series(note, table.index, "str"))
