"""The prepared matrix joined with an outcome: what every test starts from."""

from dataclasses import dataclass, replace

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.errors import InputError
from cams_core.kernel import to_tiles
from cams_core.labelings import Design, make_design
from cams_core.once import once
from cams_core.outcome import Outcome
from cams_core.prepare import MIN_GENES, KeptGenes, Prepared, keep_genes, prepare
from cams_core.studies import in_all_studies
from cams_core.whitening import flatten_axes

_SPACED_GENES = 1500


@dataclass(frozen=True)
class Group:
    """Some of the tested patients, with the nuisance terms among them."""

    patients: Ints
    basis: Floats

    @property
    def degrees_of_freedom(self) -> int:
        """The degrees of freedom of a gene's t-statistic."""
        return len(self.patients) - self.basis.shape[1] - 1

    @property
    def for_kernel(self) -> tuple[Ints, Floats]:
        return self.patients, np.ascontiguousarray(self.basis, dtype=np.float32)


class Cohort:
    """All patients are clustered, so subtypes do not depend on the outcome; some are tested.

    Creating one only checks the outcome. The matrix is prepared when it is first needed. A saved
    result gives the `kept` genes and the `tested` patients as they were then. With `studies`, a
    code for each patient, `expression` comes from `standardised_within`.
    """

    def __init__(
        self,
        expression: Floats,
        outcome: Outcome,
        kept: KeptGenes | None = None,
        tested: Ints | None = None,
        studies: Ints | None = None,
    ) -> None:
        self.studies = studies
        self.expression, self.outcome, self._kept = expression, outcome, kept
        self.tested: Ints = np.flatnonzero(outcome.tested) if tested is None else tested
        self.design: Design = make_design(outcome.take(self.tested))

    @once
    def kept(self) -> KeptGenes:
        """The genes that all studies have come first."""
        if self._kept or self.studies is None:
            return self._kept or keep_genes(self.expression)
        kept = keep_genes(self.expression, max_missing=1)
        shared = in_all_studies(self.expression, self.studies)[kept.genes]
        if shared.sum() < MIN_GENES:
            raise InputError(
                f"Only {shared.sum()} genes have values in all the studies, and subtypes are found "
                "on those. Leave out the study with the fewest genes."
            )
        order = np.argsort(~shared, kind="stable")
        return replace(kept, genes=kept.genes[order], means=kept.means[order])

    @once
    def shared(self) -> Prepared:
        """The genes to cluster on. One that a study lacks would set that study's patients apart."""
        whole = self.prepared
        rows = slice(in_all_studies(self.expression, self.studies)[whole.genes].sum())
        return replace(
            whole, genes=whole.genes[rows], means=whole.means[rows], values=whole.values[rows]
        )

    @once
    def prepared(self) -> Prepared:
        return prepare(self.expression, self.kept)

    @once
    def tiles(self) -> Floats:
        """The prepared genes of the tested patients, for the kernel."""
        return to_tiles(self.prepared.values, self.tested)

    @once
    def spaced(self) -> Floats:
        """The same of evenly spaced genes, which are enough to show how all are correlated."""
        step = -(-len(self.prepared.genes) // _SPACED_GENES)
        return self.tiles if step == 1 else to_tiles(self.prepared.values[::step], self.tested)

    @once
    def flattened(self) -> Floats:
        """The same genes of a large cohort, with little left of what they share."""
        return flatten_axes(self.tiles, *self.group().for_kernel)

    def group(self, members: Bools | None = None) -> Group:
        """The tested patients among `members`, a mask over all patients; by default everyone."""
        patients = np.arange(len(self.tested))
        if members is not None:
            patients = patients[members[self.tested]]
        return Group(patients, self.design.basis(patients))
