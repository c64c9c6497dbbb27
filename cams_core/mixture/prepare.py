"""Everything that is computed once, before the chains start."""

from dataclasses import dataclass, fields, replace

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError
from cams_core.mixture.clusters import tabulate_base
from cams_core.mixture.mass import log_count_prior
from cams_core.mixture.missing import Gaps
from cams_core.mixture.moderated import moderate
from cams_core.mixture.prior import effect_prior, null_share_of
from cams_core.mixture.reduction import Fits, Frame, fit_genes
from cams_core.mixture.sampler import Model
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.shared_noise import co_expression_axes, sphericity_p
from cams_core.stages import Arrays

FEWEST_GENES = 3


@dataclass(frozen=True)
class Prepared:
    """The testable genes, in coordinates where the prior is diagonal and the noise is about 1.

    Attributes:
        genes: Their rows in the matrix.
        weights: Each reported effect, in the data's units, as a combination of theta.
        estimates: Each gene's own least-squares effects, with moderated standard `errors` on
            `degrees` degrees of freedom. `f` and `p` are its F test, on `tested_degrees`.
        precisions: Each gene's moderated precision.
        variances: The prior variances of theta, by flag.
        dimensions: nu, the dimensions of one gene's data.
    """

    genes: Ints
    z: Floats
    within: Floats
    gaps: Gaps
    weights: Floats
    estimates: Floats
    errors: Floats
    degrees: Floats
    tested_degrees: Ints
    f: Floats
    p: Floats
    precisions: Floats
    residuals: Floats
    variances: Floats
    log_count_prior: Floats
    shape: float
    null_share: float
    sphericity_p: float
    tested: int
    dimensions: int
    residual_degrees: int

    def to_arrays(self) -> Arrays:
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "gaps"}
        own |= {f"gap_{name}": array for name, array in self.gaps._asdict().items()}
        return {name: np.asarray(value) for name, value in own.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Prepared":
        own = {f.name: arrays[f.name] for f in fields(cls) if f.name != "gaps"}
        gaps = Gaps(*(np.array(arrays[f"gap_{name}"], order="C") for name in Gaps._fields))
        return cls(gaps=gaps, **{k: v if v.ndim else v.item() for k, v in own.items()})  # type: ignore[arg-type]

    def model(self, settings: MixtureSettings) -> Model:
        gamma = (self.shape, self.shape, self.dimensions, len(self.genes))
        return Model(
            tabulate_base(settings.model == "bemma", self.variances, *gamma),
            tabulate_base(True, np.zeros((2, 0)), *gamma),
            np.diff(self.log_count_prior),
            self.gaps,
        )


def _fit_testable(values: Floats, frame: Frame) -> tuple[Ints, Fits]:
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


def prepare(values: Floats, frame: Frame, settings: MixtureSettings) -> Prepared:
    genes, own = _fit_testable(values, frame)
    tests = moderate(own)
    errors = np.sqrt(own.effect_variances * tests.variances[:, None])
    estimates = np.where(np.isnan(errors), np.nan, own.z @ frame.weights.T)

    fits, weights, moderated = own, frame.weights, tests
    if settings.co_expression and (axes := co_expression_axes(own, frame.residual_degrees)).size:
        weights = np.pad(weights, [(0, 0), (0, axes.shape[1])])
        wider = replace(frame, basis=np.hstack([frame.basis, axes]), weights=weights)
        fits = fit_genes(values[genes], wider)
        moderated = replace(moderate(fits), p=tests.p)

    turn, variances = effect_prior(
        fits,
        moderated,
        frame.tested,
        conjugate=settings.model == "bemma",
        point_mass=settings.point_mass,
    )
    unit = np.sqrt(moderated.rate / moderated.shape)
    gaps = fits.gaps._replace(
        z=fits.gaps.z @ turn / unit,
        within=fits.gaps.within / unit**2,
        directions=fits.gaps.directions @ turn,
    )
    return Prepared(
        genes=genes,
        z=fits.z @ turn / unit,
        within=fits.within / unit**2,
        gaps=gaps,
        weights=weights @ turn * unit,
        estimates=estimates,
        errors=errors,
        degrees=tests.degrees,
        tested_degrees=own.tested_degrees,
        f=tests.f,
        p=tests.p,
        precisions=unit**2 / moderated.variances,
        residuals=own.residuals,
        variances=variances,
        log_count_prior=log_count_prior(len(genes)),
        shape=moderated.shape,
        null_share=null_share_of(tests.p) if settings.point_mass else 0.0,
        sphericity_p=sphericity_p(own, frame.residual_degrees),
        tested=frame.tested,
        dimensions=frame.residual_degrees + frame.basis.shape[1],
        residual_degrees=frame.residual_degrees,
    )
