"""Single genes' relation to the outcome within a group, in full precision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc, ndtri

from cams_core.arrays import Floats, Ints
from cams_core.cohort import Cohort, Group
from cams_core.kernel import correlations, inverse_lengths, unit_products
from cams_core.labelings import as_columns, unit_residuals
from cams_core.whitening import strongest

_BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class GeneTests:
    """One entry per gene.

    Attributes:
        effect: The gene's slope on the outcome's score. For a binary outcome, the difference
            between the means of the event class and the other.
        r: Its correlation with the score.
        degrees_of_freedom: The degrees of freedom of t.
    """

    effect: Floats
    r: Floats
    degrees_of_freedom: int

    @property
    def t(self) -> Floats:
        return self.r * np.sqrt(self.degrees_of_freedom / (1 - self.r**2))

    @cached_property
    def p(self) -> Floats:
        return two_sided_p(self.r, self.degrees_of_freedom)

    @property
    def z(self) -> Floats:
        return -np.sign(self.r) * ndtri(np.maximum(self.p / 2, 1e-300))


def two_sided_p(r: Floats, degrees_of_freedom: int) -> Floats:
    """The p-value of the t-test that a correlation stands for."""
    return betainc(degrees_of_freedom / 2, 0.5, np.clip(1 - np.square(r, dtype=float), 0, 1))


def gene_tests(cohort: Cohort, group: Group, genes: Ints) -> GeneTests:
    """The pooled t-test of these prepared genes, adjusted for any covariates and strata."""
    scores = cohort.design.scores[group.patients]
    labeling = unit_residuals(scores, group.basis)
    terms, (sums, r) = np.column_stack([labeling, group.basis]), np.empty((2, len(genes)))
    for rows in gene_blocks(cohort, len(genes)):
        values = cohort.prepared.values[genes[rows]].take(cohort.tested[group.patients], axis=1)
        values = values.astype(float)
        products, whole = values @ terms, np.einsum("ij,ij->i", values, values)
        left = whole - np.square(products[:, 1:]).sum(axis=1)
        sums[rows] = products[:, 0]
        r[rows] = products[:, 0] * inverse_lengths(left * (left > 1e-10 * whole))
    effect = sums / (scores @ labeling) if labeling.any() else np.zeros(len(genes))
    # A gene that separates the classes perfectly keeps a finite t.
    return GeneTests(effect, r.clip(-1 + 1e-12, 1 - 1e-12), group.degrees_of_freedom)


def gene_blocks(cohort: Cohort, count: int) -> list[slice]:
    """Parts of a list of `count` genes, so that no copy of the whole matrix is made."""
    size = max(_BLOCK_CELLS // cohort.prepared.values.shape[1], 1)
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def ranked_genes(cohort: Cohort, group: Group) -> Ints:
    """The genes that vary within the group, by falling |t|."""
    labeling = as_columns(cohort.design.observed.within(group.patients, group.basis))
    r = correlations(unit_products(cohort.tiles, *group.for_kernel, labeling))[:, 0]
    varying = np.flatnonzero(np.isfinite(r))
    return varying[strongest(r[varying], len(varying))]
