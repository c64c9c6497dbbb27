"""Tables of genes within a subtype, computed on request from the matrix and the stored curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cams.search.documents import FdrMethod, GeneRatios, OutcomeGene
from cams.search.programs.tables import with_intervals
from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.fdr.bins import LEVEL, Curves
from cams_core.fdr.n01 import MIN_HISTOGRAM, can_count
from cams_core.fdr.standard import standard_fdr
from cams_core.fdr.svd import svd_estimate
from cams_core.genes import gene_blocks, gene_tests, ranked_genes
from cams_core.inference.association import ASSOCIATION_SCORES
from cams_core.inference.specificity import CONTRAST
from cams_core.programs.axes import standardised
from cams_core.programs.interaction import Effects, effects

SCORES = (*ASSOCIATION_SCORES, CONTRAST)
STRONGEST = 20
"""A page draws and lists this many genes, by falling |t|."""


@dataclass(frozen=True)
class GroupGenes:
    """The genes of one subtype, or with `members` None of the whole cohort.

    Attributes:
        ids: The id of each prepared gene.
        symbols: The symbol of each, or None.
        curve: The stored FDR curve; None where N01 was left out.
        score_genes: The genes behind each score, by its name.
    """

    cohort: Cohort
    ids: np.ndarray
    symbols: np.ndarray
    members: Bools | None
    curve: Curves | None
    score_genes: dict[str, Ints]
    seed: int

    def table(self, method: FdrMethod) -> pd.DataFrame:
        """Every gene that varies within the group, by falling |t|."""
        group = self.cohort.group(self.members)
        if not can_count(self.cohort, group):
            raise InputError(
                "Genes cannot be tested in this subtype: it has fewer than two patients of one "
                "outcome class."
            )
        genes = ranked_genes(self.cohort, group)
        table = self._statistics(genes)
        curve = self.curve
        if method == "svd" and len(genes) >= MIN_HISTOGRAM:
            curve = svd_estimate(self.cohort, group, self.seed)
        table["fdr_standard"] = standard_fdr(table["p"].to_numpy())
        if method == "standard" or len(genes) < MIN_HISTOGRAM:
            table["fdr"] = table["fdr_standard"]
        else:
            table["fdr"] = _fdr_by_rank(curve, len(genes))
        columns = ["gene", "symbol", "effect", "effect_outside", "t", "z", "p", "fdr"]
        return table[[*columns, "fdr_standard"]]

    def ranked(self) -> tuple[Ints, Floats, Bools]:
        """The genes by falling |t|, their FDRs, and which of them are outcome genes."""
        group = self.cohort.group(self.members)
        if not can_count(self.cohort, group):
            return np.zeros(0, int), np.zeros(0), np.zeros(0, bool)
        genes = ranked_genes(self.cohort, group)
        if len(genes) < MIN_HISTOGRAM and self.curve is not None:
            fdr = standard_fdr(gene_tests(self.cohort, group, genes).p)
        else:
            fdr = _fdr_by_rank(self.curve, len(genes))
        return genes, fdr, (fdr < LEVEL) | np.isin(genes, [*self.score_genes.values()])

    def outcome_rows(self) -> tuple[Ints, Floats]:
        """The N01 genes and those behind the scores, by falling |t|, with their FDRs."""
        genes, fdr, listed = self.ranked()
        return genes[listed], fdr[listed]

    def outcome_genes(self) -> pd.DataFrame:
        """The columns of `OutcomeGene`."""
        genes, fdr = self.outcome_rows()
        scores = [name for name in SCORES if name in self.score_genes]
        reasons = np.array([fdr < LEVEL, *(np.isin(genes, self.score_genes[s]) for s in scores)])
        names = np.array(["n01", *scores])
        evidence = ["|".join(names[applies]) for applies in reasons.T]
        table = self._statistics(genes).assign(fdr=fdr, evidence=evidence)
        return table[[name for name in OutcomeGene.model_fields if name in table]]

    def with_ratios(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the columns of `GeneRatios`. Each takes a regression of its own."""
        genes = pd.Index(self.ids).get_indexer(pd.Index(table["gene"]))
        outcome, values = self.cohort.outcome, self.cohort.prepared.values
        columns: dict[str, Any] = dict.fromkeys(GeneRatios.model_fields, np.nan)
        inside = np.ones(values.shape[1], bool) if self.members is None else self.members
        for name, side in (("ratio", inside), ("ratio_outside", ~inside)):
            patients = self.cohort.tested[side[self.cohort.tested]]
            if outcome.family.has_events and (own := outcome.take(patients)).enough:
                found = [
                    effects(own, standardised(values[genes[rows]])[:, patients])
                    for rows in gene_blocks(self.cohort, len(genes))
                ]
                columns |= with_intervals(name, Effects.joined(found), outcome.family)
        return table.assign(**columns)

    def _statistics(self, genes: Ints) -> pd.DataFrame:
        tests = gene_tests(self.cohort, self.cohort.group(self.members), genes)
        outside = np.full(len(genes), np.nan)
        if self.members is not None:
            others = self.cohort.group(~self.members)
            if can_count(self.cohort, others):
                outside = gene_tests(self.cohort, others, genes).effect
        return pd.DataFrame(
            {
                "gene": self.ids[genes],
                "symbol": self.symbols[genes],
                "effect": tests.effect,
                "effect_outside": outside,
                "t": tests.t,
                "z": tests.z,
                "p": tests.p,
            }
        )


def _fdr_by_rank(curve: Curves | None, genes: int) -> Floats:
    """Going by rank, not by z, keeps the count below 0.1 at N01 whatever the rounding."""
    fdr = np.full(genes, np.nan)
    if curve is not None:
        known = curve.fdr_by_rank()[:genes]
        fdr[: len(known)] = known
    return fdr
