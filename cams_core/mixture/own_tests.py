"""Each gene's own moderated test. It needs no chains, and holds however genes are correlated."""

from dataclasses import dataclass, fields

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError
from cams_core.mixture.moderated import moderate
from cams_core.mixture.reduction import Fits, Frame, fit_genes
from cams_core.mixture.repeated import mixed_tests
from cams_core.mixture.trend import noise_scales
from cams_core.stages import Arrays

FEWEST_GENES = 3


@dataclass(frozen=True)
class OwnTests:
    """The testable genes. Arrays have shape (genes,) unless another is given.

    Attributes:
        genes: Their rows in the matrix.
        scales: The noise that is usual at each one's mean, as a factor; 1 without a trend.
        estimates: Shape (genes, effects), by least squares; NaN where the values are lacking.
        errors: Their moderated standard errors, on `degrees` degrees of freedom.
        f: The F statistic, whose numerator has `tested_degrees`, and its `p`.
    """

    genes: Ints
    scales: Floats
    estimates: Floats
    errors: Floats
    degrees: Floats
    tested_degrees: Ints
    f: Floats
    p: Floats

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def fit_testable(values: Floats, frame: Frame) -> tuple[Ints, Fits]:
    """Leave out constant genes, and those with too few values to test or to measure noise."""
    genes = np.flatnonzero(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    fits = fit_genes(values[genes], frame)
    testable = (fits.degrees > 0) & (fits.tested_degrees > 0)
    if not testable.all():
        genes = genes[testable]
        fits = fit_genes(values[genes], frame)
    if (noisy := np.count_nonzero(fits.within)) < FEWEST_GENES:
        raise InputError(
            f"Only {noisy} of the {len(values):,} genes vary among replicates and have values in "
            f"the groups compared; at least {FEWEST_GENES} are needed. Check that the replicates "
            "are not copies of one another."
        )
    return genes, fits


def own_tests(
    values: Floats, frame: Frame, subjects: Floats | None, trend: bool
) -> tuple[OwnTests, Floats]:
    """Also returns the unit residuals, shape (genes, samples). See `Layout` for `subjects`."""
    genes, fits = fit_testable(values, frame)
    scales: Floats = np.ones(len(genes))
    if trend:
        scales = noise_scales(np.nanmean(values[genes], axis=1, dtype=float), fits)
    if subjects is None:
        tests = moderate(fits, scales)
        variances, degrees, f, p = tests.variances[:, None], tests.degrees, tests.f, tests.p
    else:
        variances, degrees, f, p = mixed_tests(values[genes], frame, subjects, scales)
    errors = np.sqrt(fits.effect_variances * variances)
    estimates = np.where(np.isnan(errors), np.nan, fits.z @ frame.weights.T)
    found = OwnTests(genes, scales, estimates, errors, degrees, fits.tested_degrees, f, p)
    return found, fits.residuals
