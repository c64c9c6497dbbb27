"""Is the relation between genes and outcome different inside this group than outside it?"""

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort, Group
from cams_core.genes import gene_tests
from cams_core.kernel import TOP, top_correlations, whitened_tiles
from cams_core.labelings import Labelings, as_columns, orthonormal, unit_residuals
from cams_core.whitening import mean_top, score_genes, whitening


class Contrasts:
    """The cohort's genes with the observed outcome regressed out, whitened once."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        design = cohort.design
        everyone = cohort.group()
        self.removed = orthonormal(np.column_stack([everyone.basis, design.scores]))
        residual = Group(everyone.patients, self.removed).for_kernel
        self.whiten, self.varying = whitening(cohort.tiles, *residual)
        self.tiles = whitened_tiles(cohort.tiles, *residual, self.whiten)
        self.everyone = everyone

    def scores(self, members: Bools, labelings: Labelings) -> tuple[Floats, Ints]:
        """Each labeling's score for the interaction, and the genes behind the first one's."""
        inside, outside = self.cohort.group(members), self.cohort.group(~members)
        enough = labelings.enough(inside.patients) & labelings.enough(outside.patients)
        if not enough.any():
            return np.zeros(len(enough)), np.full(TOP, -1, np.int32)
        membership = members[self.cohort.tested].astype(float)
        # W leaves the span of the removed terms as it is, so they need no whitening.
        basis = orthonormal(np.column_stack([self.removed, self.whiten @ membership]))
        within = labelings.within(inside.patients, inside.basis) * enough[:, None]
        contrasts = unit_residuals(within @ self.whiten[inside.patients], basis)
        # The observed labeling lies in the basis, and leaves a zero here.
        main = unit_residuals(unit_residuals(labelings.scores, self.removed) @ self.whiten, basis)
        contrasts -= main * np.einsum("ij,ij->i", contrasts, main)[:, None]
        contrasts /= np.maximum(np.linalg.norm(contrasts, axis=1, keepdims=True), 1e-4)
        top, r = top_correlations(self.tiles, as_columns(contrasts))
        return mean_top(top, self.everyone.freedom, self.varying), score_genes(r)

    def effect_is_inside(self, members: Bools, genes: Ints) -> bool:
        """Whether most of the genes have the larger effect inside.

        A group and its complement have the same contrast up to sign; this tells them apart.
        """
        genes = genes[genes >= 0]
        inside, outside = (
            np.abs(gene_tests(self.cohort, self.cohort.group(side), genes).effect)
            for side in (members, ~members)
        )
        return bool(2 * (inside > outside).sum() > len(genes))
