"""Everything that is computed once, before the chains start."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.linalg import null_space

from cams_core.arrays import Floats, Ints
from cams_core.mixture.clusters import Base, tabulate_base
from cams_core.mixture.mass import log_count_prior
from cams_core.mixture.missing import Gaps
from cams_core.mixture.moderated import moderate
from cams_core.mixture.own_tests import fit_testable
from cams_core.mixture.prior import effect_prior, null_share_of
from cams_core.mixture.reduction import Fits, Frame, fit_genes
from cams_core.mixture.sampler import Model
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.shared_noise import sphericity_p
from cams_core.stages import Arrays


@dataclass(frozen=True)
class PreparedExperiment:
    """The testable genes, in coordinates where the prior is diagonal and the noise is about 1.

    Attributes:
        genes: Their rows in the matrix.
        z: Shape (genes, p), the estimates of theta; `within` is the residual sum of squares W.
        turn: Shape (p, p), the rotation from the frame's coordinates.
        weights: Shape (effects, p), each effect in the data's units as a combination of theta.
        precisions: Each gene's moderated precision.
        variances: Shape (2, p), the prior variances of theta in null and in changed clusters.
        unit: The typical noise in the data's units, in which lambda ~ Gamma(shape, shape).
        dimensions: nu, the dimensions of one gene's data.
        correlation: The share of a gene's noise that is modelled as its cluster's, if any.
        fits: Whether that model fits the residuals.
        pilot_p: The p-value for independent noise that led to it.
    """

    genes: Ints
    z: Floats
    within: Floats
    gaps: Gaps
    turn: Floats
    weights: Floats
    precisions: Floats
    residuals: Floats
    variances: Floats
    log_count_prior: Floats
    unit: float
    shape: float
    null_share: float
    sphericity_p: float
    tested: int
    dimensions: int
    residual_degrees: int
    correlation: float = 0.0
    fits: bool = False
    pilot_p: float = 1.0

    def to_arrays(self) -> Arrays:
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "gaps"}
        own |= {f"gap_{name}": array for name, array in self.gaps._asdict().items()}
        return {name: np.asarray(value) for name, value in own.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PreparedExperiment":
        own = {f.name: arrays[f.name] for f in fields(cls) if f.name != "gaps"}
        gaps = Gaps(*(np.array(arrays[f"gap_{name}"], order="C") for name in Gaps._fields))
        return cls(gaps=gaps, **{k: v if v.ndim else v.item() for k, v in own.items()})  # type: ignore[arg-type]

    def base(self, conjugate: bool, largest: int) -> Base:
        """The effects' base measure, for clusters of up to `largest` genes.

        A cluster's shared noise is one more term in every coordinate of its theta, the residual
        ones included, and lambda is then the precision of what is each gene's own.
        """
        own = 1 - self.correlation
        residual = self.z.shape[1] - self.variances.shape[1]
        variances = np.pad(self.variances, [(0, 0), (0, residual)]) + self.correlation
        variances /= own if conjugate else 1
        rate = self.shape * own
        return tabulate_base(conjugate, variances, self.shape, rate, self.dimensions, largest)

    def model(self, settings: MixtureSettings) -> Model:
        genes = len(self.genes)
        effects = self.base(settings.model == "bemma", genes)
        gamma = effects.shape, effects.rate, effects.degrees
        noise = tabulate_base(True, np.zeros((2, 0)), *gamma, genes)
        return Model(effects, noise, np.diff(self.log_count_prior), self.gaps)


def _coordinates(fits: Fits, turn: Floats, unit: float) -> dict[str, Any]:
    gaps = fits.gaps._replace(
        z=fits.gaps.z @ turn / unit,
        within=fits.gaps.within / unit**2,
        directions=fits.gaps.directions @ turn,
    )
    return {"z": fits.z @ turn / unit, "within": fits.within / unit**2, "gaps": gaps}


def prepare(values: Floats, frame: Frame, settings: MixtureSettings) -> PreparedExperiment:
    """The genes as the model of independent noise sees them."""
    genes, fits = fit_testable(values, frame)
    tests = moderate(fits)
    conjugate = settings.model == "bemma"
    turn, variances = effect_prior(fits, tests, frame.tested, conjugate, settings.point_mass)
    unit = np.sqrt(tests.rate / tests.shape)
    return PreparedExperiment(
        genes=genes,
        **_coordinates(fits, turn, unit),
        turn=turn,
        weights=frame.weights @ turn * unit,
        precisions=unit**2 / tests.variances,
        residuals=fits.residuals,
        variances=variances,
        log_count_prior=log_count_prior(len(genes)),
        unit=unit,
        shape=tests.shape,
        null_share=null_share_of(tests.p) if settings.point_mass else 0.0,
        sphericity_p=sphericity_p(fits.residuals, fits.residual_scatter, frame.residual_degrees),
        tested=frame.tested,
        dimensions=frame.residual_degrees + frame.basis.shape[1],
        residual_degrees=frame.residual_degrees,
    )


def with_residual_coordinates(
    data: PreparedExperiment, values: Floats, frame: Frame
) -> PreparedExperiment:
    """The same genes with their residuals as further coordinates of z, so that W is zero."""
    residual = null_space(np.hstack([frame.nuisance, frame.basis]).T)
    basis = np.hstack([frame.basis @ data.turn, residual])
    whole = replace(frame, basis=basis, weights=np.empty((0, data.dimensions)))
    fits = fit_genes(values[data.genes], whole)
    return replace(data, **_coordinates(fits, np.eye(data.dimensions), data.unit))
