"""The Cox model without a penalty, with Efron's handling of ties and a baseline per stratum."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.likelihoods import CoxLikelihood
from cams_core.regression import regress


@dataclass(frozen=True)
class CoxFit:
    """The maximum of the partial likelihood.

    Attributes:
        coefficients: Log hazard ratios. Collinear covariates share their effect.
        covariance: Their covariance, which is huge where they are collinear.
        expected: Each patient's expected number of events.
    """

    coefficients: Floats
    covariance: Floats
    expected: Floats


def fit_cox(
    time: Floats, event: Floats, covariates: Floats | None = None, strata: Ints | None = None
) -> CoxFit:
    """`covariates` has shape (patients, terms). Only the order of the times matters."""
    x = np.zeros((len(time), 0)) if covariates is None else covariates - covariates.mean(axis=0)
    scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    likelihood = CoxLikelihood(event, time, strata)
    fit = regress(likelihood, (x / scale).T[None, :, likelihood.patients], tolerance=1e-16)
    covariance = np.linalg.inv(fit.information[0]) / np.outer(scale, scale)
    expected = fit.at.weights[0, 0, np.argsort(likelihood.patients)]
    return CoxFit(fit.coefficients[0] / scale, covariance, expected)
