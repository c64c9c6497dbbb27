"""Why clustering helps a test: the z-score demonstration of Dahl (2007)."""

import numpy as np
import scipy
from scipy.special import ndtr, ndtri

from cams_core.errors import InputError


def z_score_power(
    effect: float,
    cluster_size: int = 1,
    genes: int = 100,
    error_rate: float = 0,
    size: float = 0.05,
) -> float:
    """The power of a one-sided test on the standardised sum of a gene's cluster's z-scores.

    The scores are independent, with mean `effect` in the gene's cluster and 0 outside it. Each
    other gene is wrongly put in or left out with probability `error_rate`. With A true members and
    B strangers in the sum, the power is E[1 - Phi(z* - effect (1 + A) / sqrt(1 + A + B))].
    """
    if not (1 <= cluster_size <= genes and 0 <= error_rate <= 1 and 0 < size < 1):
        raise InputError(
            "The cluster size must be from 1 to the number of genes, and the error rate and the "
            "test's size between 0 and 1."
        )

    def likely(trials: int, chance: float) -> tuple[np.ndarray, np.ndarray]:
        chances = scipy.stats.binom.pmf(np.arange(trials + 1), trials, chance)
        counts = np.flatnonzero(chances > 1e-16)
        return counts, chances[counts]

    members, member_chances = likely(cluster_size - 1, 1 - error_rate)
    strangers, stranger_chances = likely(genes - cluster_size, error_rate)
    shift = effect * (1 + members[:, None]) / np.sqrt(1 + members[:, None] + strangers)
    return float(member_chances @ ndtr(shift + ndtri(size)) @ stranger_chances)
