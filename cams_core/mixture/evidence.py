"""Which genes are called, and on what grounds.

The mixture pools the genes of a cluster as independent witnesses. Where they share more noise than
it models, a chance difference that they have in common looks like strong evidence. Ranks, FDRs and
intervals then come from each gene's own moderated test.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit, logit, stdtr, stdtrit

from cams_core.arrays import Floats, Ints
from cams_core.mixture.hypotheses import Hypothesis
from cams_core.mixture.moderated import equivalence_p
from cams_core.mixture.own_tests import OwnTests
from cams_core.mixture.prior import TESTED_FLOOR, null_share_of


@dataclass(frozen=True)
class Calls:
    """`order` ranks the genes. `effects` and their 95% intervals have shape (genes, effects)."""

    order: Ints
    fdr: Floats
    probabilities: Floats
    effects: Floats
    lower: Floats
    upper: Floats


def gene_p(data: OwnTests, hypothesis: Hypothesis) -> Floats:
    """Differing here and being alike there must both be shown, so the larger p-value counts."""
    if not (alike := hypothesis.rows("alike")):
        return data.p
    estimates, errors = data.estimates[:, alike], data.errors[:, alike]
    return np.maximum(data.p, equivalence_p(estimates, errors, data.degrees, hypothesis.margin))


def gene_probabilities(data: OwnTests, hypothesis: Hypothesis) -> Floats:
    """The probability of the hypothesis if a gene were alone in its cluster.

    A changed gene's F statistic is 1 + v times a null one's, with v matched to the mean of F.
    """
    null_share, q, d = null_share_of(data.p), data.tested_degrees, data.degrees
    v = max((np.mean(data.f * (d - 2) / d) - 1) / (1 - null_share), TESTED_FLOOR)
    ratio = q * data.f / d
    log_factor = (q + d) / 2 * (np.log1p(ratio) - np.log1p(ratio / (1 + v))) - q / 2 * np.log1p(v)
    probabilities = expit(log_factor - logit(null_share))
    for row in hypothesis.rows("alike"):
        ends = np.array([[-1], [1]]) * hypothesis.margin - data.estimates[:, row]
        probabilities *= np.nan_to_num(np.ptp(stdtr(d, ends / data.errors[:, row]), axis=0))
    return np.asarray(probabilities)


def gene_calls(data: OwnTests, hypothesis: Hypothesis, p: Floats) -> Calls:
    distinct, places = np.unique(data.degrees, return_inverse=True)
    margins = data.errors * stdtrit(distinct, 0.975)[places, None]
    order, fdr = np.lexsort((-data.f, p)), scipy.stats.false_discovery_control(p)
    effects, probabilities = data.estimates, gene_probabilities(data, hypothesis)
    return Calls(order, fdr, probabilities, effects, effects - margins, effects + margins)


def posterior_fdr(null_chances: Floats, order: Ints) -> Floats:
    """The Bayesian FDR of the list that ends with each gene. All have shape (genes,)."""
    fdr = np.empty(len(order))
    fdr[order] = np.cumsum(null_chances[order]) / np.arange(1, len(order) + 1)
    return fdr
