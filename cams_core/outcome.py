"""What is known about each patient besides expression."""

from dataclasses import dataclass, replace

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.likelihoods import Likelihood
from cams_core.outcome_families import OUTCOME_FAMILIES, OutcomeFamily
from cams_core.outcome_names import OutcomeKind


@dataclass(frozen=True)
class Outcome:
    """One entry per column of the expression matrix; NaN (or stratum -1) where unknown.

    Attributes:
        kind: The name of its family, which says how `values` and `time` are read.
        values: 1 for the event and 0 for none, or the response of a continuous outcome.
        time: Time to the event or to censoring. A binary outcome may have it, for curves only.
        covariates: Shape (patients, terms), with categories as indicators and no intercept.
        strata: Integer codes of the groups, such as batches, within which outcomes are permuted.
    """

    kind: OutcomeKind
    values: Floats
    time: Floats | None = None
    covariates: Floats | None = None
    strata: Ints | None = None

    @property
    def family(self) -> OutcomeFamily:
        return OUTCOME_FAMILIES[self.kind]

    @property
    def events(self) -> Floats:
        return self.family.events(self.values)

    @property
    def responses(self) -> list[Floats]:
        """The values, and the times if the family uses them."""
        return [self.values, *([self.time] if self.family.timed and self.time is not None else [])]

    @property
    def enough(self) -> bool:
        """Whether there are enough patients and events for a test, if all are tested."""
        return bool(self.family.enough(self.events.sum(), len(self.values)))

    @property
    def tally(self) -> str:
        """The counts that `enough` looks at, in words."""
        events = self.family.event_count(self.values)
        with_event = "" if events is None else f" ({events:,} with the event)"
        return f"{len(self.values):,} with an outcome{with_event}"

    def scores(self) -> Floats:
        """What genes are correlated with, if all patients are tested."""
        return self.family.scores(self.values, self.time, self.covariates, self.strata)

    def likelihood(self) -> Likelihood:
        """The likelihood of its regression, if all patients are tested."""
        return self.family.likelihood(self.values, self.time, self.strata)

    @property
    def tested(self) -> Bools:
        """The patients for whom everything that the tests need is known."""
        known = np.logical_and.reduce(np.isfinite(self.responses))
        if self.covariates is not None:
            known &= np.isfinite(self.covariates).all(axis=1)
        if self.strata is not None:
            known &= self.strata >= 0
        return known

    def take(self, patients: Ints | Bools) -> "Outcome":
        """The outcome of these patients alone."""
        names = ("values", "time", "covariates", "strata")
        present = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return replace(self, **{name: array[patients] for name, array in present.items()})
