"""What is known about each patient besides expression."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cams_core.arrays import Bools, Floats, Ints

OutcomeKind = Literal["binary", "survival", "continuous"]


@dataclass(frozen=True)
class Outcome:
    """One entry per column of the expression matrix; NaN (or stratum -1) where unknown.

    Attributes:
        kind: How `values` and `time` are read.
        values: 1 for the event and 0 for none, or the response of a continuous outcome.
        time: Time to the event or to censoring. A binary outcome may have it, for curves only.
        covariates: Patients by columns to adjust for, categories as indicators, no intercept.
        strata: Integer codes of the groups, such as batches, within which outcomes are permuted.
    """

    kind: OutcomeKind
    values: Floats
    time: Floats | None = None
    covariates: Floats | None = None
    strata: Ints | None = None

    @property
    def tested(self) -> Bools:
        """The patients for whom everything that the tests need is known."""
        known = np.isfinite(self.values)
        if self.kind == "survival" and self.time is not None:
            known &= np.isfinite(self.time)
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
