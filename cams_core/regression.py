"""Newton's method for many small regressions of the same patients at once."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats
from cams_core.likelihoods import Evaluation, Likelihood, Roots, information
from cams_core.stages import checkpoint

_HALVINGS = 12
_ITERATIONS = 25
_JITTER = 1e-9
"""Added to the information, in proportion, so that collinear terms share their effect."""


@dataclass(frozen=True)
class Regressions:
    """The maximum of each model's penalised likelihood.

    Attributes:
        coefficients: Models by terms.
        information: Models by terms by terms, the penalty included.
        objective: Each model's log likelihood less its penalty.
        at: The likelihood there.
        roots: The terms' `information_roots` there.
    """

    coefficients: Floats
    information: Floats
    objective: Floats
    at: Evaluation
    roots: Roots

    @property
    def errors(self) -> Floats:
        """Standard errors, models by terms."""
        return np.sqrt(np.linalg.inv(self.information).diagonal(axis1=1, axis2=2).clip(0))


def regress(
    likelihood: Likelihood,
    terms: Floats,
    penalties: Floats | float = 0.0,
    start: Floats | float = 0.0,
    tolerance: float = 1e-8,
) -> Regressions:
    """Fit each model. A term that separates the outcomes ends with a huge standard error.

    Args:
        terms: Models by terms by patients, on a scale of about 1.
        penalties: For each term, the precision of a normal prior on its coefficient.
        start: Coefficients to start from.
        tolerance: Stop when a step would move every estimate by less than the root of this, in
            standard errors.
    """
    ridge = np.eye(terms.shape[1]) * penalties
    beta = np.zeros(terms.shape[:2]) + start

    def evaluated(beta: Floats) -> tuple[Evaluation, Floats]:
        at = likelihood.at(beta[:, None] @ terms, int((ridge.diagonal() == 0).sum()))
        return at, at.log_likelihood - (penalties * beta**2).sum(axis=1) / 2

    at, objective = evaluated(beta)
    for left in range(_ITERATIONS, -1, -1):
        checkpoint()
        jitter = _JITTER * at.weights.sum(axis=-1, keepdims=True) + 1e-100
        roots = likelihood.information_roots(at, terms)
        curvature = information(roots, roots) + ridge + jitter * np.eye(len(ridge))
        gradient = (terms @ at.residuals.mT)[..., 0] - penalties * beta
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        if not left or (gradient * step).sum(axis=1).max() < tolerance:
            break
        for halving in range(_HALVINGS + 1):
            at, reached = evaluated(beta + step)
            if not (worse := ~(reached > objective - 1e-9)).any() or halving == _HALVINGS:
                break
            step[worse] *= 0.3 if halving < _HALVINGS - 1 else 0
        beta, objective = beta + step, reached
    return Regressions(beta, curvature, objective, at, roots)
