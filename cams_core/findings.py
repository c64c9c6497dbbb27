"""What a subtype search found, as arrays. Genes are rows of the prepared matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.candidates import Candidates
from cams_core.fdr.bins import Curves
from cams_core.inference.verdicts import Verdict
from cams_core.stages import Arrays


def flattened(tree: Any, path: str = "") -> Arrays:
    """The values in nested dataclasses and dicts, under keys such as `in_cohort.scores.plain`."""
    if not (is_dataclass(tree) or isinstance(tree, dict)):
        return {} if tree is None else {path[1:]: np.asarray(tree)}
    branches = (tree if isinstance(tree, dict) else vars(tree)).items()
    return {k: v for name, sub in branches for k, v in flattened(sub, f"{path}.{name}").items()}


def unflattened(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Nested dicts from `flattened`'s keys, with single values as Python's own."""
    tree: dict[str, Any] = {}
    for key, array in arrays.items():
        *path, leaf = key.split(".")
        branch = tree
        for name in path:
            branch = branch.setdefault(name, {})
        branch[leaf] = array if array.ndim else array.item()
    return tree


@dataclass(frozen=True)
class Evidence:
    """How genes relate to the outcome in groups of patients. NaN marks what was not computed.

    Every array starts with an axis of groups, unless `take` has picked one group.

    Attributes:
        p_association: The empirical p-value, adjusted for all the groups.
        scores: By name: `plain`, `whitened` and, for subtypes, `contrast`.
        score_genes: By the same names, the genes behind each, shape (groups, 10), padded with -1.
        n01: The genes with an FDR below 0.1.
        ratio: Equation 22.
        z_counts: With `null_tails` and `null_share`, the FDR curve; shape (groups, bins).
    """

    p_association: Floats
    scores: dict[str, Floats]
    score_genes: dict[str, Ints]
    n01: Floats
    ratio: Floats
    z_counts: Ints
    null_tails: Floats
    null_share: Floats

    def take(self, groups: Ints | int) -> "Evidence":
        return Evidence(**unflattened({k: v[groups] for k, v in flattened(self).items()}))

    @property
    def curve(self) -> Curves | None:
        """The FDR curve of one group; None where N01 was left out."""
        known = np.isfinite(self.n01)
        return (
            Curves(self.z_counts, self.null_tails, np.asarray(self.null_share)) if known else None
        )


@dataclass(frozen=True)
class Findings:
    """Arrays have shape (subtypes,), in rank order, unless another is given.

    Attributes:
        verdict: The analysis's verdict.
        p_any: The p-value for any association at all, in a subtype or the whole cohort.
        subtypes: Each subtype's patients and identifier.
        proposal: Each subtype's index among the candidates, before they were ranked.
        verdicts: Indices into `SUBTYPE_VERDICTS`.
        leaders: The rank, from 0, of the subtype that leads each one's family.
        p_specific: NaN if the specificity test did not run.
        n01_p: Equation 24; `n01_q` is the FDR over them.
        in_subtypes: The evidence in each subtype.
        in_cohort: That in the whole cohort, as one group.
        null: By score, the largest of any subtype, shape (labelings,). The observed outcome is
            the first labeling. There is a `contrast` only if the specificity test ran.
        cohort_null: The same for the whole cohort's scores.
    """

    verdict: Verdict
    p_any: float
    subtypes: Candidates
    proposal: Ints
    verdicts: Ints
    leaders: Ints
    p_specific: Floats
    n01_p: Floats
    n01_q: Floats
    in_subtypes: Evidence
    in_cohort: Evidence
    null: dict[str, Floats]
    cohort_null: dict[str, Floats]

    def evidence(self, subtype: int | None) -> Evidence:
        """That in one subtype, by rank from 0, or with None in the whole cohort."""
        return self.in_cohort if subtype is None else self.in_subtypes.take(subtype)

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> "Findings":
        """From `unflattened(flattened(findings))`."""
        parts = {"subtypes": Candidates, "in_subtypes": Evidence, "in_cohort": Evidence}
        return cls(**{**tree} | {name: part(**tree[name]) for name, part in parts.items()})
