"""An experiment with its question, and all that can be said of it without a mixture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.gene_sets import ranked_sets
from cams_core.mixture.hypotheses import Hypothesis
from cams_core.mixture.layout import Layout, averaged
from cams_core.mixture.own_tests import OwnTests, own_tests
from cams_core.mixture.reduction import Frame, turn_to_hypothesis
from cams_core.mixture.repeated import residual_strata
from cams_core.stages import Arrays, Stage, State, checkpoint, single


@dataclass(frozen=True)
class Experiment:
    """`values` has shape (genes, all samples); the columns `samples` are those of the layout.

    Attributes:
        trend: Whether the noise depends on a gene's mean, as that of log counts does.
        sets: The rows of each gene set.
    """

    values: Floats
    samples: Ints
    layout: Layout
    hypothesis: Hypothesis
    trend: bool = False
    sets: Sequence[Ints] = ()

    @cached_property
    def frame(self) -> Frame:
        layout, tested = self.layout, self.hypothesis.rows("tested")
        return turn_to_hypothesis(layout.nuisance, layout.basis, self.hypothesis.weights, tested)

    def replicates(self) -> Floats:
        """The values of the independent samples, shape (genes, units)."""
        return averaged(self.values[:, self.samples].T, self.layout.units).T

    @property
    def stage(self) -> Stage:
        """It gives `tests`, and any "sets", shape (contrasts, `RankedSets` fields, sets)."""
        return single("genes", "Testing each gene", len(self.values) * 1e-4, self._test)

    def _test(self, state: State) -> Arrays:
        subjects = self.layout.subjects
        tests, residuals = own_tests(self.replicates(), self.frame, subjects, self.trend)
        if not self.sets:
            return tests.to_arrays()
        places = np.full(len(self.values), -1)
        places[tests.genes] = np.arange(len(tests.genes))
        sets = [found[found >= 0] for found in (places[rows] for rows in self.sets)]
        noise, found = residual_strata(residuals, self.frame, subjects), []
        for row in self.hypothesis.rows("tested"):
            checkpoint()
            ranked = ranked_sets(tests.estimates[:, row] / tests.errors[:, row], sets, noise)
            found.append([ranked.correlation, ranked.auc, ranked.p])
        return tests.to_arrays() | {"sets": np.array(found)}

    def tests(self, state: State) -> OwnTests:
        return OwnTests(**{key: value for key, value in state["genes"].items() if key != "sets"})

    @cached_property
    def group_weights(self) -> Floats:
        """Each effect as a combination of the groups' means and the terms' slopes."""
        return (self.hypothesis.weights @ self.layout.loadings).round(8)

    def lacking(self, genes: Ints) -> Bools:
        """Shape (genes, cells): the groups of the hypothesis in which a gene has no value."""
        seen = np.isfinite(self.values)[genes][:, self.samples]
        lacks = seen.astype(np.float32) @ self.layout.members == 0
        asked = self.group_weights[self.hypothesis.rows("tested") + self.hypothesis.rows("alike")]
        return lacks & asked[:, : lacks.shape[1]].any(axis=0)
