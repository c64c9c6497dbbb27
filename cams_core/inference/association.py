"""Do genes predict the outcome inside this group of patients?"""

import numpy as np

from cams_core.arrays import Floats, Ints
from cams_core.cohort import Cohort, Group
from cams_core.kernel import TOP, top_plain_and_whitened
from cams_core.labelings import Labelings, as_columns
from cams_core.whitening import mean_top, score_genes, whitening

ASSOCIATION_SCORES = ("plain", "whitened")
MIN_DEGREES_OF_FREEDOM = 5


def association_scores(cohort: Cohort, group: Group, labelings: Labelings) -> tuple[Floats, Ints]:
    """The scores, shape (scores, labelings), and the first labeling's genes, shape (scores, TOP).

    The plain score sees broad signals along the main axes of variation, and the whitened one sees
    sparse signals that those axes hide. A labeling with too few of a class scores 0.
    """
    enough = labelings.enough(group.patients)
    if group.degrees_of_freedom < MIN_DEGREES_OF_FREEDOM or not enough.any():
        count = len(ASSOCIATION_SCORES)
        return np.zeros((count, len(enough))), np.full((count, TOP), -1, np.int32)
    whiten, varying = whitening(cohort.tiles, *group.for_kernel)
    plain = as_columns(labelings.within(group.patients, group.basis) * enough[:, None])
    whitened = whiten @ plain
    whitened /= np.maximum(np.linalg.norm(whitened, axis=0), 1e-30)
    top, r = top_plain_and_whitened(
        cohort.tiles, *group.for_kernel, whiten, np.stack([plain, whiten @ whitened])
    )
    return mean_top(top, group.degrees_of_freedom, varying), np.stack(
        [score_genes(row) for row in r]
    )
