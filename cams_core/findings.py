"""What a subtype search found, as arrays. Genes are rows of the prepared matrix."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.candidates import Candidates
from cams_core.fdr.bins import Curves
from cams_core.flat import flattened, unflattened
from cams_core.inference.verdicts import Verdict
from cams_core.programs.claims import ProgramFindings
from cams_core.treatment.claims import TreatmentFindings


@dataclass(frozen=True)
class Evidence:
    """How genes relate to the outcome in groups of patients. NaN marks what was not computed.

    Every array starts with an axis of groups, unless `take` has picked one group.

    Attributes:
        p_association: The empirical p-value, adjusted for all the groups.
        scores: By name: `plain`, `whitened`, `program` and, for subtypes, `contrast`.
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
class Judgement:
    """What the two tests decide. Arrays have shape (candidates,), in the order of proposal.

    Attributes:
        order: The candidates, by rank.
        p_cohort: The p-value of the whole cohort's own association test.
        gene_verdicts: What the gene-level tests alone support.
    """

    verdict: Verdict
    p_any: float
    p_cohort: float
    order: Ints
    verdicts: Ints
    p_association: Floats
    p_specific: Floats
    gene_verdicts: Ints
    programs: ProgramFindings | None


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
        gene_verdicts: What the gene-level tests alone support, if programs were tested too.
        programs: The programs, the splits and their tests; None if the search had none.
        treatment: The treatment's tests; None if the search had no treatment.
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
    gene_verdicts: Ints | None = None
    programs: ProgramFindings | None = None
    treatment: TreatmentFindings | None = None

    @property
    def by_genes(self) -> Ints:
        """Each subtype's verdict from the gene-level tests alone."""
        return self.verdicts if self.gene_verdicts is None else self.gene_verdicts

    def evidence(self, subtype: int | None) -> Evidence:
        """That in one subtype, by rank from 0, or with None in the whole cohort."""
        return self.in_cohort if subtype is None else self.in_subtypes.take(subtype)
