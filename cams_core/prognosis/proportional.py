"""The score test of proportional hazards (Grambsch and Therneau 1994), as in R's cox.zph."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from cams_core.arrays import Floats, Ints
from cams_core.likelihoods import CoxLikelihood
from cams_core.prognosis.curves import kaplan_meier
from cams_core.survival import fit_cox


class _RiskSets(CoxLikelihood):
    def moments(self, terms: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
        """Schoenfeld's residuals, terms by events, and their variances, terms by both."""
        at = self.at((coefficients @ terms)[None, None])
        means = self._between(at, terms[None])[0]
        squares = np.array([self._between(at, (terms * term)[None])[0] for term in terms])
        return terms[:, self._events] - means, squares - means * means[:, None]


def proportional_hazards(
    time: Floats, event: Floats, terms: Floats, strata: Ints | None, groups: Sequence[Sequence[int]]
) -> list[float]:
    """For each group of `terms`, shape (terms, patients), the p-value of an effect that drifts.

    Time is on the scale of the Kaplan-Meier curve. Every term must vary.
    """
    terms = (terms - terms.mean(axis=1, keepdims=True)) / terms.std(axis=1, keepdims=True)
    coefficients = fit_cox(time, event, terms.T, strata).coefficients
    sets, curve = _RiskSets(event, time, strata), kaplan_meier(time, event)
    residuals, variances = sets.moments(terms[:, sets.patients], coefficients)
    times = time[sets.patients][event[sets.patients] > 0]
    clock = 1 - np.append(1, curve.survival)[np.searchsorted(curve.time, times)]
    clock -= clock.mean()
    score, shared = residuals @ clock, variances @ clock
    information = variances @ clock**2 - shared @ np.linalg.pinv(variances.sum(axis=-1)) @ shared
    return [
        float(chdtrc(len(g), max(score[g] @ np.linalg.pinv(information[g][:, g]) @ score[g], 0)))
        for g in map(list, groups)
    ]
