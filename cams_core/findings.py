"""What a subtype search found, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.candidates import Candidates
from cams_core.fdr.bins import Curves
from cams_core.inference.verdicts import Verdict
from cams_core.stages import Arrays


@dataclass(frozen=True)
class Findings:
    """Subtypes are in rank order. NaN marks a figure that was not computed.

    Arrays "by groups" have one more row than there are subtypes: the last is the whole cohort.
    Genes are rows of the prepared matrix.

    Attributes:
        verdict: The analysis's verdict.
        p_any: The p-value for any association at all, in a subtype or the whole cohort.
        subtypes: Each subtype's patients and identifier.
        proposal: Each subtype's index among the candidates, before they were ranked.
        verdicts: Indices into `SUBTYPE_VERDICTS`.
        leaders: The rank, from 0, of the subtype that leads each one's family.
        p_specific: By subtypes.
        n01_p: By subtypes (equation 24).
        n01_q: By subtypes.
        p_association: By groups.
        scores: Groups by the plain, whitened and contrast score.
        score_genes: Groups by those scores by ten genes, padded with -1.
        n01: By groups.
        ratio: By groups (equation 22).
        z_counts: By groups; with `null_tails` and `null_share`, the FDR curve.
        association_null: The largest plain and whitened score of any subtype, then the whole
            cohort's two, by labelings. The observed labeling is the first.
        specificity_null: The largest contrast score by labelings; empty if the test did not run.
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
    p_association: Floats
    scores: Floats
    score_genes: Ints
    n01: Floats
    ratio: Floats
    z_counts: Ints
    null_tails: Floats
    null_share: Floats
    association_null: Floats
    specificity_null: Floats

    def curve(self, group: int) -> Curves | None:
        """The FDR curve of a subtype, by rank from 0, or with -1 of the whole cohort."""
        if np.isnan(self.n01[group]):
            return None
        return Curves(self.z_counts[group], self.null_tails[group], self.null_share[group])

    def arrays(self) -> Arrays:
        own = (field.name for field in fields(self) if field.name != "subtypes")
        return {name: np.asarray(getattr(self, name)) for name in own} | self.subtypes.arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Findings":
        values = dict(arrays)
        subtypes = Candidates(
            **{field.name: values.pop(field.name) for field in fields(Candidates)}
        )
        values["verdict"], values["p_any"] = str(values["verdict"]), float(values["p_any"])
        return cls(subtypes=subtypes, **values)
